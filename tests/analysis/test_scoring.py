import math
import threading
import tracemalloc
from itertools import islice

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import playground as pg
from playground.runtime import work
from tests.standins import PADDED_ROWS, save_tiny_llama

LONG = "a red hat ok ... 日本の首都は東京 猫が犬の鬱 " * 7


def bits_by_hand(network, context, token_id):
    logits = network(torch.tensor([context])).logits[0, -1, :-PADDED_ROWS].double()
    return -logits.log_softmax(0)[token_id].item() / math.log(2)


@pytest.mark.parametrize(
    ("text", "bits", "per_byte"),
    [("犬が人をかんだ", 68.145, 3.2450), ("The dog bit the man.", 39.673, 1.9837)],
)
def test_gpt2_gives_the_known_scores(gpt2, text, bits, per_byte):
    score = gpt2.score(text)
    assert score.total_bits == pytest.approx(bits, abs=1e-3)
    assert score.bits_per_byte == pytest.approx(per_byte, abs=1e-4)
    assert score.bits_per_character == pytest.approx(bits / len(text), abs=1e-3)
    assert score.perplexity == pytest.approx(2 ** (bits / len(score.tokens)), rel=1e-3)


def test_after_the_start_token_a_score_is_transformers_own_loss(gpt2, reference):
    score = gpt2.score("Counting came first. 猫 が好きです。Then the networks came.")
    ids = torch.tensor([[50256, *score.tokens.ids]])
    loss = reference("openai-community/gpt2")(ids, labels=ids).loss.item()
    assert score.surprisal.mean() * math.log(2) == pytest.approx(loss, abs=1e-4)


def test_after_a_bos_token_the_perplexity_is_e_to_transformers_own_loss(tmp_path, reference):
    rows = pg.load_tokenizer(save_tiny_llama(tmp_path / "padded")).vocab_size
    folder = save_tiny_llama(tmp_path / "exact", vocab_size=rows)  # Their loss would count padded rows.
    score = pg.load_model(folder).score("a red hat 日本の首都は鬱")
    ids = torch.tensor([[1, *score.tokens.ids]])
    assert score.perplexity == pytest.approx(math.exp(reference(folder)(ids, labels=ids).loss), rel=1e-4)


@pytest.mark.parametrize(("name", "text"), [("tiny", LONG), ("gpt2", "猫 が a cat")], ids=["tiny", "gpt2"])
def test_every_token_has_the_probability_and_entropy_that_a_run_shows(request, name, text):
    model = request.getfixturevalue(name)
    score, run = model.score(text), model.start("")
    for index, token_id in enumerate(score.tokens.ids):
        shown = run.distribution()
        assert score.probs[index] == pytest.approx(shown.probs[token_id], rel=1e-3)
        assert score.entropy[index] == pytest.approx(shown.entropy_bits, abs=1e-3)
        run = run.choose(token_id)


def test_a_text_longer_than_the_window_is_scored_in_full_and_bos_stays_first(tiny, tiny_folder, reference):
    score = tiny.score(LONG)
    ids = [1, *score.tokens.ids]
    assert score.count == len(ids) - 1 > 128
    for position, start in [(64, 1), (65, 17), (80, 17), (81, 33), (129, 81)]:
        expected = bits_by_hand(reference(tiny_folder), [1, *ids[start:position]], ids[position])
        assert score.surprisal[position - 1] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("window", [1, 2, 3, 7])
def test_a_window_below_eight_shows_the_start_token_and_so_many_more(tiny, tiny_folder, reference, window):
    score = tiny.score(LONG[:40], window=window)
    ids = [1, *score.tokens.ids]
    expected = [
        bits_by_hand(reference(tiny_folder), [1, *ids[max(1, n - window) : n]], ids[n])
        for n in range(1, len(ids))
    ]
    assert score.surprisal == pytest.approx(expected, abs=1e-3)


@settings(max_examples=20)
@given(st.text("a red猫が鬱🍣\n", min_size=1, max_size=60), st.integers(1, 80), st.integers(0, 5))
def test_a_score_read_on_after_a_stop_agrees_with_what_the_model_expected(tiny, text, window, blocks):
    unread = pg.Score.unread(tiny.predictor, tiny.tokenizer.tokenize(text), window)
    score = [unread, *islice(unread.read_on(), blocks)][-1].finish()
    assert score.complete and score.text == text
    for index in range(0, score.count, 7):
        assert score.context(index)[0] == 1 and len(score.context(index)) - 1 == score.seen(index) <= window
        assert score.probs[index] == pytest.approx(
            score.expected(index).probs[score.tokens.ids[index]], rel=1e-3
        )


