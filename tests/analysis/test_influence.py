"""Leaving out a word, against transformers' own forward pass and plain counting."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import playground as pg
from playground.analysis.segmenting import words


def texts(run):
    return [word.text for word in words(run.prompt, run.continuation, shift=len(run.prefix))]


def test_paris_depends_on_eiffel(smol):
    run = smol.start("The Eiffel Tower stands in the city of")
    influence = run.influence(smol.tokenizer.tokenize(" Paris").ids[0])
    without = {run.text[word.start : word.end]: word.probability for word in influence}
    assert list(without) == ["The", " Eiffel", " Tower", " stands", " in", " the", " city", " of"]
    found = (influence.probability, without[" Eiffel"], without[" Tower"])
    assert found == pytest.approx((0.844, 0.007, 0.779), abs=1e-3)
    assert influence.complete


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "In 1889, Eiffel's well-known café",
            ["In", " 1889", ",", " Eiffel", "'s", " well", "-", "known", " café"],
        ),
        ("東京のGPU鬱", ["東", "京", "の", "GPU", "鬱"]),
        ("Привет мир 한국어 नमस्ते", ["Привет", " мир", " 한국어", " नमस्ते"]),
        ("ไทย👨‍👩‍👧\nok", ["ไ", "ท", "ย", "👨‍👩‍👧", "\n", "ok"]),
    ],
)
def test_a_word_ends_at_a_space_or_punctuation_and_never_inside_a_character(smol, text, expected):
    assert texts(smol.start(text)) == expected


def test_a_word_goes_on_into_the_generated_tokens_but_not_into_an_unfinished_character(tiny):
    run = tiny.start("a red").choose(*(3 + byte for byte in b"dish \xe9\xac"))
    assert texts(run) == ["a", " reddish", " "]


@settings(max_examples=25)
@given(st.text("a red.猫が鬱", max_size=12), st.lists(st.integers(0, 300), max_size=6))
def test_each_figure_is_the_models_own_without_the_words_tokens(tiny, tiny_folder, reference, text, chosen):
    run, reached = tiny.start(text).choose(*chosen), 0
    for word in run.influence(270):
        assert reached <= word.start < word.end and run.text[word.start : word.end] == word.text
        ids = [token_id for position, token_id in enumerate(run.ids) if position not in word.positions]
        logits = reference(tiny_folder)(torch.tensor([ids])).logits[0, -1, : tiny.tokenizer.vocab_size]
        assert ids[0] == 1 and word.probability == pytest.approx(logits.softmax(0)[270].item(), rel=1e-3)
        reached = word.end


def test_in_a_bigram_model_only_the_last_word_matters():
    model = pg.train_ngram("猫が犬の猫が猫の", order=2, smoothing="none")
    influence = model.start("の犬猫").influence(model.tokenizer.tokenize("が").ids[0])
    assert [word.probability for word in influence] == pytest.approx([2 / 3, 2 / 3, 0])
    assert influence.probability == pytest.approx(2 / 3)


@pytest.mark.parametrize("count", [41, 9000])
def test_a_long_text_is_taken_from_its_end_and_says_so(tiny, count):
    run = tiny.start("a" + " red" * (count - 1))
    steps = list(run.influence_so_far(270))
    assert [(len(step), step.complete) for step in steps] == [(0, False), (20, False), (40, False)]
    assert steps[1][-1].end == len(run.text) == steps[2][0].start + 4 * 40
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
