import json
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground.corpus import corpus
from playground.holdout import hold_out
from playground.tokens.training.merges import Merging

HUGS = "hug " * 10 + "pug " * 5 + "pun " * 12 + "bun " * 4 + "hugs " * 5
"""The example of the Hugging Face course, which works out both criteria on it."""


def after(text, criterion, steps):
    state = Merging.start(text, criterion)
    for _ in range(steps):
        state = state.step()
    return state


def test_bpe_merges_the_most_frequent_pair():
    state = after(HUGS, "bpe", 3)
    assert [(pair.joined.text, pair.together) for pair in state.merges] == [
        ("ug", 20),
        ("un", 16),
        ("hug", 15),
    ]
    assert (state.vocab_size, state.token_count) == (7 + 3, 10 + 2 * (5 + 12 + 4 + 5))


def test_wordpiece_merges_the_pair_that_is_seldom_apart():
    first, second = after(HUGS, "wordpiece", 2).merges
    assert (first.joined, first.score) == (("gs", True), Fraction(1, 20))
    assert (second.joined, second.score) == (("hu", False), Fraction(1, 36))


@given(st.text("aabあ猫", max_size=12), st.sampled_from(["bpe", "wordpiece"]), st.integers(0, 14))
def test_a_words_pieces_always_spell_it(word, criterion, steps):
    state = after(word, criterion, steps)
    assert "".join(piece.text for pieces in state.words for piece in pieces) == word
    assert state.token_count <= max(1, len(word) - steps)


def test_every_tenth_paragraph_is_held_out():
    lines = [f"paragraph {n}\n" for n in range(1, 31)]
    training, held_out = hold_out("".join(lines))
    assert held_out == "paragraph 10\nparagraph 20\nparagraph 30\n"
    assert training.splitlines(keepends=True) == [line for line in lines if "0" not in line]


def test_a_text_of_one_line_is_split_too_and_a_tiny_one_is_refused():
    assert tuple(map(len, hold_out("あ" * 1000))) == (900, 100)
    with pytest.raises(ValueError, match="at least 100"):
        hold_out("あ\n" * 99)


def test_an_extended_gpt2_keeps_its_ids_and_shortens_japanese(tokenizer):
    base, (training, held_out) = tokenizer("openai-community/gpt2"), hold_out(corpus("ja"))
    extended = pg.extend_tokenizer(base, training, 300)
    assert extended.vocab_size == 50_257 + 300
    assert extended.vocabulary.data[:50_257] == base.vocabulary.data
    assert extended.tokenize("The capital of Japan is").ids == [464, 3139, 286, 2869, 318]
    for line in held_out.splitlines():
        tokens = extended.tokenize(line)
        assert tokens.lossless and len(tokens) < len(base.tokenize(line))
    assert len(json.loads(extended.source)["model"]["merges"]) == 50_000 + 300


def test_only_byte_level_bpe_can_be_extended(tiny):
    with pytest.raises(ValueError, match="byte-level BPE"):
        pg.extend_tokenizer(tiny.tokenizer, "猫猫猫", 5)
