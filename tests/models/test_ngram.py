import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk import everygrams, lm
from scipy.stats import entropy

import playground as pg
from playground.corpus import corpus

SMOOTHINGS = ("none", "add_k", "kneser_ney")
PAPER = "ababac"
"""Counted as ↵ a b a b a c ↵. With the unknown token, V = 5."""


def probability(model, context, character):
    return model.start(context).distribution().probs[model.tokenizer.tokenize(character).ids[0]]


@pytest.mark.parametrize(
    ("options", "context", "character", "expected"),
    [
        ({"order": 1, "smoothing": "none"}, "b", "a", 3 / 7),
        ({"order": 2, "smoothing": "none"}, "a", "b", 2 / 3),
        ({"order": 2, "smoothing": "none"}, "a", "a", 0),
        ({"order": 2, "smoothing": "none"}, "", "a", 1),
        ({"order": 3, "smoothing": "none"}, "ba", "c", 1 / 2),
        ({"order": 3, "smoothing": "none"}, "cc", "c", 1 / 5),
        ({"order": 2, "smoothing": "add_k"}, "a", "b", 3 / 8),
        ({"order": 2, "smoothing": "add_k", "k": 0.5}, "a", "鬱", 0.5 / 5.5),
        # Of the 5 kinds of bigram, 2 end in a and 1 each in b, c and ↵: q(b) = .25/5 + (.75 * 4/5)/5 = .17.
        ({"order": 2}, "a", "b", 1.25 / 3 + 0.5 * 0.17),
        ({"order": 2}, "a", "鬱", 0.5 * 0.12),
        ({"order": 2}, "鬱", "a", 1.25 / 5 + 0.12),
        # ab comes after 2 kinds of token and ac after 1: q(c | a) = .25/3 + .5 * .17.
        ({"order": 3}, "ba", "c", 0.25 / 2 + 0.75 * (0.25 / 3 + 0.5 * 0.17)),
    ],
)
def test_probabilities_match_a_case_worked_on_paper(options, context, character, expected):
    assert probability(pg.train_ngram(PAPER, **options), context, character) == pytest.approx(expected)


@pytest.mark.parametrize("order", [2, 3, 4])
@pytest.mark.parametrize("smoothing", SMOOTHINGS)
def test_probabilities_match_nltk(smoothing, order):
    # Ending as it begins gives every n-gram something before it, as nltk's Kneser-Ney assumes.
    text = corpus("en")[:1200] + "\n" + corpus("en")[:20] + "\n"
    theirs = {
        "none": lm.MLE(order),
        "add_k": lm.Lidstone(0.3, order),
        "kneser_ney": lm.KneserNeyInterpolated(order, discount=0.75),
    }[smoothing]
    theirs.fit([everygrams("\n" + text, max_len=order)], text)
    if smoothing == "kneser_ney":  # The one difference: nltk leaves its unigrams unsmoothed.
        pairs, kinds = set(zip("\n" + text, text, strict=False)), len(set(text))
        unsmoothed, spread = theirs.estimator.unigram_score, 0.75 * kinds / (kinds + 1)
        theirs.estimator.unigram_score = lambda w: unsmoothed(w) + (spread - 0.75) / len(pairs)
    ours = pg.train_ngram(text, order, smoothing=smoothing, k=0.3)
    for start in range(0, 1100, 97):
        context = text[start : start + order - 1]
        for character in ("e", " ", text[start + order - 1]):
            expected = theirs.score(character, tuple(context))
            assert probability(ours, context, character) == pytest.approx(expected, abs=1e-12)


@given(
    st.text("abc\n猫", min_size=1, max_size=40).filter(str.strip),
    st.text("abc\n猫鬱", min_size=1, max_size=9),
    st.integers(1, 6),
    st.sampled_from(SMOOTHINGS),
    st.none() | st.integers(1, 6),
)
def test_any_context_adds_up_to_1_and_scoring_agrees_with_it(training, text, order, smoothing, window):
    model = pg.train_ngram(training, order, smoothing=smoothing)
    score = model.score(text, window=window)
    for index, token_id in enumerate(score.tokens.ids):
        p = np.exp(model.predictor.predict([score.context(index)])[0])
        assert p.sum() == pytest.approx(1, abs=1e-9)
        assert score.probs[index] == pytest.approx(p[token_id], abs=1e-12)
        assert score.entropy[index] == pytest.approx(entropy(p, base=2), abs=1e-9)
        if window is None:
            assert model.start(text[:index]).distribution().probs == pytest.approx(p, abs=1e-12)


def test_a_zero_probability_makes_perplexity_infinite_and_names_the_token():
    score = pg.train_ngram(PAPER, 2, smoothing="none").score("abb")
    assert (score.perplexity, score.impossible) == (math.inf, [2])


def test_an_unsmoothed_model_can_score_its_own_text():
    assert pg.train_ngram(PAPER, 6, smoothing="none").score(PAPER).impossible == []


def test_a_tokenizers_start_token_counts_as_the_start_of_a_line(tiny):
    model = pg.train_ngram("猫が\n猫の\n猫は\n", 2, smoothing="none", tokenizer=tiny.tokenizer)
    assert model.start("").ids == tiny.tokenizer.prefix_ids
    assert model.start("").step(pg.Sampler(temperature=0)).text == "猫"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"text": " \n"}, "empty"),
        ({"text": b"a"}, "str"),
        ({"order": 7}, "order"),
        ({"order": 0}, "order"),
        ({"smoothing": "good"}, "good"),
        ({"k": 0}, "k must"),
    ],
)
def test_bad_arguments_name_their_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        pg.train_ngram(**{"text": PAPER} | arguments)


def test_the_built_in_model_needs_no_torch_and_writes_the_same_in_another_process():
    script = (
        "import sys, playground as pg\n"
        "run = pg.load_model('built-in/japanese-ngram').start('コンピュ', seed=1)\n"
        "for _ in range(2): run = run.step(pg.Sampler(temperature=0))\n"
        "assert 'torch' not in sys.modules; print(run.ids)"
    )
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert printed.strip() == str(pg.load_model("built-in/japanese-ngram").start("コンピュータ").ids)


def test_generate_says_when_a_context_or_a_character_was_never_seen(visit):
    visitor = visit("generate", model="built-in/japanese-ngram", prompt="今日の天気は")
    assert "never occurred" not in visitor.text("remarks")
    remarks = visitor.edit(prompt="日本の鬱").text("remarks")
    assert "falls back on shorter ones" in remarks and "“unknown”" in remarks

    model = pg.train_ngram(PAPER, 3, smoothing="none")
    visitor.edit(model=visitor.library.keep("model", "mine", model, 1), prompt="cc").act("step")
    assert visitor.problem is None and "equally likely" in visitor.text("remarks")
    assert visitor.act("back").facts["top_probability"] == "20.0%"
