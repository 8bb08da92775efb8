"""Formats, against plain prefixes, Python's own `re` and `json`, on each kind of tokenizer."""

import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from tests.texts import BERT, GPT2, T5

PERSON = {
    "type": "object",
    "properties": {"age": {"type": "integer", "minimum": 0, "maximum": 99}, "cat": {"type": "boolean"}},
    "required": ["age", "cat"],
    "additionalProperties": False,
}


def finished(run):
    for _ in range(80):
        if run.ended:
            return run
        run = run.step()
    raise AssertionError(run.text)


def pieces(run):
    return {run.prompt.vocabulary.pieces[n] for n in np.flatnonzero(run.allowed)}


def test_every_spelling_of_a_choice_is_allowed_and_the_end_only_when_it_is_complete(smol):
    plain = smol.start("Is the sea salty?\n")
    run = smol.start("Is the sea salty?\n", format=pg.Format.choice(["Yes", "No"]))
    assert pieces(run) == {"Y", "Ye", "Yes", "N", "No"} and plain.allowed.all()
    np.testing.assert_array_equal(run.logits, plain.logits)
    own = plain.distribution().probs * run.allowed
    np.testing.assert_allclose(run.distribution().probs, own / own.sum(), atol=1e-12)
    assert run.distribution(pg.Sampler(top_k=2)).final_size == 2

    assert pieces(run.choose(*smol.tokenizer.tokenize("Y").ids)) == {"e", "es"}
    whole = run.choose(*smol.tokenizer.tokenize("Yes").ids)
    assert pieces(whole) == {"<|endoftext|>"} and not whole.ended and whole.step().ended
    with pytest.raises(pg.Problem, match="is complete"):
        whole.step().step()
    with pytest.raises(pg.Problem, match="token 1 does not fit"):
        run.choose(*smol.tokenizer.tokenize("Maybe").ids).step()


@given(
    st.lists(st.text('猫がab "\\\n🍣', min_size=1, max_size=3), min_size=1, max_size=3), st.integers(0, 99)
)
def test_a_token_is_allowed_exactly_if_its_bytes_keep_the_text_a_prefix_of_a_choice(tiny, choices, seed):
    run, wanted = tiny.start("猫", seed=seed, format=pg.Format.choice(choices)), [c.encode() for c in choices]
    data = tiny.tokenizer.vocabulary.data
    while not run.ended:
        so_far = b"".join(data[n] for n in run.chosen)
        fitting = {n for n, own in enumerate(data) if own and any(w.startswith(so_far + own) for w in wanted)}
        assert {*np.flatnonzero(run.allowed)} == fitting | (run.end_ids if so_far in wanted else set())
        run = run.step()
    assert run.reply in choices


@pytest.mark.parametrize("seed", range(3))
def test_a_pattern_holds_through_byte_tokens_and_json_keeps_to_its_schema(smol, seed):
    kana = finished(smol.start("Name: ", seed=seed, format=pg.Format.regex("[ぁ-ゖ]{3,8}")))
    assert re.fullmatch("[ぁ-ゖ]{3,8}", kana.reply)
    person = json.loads(finished(smol.start("JSON:\n", seed=seed, format=pg.Format.json(PERSON))).reply)
    assert list(person) == ["age", "cat"] and 0 <= person["age"] <= 99 and person["cat"] in (True, False)


@pytest.mark.parametrize("name", [GPT2, BERT, T5, None])
@pytest.mark.parametrize("seed", range(3))
def test_a_model_with_no_end_token_writes_a_format_in_any_kind_of_tokens(tokenizer, name, seed):
    model = pg.train_ngram("the red cat sat on a hat", 2, tokenizer=name and tokenizer(name))
    run = finished(model.start("", seed=seed, format=pg.Format.choice(["red hat", "the cat sat"])))
    assert run.reply in ("red hat", "the cat sat")


def test_the_space_that_a_tokenizer_adds_to_a_new_text_is_no_part_of_the_format(tokenizer):
    model, format = pg.train_ngram("a cat", 1, tokenizer=tokenizer(T5)), pg.Format.choice(["cat"])
    assert {"▁cat", "cat", "▁"} <= pieces(model.start("", format=format))
    assert "▁cat" not in pieces(model.start("a", format=format))


def test_a_dead_end_is_named():
    run = pg.train_ngram("abab").start("", format=pg.Format.regex("a猫")).step()
    assert run.reply == "a" and not run.ended
    with pytest.raises(pg.Problem, match="no token that this model can write"):
        run.step()


@pytest.mark.parametrize(
    ("kind", "source", "cause"),
    [
        ("choice", [], "list of texts"),
        ("choice", "Yes", "list of texts"),
        ("choice", ["a", ""], "none of them empty"),
        ("regex", "[a", "unclosed character class"),
        ("regex", "(?=a)b", "look-around"),
        ("regex", "a\\", "backslash"),
        ("regex", "a" * 10_001, "10,000 characters"),
        ("json", '{\n"a": }', "line 2, column 6"),
        ("json", "[]", "JSON object"),
        ("json", {"type": "cat"}, "Invalid type: cat"),
        ("json", {"uniqueItems": True}, "uniqueItems"),
        ("json", '{"items":' * 900 + "{}" + "}" * 900, "too complex"),
    ],
    ids=range(12),
)
def test_a_faulty_format_is_refused_with_its_cause(kind, source, cause):
    with pytest.raises(pg.Problem, match=cause):
        getattr(pg.Format, kind)(source)
