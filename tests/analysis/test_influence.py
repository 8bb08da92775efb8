"""Leaving out a word, against transformers' own forward pass and plain counting."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import playground as pg
from playground.corpus import corpus
from playground.generation.deleting import _text_without
from playground.tokens.segmenting import find_words
from playground.tokens.words import spell
from tests.texts import GPT2, XLMR


def texts(run):
    return [word.text for word in run.influence(270)]


def by_hand(run, token_id):
    return pytest.approx(run.distribution().probs[token_id], rel=1e-3)


def test_paris_depends_on_eiffel(smol):
    run = smol.start("The Eiffel Tower stands in the city of")
    influence = run.influence(smol.tokenizer.tokenize(" Paris").ids[0])
    without = {run.text[word.start : word.end]: word.probability for word in influence}
    assert list(without) == ["The", " Eiffel", " Tower", " stands", " in", " the", " city", " of"]
    found = (influence.probability, without[" Eiffel"], without[" Tower"])
    assert found == pytest.approx((0.844, 0.007, 0.779), abs=1e-3)
    assert influence.complete


@pytest.mark.parametrize(
    ("text", "word", "deleted"),
    [
        ("1, 2, 3, 4,", " 4", "1, 2, 3,,"),
        ("Once upon a", "Once", "upon a"),
        ('He said:\n"Once upon a', "Once", 'He said:\n"upon a'),
        ("at 3 km/h or", "h", "at 3 km/ or"),
        ("日本の首都は東", "首都", "日本のは東"),
    ],
)
def test_a_word_is_deleted_as_a_person_would_delete_it(smol, text, word, deleted):
    token_id = int(smol.start(text).logits.argmax())
    without = {one.text: one.probability for one in smol.start(text).influence(token_id)}
    assert without[word] == by_hand(smol.start(deleted), token_id)


def test_words_are_a_readers_whatever_the_tokens(gpt2):
    assert texts(gpt2.start("日本の首都は東")) == ["日本", "の", "首都", "は", "東"]


def test_a_word_goes_on_into_the_generated_tokens_but_not_into_an_unfinished_character(tiny):
    rest = [3 + byte for byte in b"dish hat\xe9\xac"]
    influence = tiny.start("a red").choose(*rest).influence(270)
    assert [word.text for word in influence] == ["a", " reddish", " hat"]
    assert influence[0].probability == by_hand(tiny.start("red").choose(*rest), 270)
    again = spell(tiny.tokenizer, " hat")
    assert influence[1].probability == by_hand(tiny.start("a").choose(*again, *rest[-2:]), 270)


@settings(max_examples=25)
@given(st.text("a red.猫が鬱", max_size=12), st.lists(st.integers(0, 300), max_size=6))
def test_each_word_is_where_it_says_among_any_generated_bytes(tiny, text, chosen):
    run, reached = tiny.start(text).choose(*chosen), 0
    for word in run.influence(270):
        assert reached <= word.start < word.end and run.text[word.start : word.end] == word.text
        reached = word.end


def test_what_had_left_the_window_stays_out(tiny, tiny_folder, reference):
    run = tiny.start("a" + " red" * 20 + " hat" * 43)
    assert (len(run.ids), run.outside) == (65, range(1, 17))
    influence = run.influence(270, limit=64)
    assert {word.probability for word in influence[:16]} == {influence.probability}
    logits = reference(tiny_folder)(torch.tensor([run.context[:-1]])).logits[
        0, -1, : tiny.tokenizer.vocab_size
    ]
    assert influence[-1].probability == pytest.approx(logits.softmax(0)[270].item(), rel=1e-3)


@pytest.mark.parametrize("name", [GPT2, XLMR])
@pytest.mark.parametrize("text", [corpus("ja")[:5000], corpus("en")[:5000], "a" * 4999 + " b"], ids=len)
def test_tokenizing_only_a_long_texts_end_gives_the_ids_of_the_whole(tokenizer, name, text):
    prompt = tokenizer(name).tokenize(text)
    for start, end in list(find_words(text))[-10:]:
        expected = tokenizer(name).tokenize(text[:start] + text[end:]).ids
        assert _text_without(tokenizer(name), prompt, start, end) == expected


def test_in_a_bigram_model_only_the_last_word_matters():
    model = pg.train_ngram("猫が犬の猫が猫の", order=2, smoothing="none")
    influence = model.start("犬の猫").influence(model.tokenizer.tokenize("が").ids[0])
    assert [word.probability for word in influence] == pytest.approx([2 / 3, 2 / 3, 0])
    assert influence.probability == pytest.approx(2 / 3)


@pytest.mark.parametrize("count", [41, 9000])
def test_a_long_text_is_taken_from_its_end_a_few_words_at_a_time_and_says_so(tiny, count):
    run = tiny.start("a" + " red" * (count - 1))
    steps = list(run.influence_so_far(270))
    assert [(len(step), step.complete) for step in steps] == [(n, False) for n in range(0, 41, 5)]
    assert steps[1][-1].end == len(run.text) == steps[-1][0].start + 4 * 40
    assert run.influence(270, limit=41).complete == (count == 41)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda run: run.influence(10**6), "no token has the id"),
        (lambda run: run.influence(1, limit=0), "limit must be at least 1"),
        (lambda run: run.by_layer(), "no layers"),
        (lambda run: run.attention(), "no attention"),
    ],
)
def test_what_cannot_be_explained_is_refused_with_the_cause(call, cause):
    run = pg.train_ngram("abab").start("a")
    assert not run.predictor.has_layers
    with pytest.raises(pg.Problem, match=cause):
        call(run)


def test_a_run_shows_the_layers_and_attention_of_what_is_in_its_window(tiny):
    run = tiny.start("猫" * 70)  # 72 ids, of which 16 have left the window.
    assert tiny.predictor.has_layers
    assert run.by_layer().shape == (2, len(run.logits)) and run.by_layer()[-1] == pytest.approx(
        run.logits, abs=1e-4
    )
    assert run.attention().shape == (2, 4, 56) and run.attention().sum(2) == pytest.approx(1, abs=1e-5)