def test_a_partial_score_divides_by_the_part_that_was_read(tiny):
    part = next(pg.Score.unread(tiny.predictor, tiny.tokenizer.tokenize("猫" * 100)).read_on())
    assert not part.complete
    assert part.text == "猫" * (part.count - 1)  # The first token is the added space.
    assert part.bits_per_byte == pytest.approx(part.surprisal.sum() / (3 * (part.count - 1)))


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("I am happy.", "I is happy."), ("He walks home.", "He walk home."), ("We were late.", "We was late.")],
)
def test_a_verb_that_agrees_with_the_first_word_costs_fewer_bits(gpt2, right, wrong):
    assert gpt2.score(right).total_bits < gpt2.score(wrong).total_bits


def test_distilgpt2_gives_the_known_scores_of_a_verb_that_agrees_and_one_that_does_not():
    model = pg.load_model("distilbert/distilgpt2")
    bits = [model.score(text).total_bits for text in ("I am happy.", "I is happy.")]
    assert bits == pytest.approx([25.19, 33.47], abs=0.01)


def test_a_run_with_the_start_token_shows_the_figure_of_a_score(gpt2):
    run, score = gpt2.start("I", start_token=True), gpt2.score("I am")
    assert (gpt2.start("I").ids, run.ids, score.start_token) == ((40,), (50256, 40), 50256)
    assert run.distribution().probs[716] == pytest.approx(score.probs[1], rel=1e-3)


def test_an_ngram_has_no_start_token():
    ngram = pg.train_ngram("abab")
    assert ngram.score("ab").start_token is None
    assert ngram.start("a", start_token=True).ids == ngram.start("a").ids


@pytest.mark.parametrize(
    ("name", "text", "spelling", "altered"),
    [
        ("built-in/characters", "a猫\té🍣b", [0, 24, 8, 16, 32, 0], False),
        ("built-in/char-bpe", "𠮷", [32], False),
        ("built-in/spaces", "a  a", [0, 0], True),
        ("HuggingFaceTB/SmolLM2-135M", "\x04a \x04\x04", [8, 16], True),
        ("openai-community/gpt2", "a猫", [0, 0, 0, 0], False),
    ],
)
def test_unknown_and_dropped_text_costs_eight_bits_a_byte(tokenizer, name, text, spelling, altered):
    score = pg.train_ngram("a b", tokenizer=tokenizer(name)).score(text)
    assert score.spelling.tolist() == spelling and score.tokens.altered == altered
    bits = score.surprisal.sum() + sum(spelling)
    assert score.totals()["bits_per_byte"] == pytest.approx(bits / len(text.encode()))
    assert score.perplexity == pytest.approx(2 ** score.surprisal.mean())


def test_a_partial_score_pays_only_for_the_unknown_text_that_it_has_read():
    model = pg.train_ngram("ab")
    model.predictor.block = 2
    part = next(pg.Score.unread(model.predictor, model.tokenizer.tokenize("a猫犬")).read_on())
    assert (part.text, part.spelling_bits) == ("a猫", 24)


def test_one_token_is_scored_from_the_start_token(gpt2):
    score = gpt2.score("The")
    assert score.context(0) == (50256,)
    assert score.perplexity == pytest.approx(1 / gpt2.start("").distribution().probs[464], rel=1e-4)


@pytest.mark.parametrize(
    ("text", "window", "cause"),
    [
        ("", None, "empty"),
        ("\x04", None, "drops all"),
        ("\ud800", None, "surrogate"),
        (None, None, "must be a str"),
        ("a", 0, "window must be at least 1"),
        ("a", 2.5, "window must be a whole number"),
    ],
)
def test_what_cannot_be_scored_is_refused_with_the_cause(smol, text, window, cause):
    with pytest.raises(ValueError, match=cause):
        smol.score(text, window=window)


def test_scoring_ends_when_it_is_no_longer_wanted(tiny):
    stop = threading.Event()
    with work.doing(work.Work(stop=stop)), pytest.raises(work.Stopped):
        for _ in pg.Score.unread(tiny.predictor, tiny.tokenizer.tokenize(LONG)).read_on():
            stop.set()


def test_no_distribution_is_kept_for_the_tokens_that_have_been_read(tiny):
    unread = pg.Score.unread(tiny.predictor, tiny.tokenizer.tokenize(LONG * 25))
    tracemalloc.start()
    score = unread.finish()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.isfinite(score.total_bits)
    assert peak < score.count * tiny.tokenizer.vocab_size * 4 / 3
