"""Replays, vocabulary search and costs."""

import pytest
import tokenizers
from hypothesis import given
from tokenizers import models

from playground.tokens.costs import costs
from playground.tokens.search import parse_ids, search
from playground.tokens.tokenizer import FileTokenizer
from playground.tokens.why import explain
from tests.texts import BERT, GPT2, KINDS, T5, TEXTS, XLMR

NOTHING_TO_DECIDE = ("built-in/characters", "built-in/bytes", "built-in/spaces")


def made_of(model, added=()):
    backend = tokenizers.Tokenizer(model)
    backend.add_tokens(list(added))
    return FileTokenizer("made", backend.to_str())


def numbered(*pieces):
    return {piece: n for n, piece in enumerate(pieces)}


def spelled(tokenizer, ids):
    return " ".join(tokenizer.vocabulary.pieces[token_id] for token_id in ids)


@pytest.mark.parametrize("name", [name for name in KINDS if name not in NOTHING_TO_DECIDE])
def test_a_replay_ends_in_the_real_ids(tokenizer, name):
    tokenizer = tokenizer(name)

    @given(TEXTS)
    def check(text):
        assert list(explain(tokenizer, text[:40]).ids) == tokenizer.tokenize(text[:40]).ids

    check()


def test_bpe_merges_in_the_order_learned_not_from_the_left():
    bpe = made_of(models.BPE(numbered(*"lower", "er", "lo", "low"), [("e", "r"), ("l", "o"), ("lo", "w")]))
    steps = [(step.rank, spelled(bpe, step.after[0])) for step in explain(bpe, "lower").steps]
    assert steps == [(1, "l o w er"), (2, "lo w er"), (3, "low er")]


@pytest.mark.parametrize(
    ("pieces", "merges", "options", "expected"),
    [
        (["a", "b</w>", "ab</w>"], [("a", "b</w>")], {"end_of_word_suffix": "</w>"}, "ab</w>"),
        (["a", "##b", "ab"], [("a", "##b")], {"continuing_subword_prefix": "##"}, "ab"),
        (["a", "b", "ab"], [], {"ignore_merges": True}, "ab"),
        (["a", "<0x62>", "?"], [], {"byte_fallback": True, "unk_token": "?"}, "a <0x62>"),
        (["?"], [], {"unk_token": "?", "fuse_unk": True}, "?"),
    ],
)
def test_the_variants_of_bpe_are_replayed(pieces, merges, options, expected):
    bpe = made_of(models.BPE(numbered(*pieces), merges, **options))
    assert spelled(bpe, explain(bpe, "ab").ids) == expected


def test_wordpiece_shortens_until_it_finds_and_gives_up_on_the_whole_word():
    wordpiece = made_of(models.WordPiece(numbered("[UNK]", "a", "ab", "##c"), unk_token="[UNK]"))
    steps = [(step.missed, spelled(wordpiece, step.ids)) for step in explain(wordpiece, "abcd").steps]
    assert steps == [(("abcd", "abc"), "ab"), (("##cd",), "ab ##c"), (("##d",), "[UNK]")]


def test_unigram_ranks_every_split_by_its_summed_score():
    scores = [("<unk>", 0.0), ("a", -2.0), ("b", -2.0), ("c", -1.0), ("ab", -3.0), ("bc", -4.5)]
    unigram = made_of(models.Unigram(scores, 0))
    found = explain(unigram, "abc")
    ranked = [(spelled(unigram, [part.ids[0] for part in split.parts]), split.score) for split in found.best]
    assert ranked == [("ab c", -4.0), ("a b c", -5.0), ("a bc", -6.5)]
    assert found.count == 3


def test_a_replay_that_would_not_end_in_the_real_ids_is_refused():
    with pytest.raises(ValueError, match="matched before the algorithm"):
        explain(made_of(models.BPE(numbered("a", "b"), []), added=["ab"]), "ab")


def test_a_search_finds_exactly_the_tokens_that_contain_the_text(tokenizer):
    gpt2 = tokenizer(GPT2)
    expected = {n for piece, n in gpt2.backend.get_vocab().items() if "cat" in piece}
    found = search(gpt2.vocabulary, "cat")
    assert set(found) == expected
    assert gpt2.decode(found[:1]) == "cat"


@pytest.mark.parametrize(
    ("name", "query", "first"),
    [
        (GPT2, "262", 262),
        (GPT2, "２６２", 262),
        (GPT2, "Ġthe", 262),
        (GPT2, "<|endoftext|>", 50256),
        (BERT, "##ing", 2075),
        (XLMR, "▁the", 70),
        ("built-in/bytes", "<0xE9>", 0xE9),
    ],
)
def test_a_search_takes_an_id_or_a_piece_as_its_file_writes_it(tokenizer, name, query, first):
    assert search(tokenizer(name).vocabulary, query)[0] == first


@pytest.mark.parametrize(
    "typed", ["[15496, 995]", "15496\n995", "１５４９６、９９５", "tensor([[15496,  995]])"]
)
def test_pasted_ids_become_text(tokenizer, typed):
    assert tokenizer(GPT2).decode(parse_ids(tokenizer(GPT2).vocabulary, typed)) == "Hello world"


@pytest.mark.parametrize("wrong", ["-1", "1.5", "cat", "50257"])
def test_what_is_no_id_is_named(tokenizer, wrong):
    with pytest.raises(ValueError, match=wrong):
        parse_ids(tokenizer(GPT2).vocabulary, f"1 {wrong}")


def test_a_cost_is_a_ratio_of_tokens_and_is_flagged_if_unknowns_flatter_it(tokenizer):
    [fair] = costs(tokenizer("built-in/bytes"), "cats", "猫たち")
    assert (fair.ratio, fair.flattered) == (9 / 4, False)
    assert costs(tokenizer(T5), "cats", "猫たち")[0].flattered
