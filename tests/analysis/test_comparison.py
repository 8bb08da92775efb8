"""The figures of a corpus, held equal to those of each document taken alone, from its offsets."""

import statistics
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground.analysis import comparison
from playground.corpus import corpus, passages
from playground.runtime import work

GPT2, SMOL, XLMR = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M", "FacebookAI/xlm-roberta-base"
BYTES, CHARACTERS, SPACES = "built-in/bytes", "built-in/characters", "built-in/spaces"
NAMES = [GPT2, SMOL, XLMR, BYTES, CHARACTERS, SPACES, "built-in/unigram-bytes"]
TEXTS = [
    *corpus("ja").splitlines()[:12],
    *(passage.text for passage in passages().values()),
    "鬱と𠮷と🍣と👨\u200d👩\u200d👧",
    "    return x",
    "㍻のｶﾞﾗｽと①番  のガラス\n\tCafé",
]


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(comparison, "_BATCH_DOCUMENTS", (1, 5))


def usage_of(tokenizer, *texts):
    return pg.compare_tokenizers([tokenizer], texts).usages[0]


def boundaries_inside(tokens):
    """For each split character, how many tokens beyond the first have a part in it."""
    parts = Counter(place for start, end in tokens.offsets.tolist() for place in range(start, end))
    return [(tokens.text[place], count - 1) for place, count in parts.items() if count > 1]


@pytest.mark.parametrize("name", NAMES)
def test_the_figures_are_those_of_the_documents_one_by_one(tokenizer, small_batches, name):
    each = [tokenizer(name).tokenize(text) for text in TEXTS]
    lengths, characters = list(map(len, each)), sum(map(len, TEXTS))
    limit = sorted(lengths)[10]
    result = pg.compare_tokenizers([tokenizer(name)], TEXTS)
    (row,) = result.rows(limit)
    assert (row.pop("lost_characters") == 0) == all(tokens.lossless for tokens in each)
    assert row == {
        "name": name,
        "documents": len(TEXTS),
        "characters": characters,
        "tokens": sum(lengths),
        "characters_per_token": pytest.approx(characters / sum(lengths)),
        "median": statistics.median(lengths),
        "percentile_95": pytest.approx(np.percentile(lengths, 95)),
        "share_over_limit": pytest.approx(np.mean(np.array(lengths) > limit)),
        "split_characters": sum(tokens.split_characters for tokens in each),
        "unknowns": sum(tokens.unknowns for tokens in each),
    }


@pytest.fixture(scope="module")
def gpt2_tokenizer(tokenizer):
    return tokenizer(GPT2)


def test_the_costly_characters_are_those_that_the_offsets_show(gpt2_tokenizer):
    times, extra = Counter(), Counter()
    for text in TEXTS:
        for character, count in boundaries_inside(gpt2_tokenizer.tokenize(text)):
            times[character] += 1
            extra[character] += count
    costly = usage_of(gpt2_tokenizer, *TEXTS).costly
    assert {c.character: (c.times, c.extra_tokens) for c in costly} == {
        c: (times[c], extra[c]) for c in times
    }
    assert [c.extra_tokens for c in costly] == sorted(extra.values(), reverse=True)


@given(st.lists(st.text(), min_size=1, max_size=5))
def test_bytes_split_every_character_beyond_ascii_and_lose_none(texts):
    usage, whole = usage_of(pg.load_tokenizer(BYTES), *texts), "".join(texts)
    expected = {c: whole.count(c) * (len(c.encode()) - 1) for c in whole if not c.isascii()}
    assert {each.character: each.extra_tokens for each in usage.costly} == expected
    assert usage.loses_nothing


@pytest.mark.parametrize(
    ("name", "text", "lost"),
    [
        (XLMR, "①番と①番", {"①": (2, "rewritten", "1")}),
        (XLMR, "a  b\nc", {"\n": (1, "white_space", "")}),
        (XLMR, "a   b", {" ": (2, "white_space", "")}),
        (XLMR, "これは𠮷です", {"𠮷": (1, "unknown", "")}),
        (SMOL, "a\x04b", {"\x04": (1, "dropped", "")}),
        (SPACES, "aIa", {"a": (2, "neighbours", ""), "I": (1, "neighbours", "")}),
        (XLMR, "plain words", {}),
    ],
)
def test_what_is_lost_is_named_with_its_cause(tokenizer, name, text, lost):
    usage = usage_of(tokenizer(name), text)
    assert {each.character: (each.times, each.cause, each.becomes) for each in usage.lost} == lost
    assert usage.loses_nothing == (not lost)


def test_the_cheapest_is_not_one_that_loses_text(tokenizer):
    result = pg.compare_tokenizers([tokenizer(name) for name in (BYTES, SPACES, CHARACTERS)], ["鬱と𠮷"])
    assert [usage.tokens for usage in result.usages] == [10, 1, 3]
    assert result.cheapest.name == CHARACTERS
    assert pg.compare_tokenizers([tokenizer(SPACES)], ["鬱と𠮷"]).cheapest is None


def test_the_documents_that_differ_most_are_found_across_batches(tokenizer, small_batches):
    sizes = [7 * n % 23 for n in range(23)]
    result = pg.compare_tokenizers([tokenizer(CHARACTERS), tokenizer(BYTES)], ["a" + "猫" * n for n in sizes])
    assert [(each.document.line, each.tokens) for each in result.differences(1, 0)] == [
        (sizes.index(n) + 1, (1 + n, 1 + 3 * n)) for n in range(22, 12, -1)
    ]
    assert pg.compare_tokenizers([tokenizer(CHARACTERS), tokenizer(BYTES)], ["a"]).differences(0, 1) == []


def test_results_grow_and_stopped_work_goes_on_where_it_was(tokenizer, small_batches, monkeypatch):
    calls = iter(range(1000))

    def stop_now_and_then():
        if next(calls) % 4 == 1:
            raise work.Stopped

    tokenizers = [tokenizer(BYTES), tokenizer(CHARACTERS)]
    comparing, results, stops = pg.Comparing(tokenizers, ["猫"] * 12), [], 0
    monkeypatch.setattr(work, "checkpoint", stop_now_and_then)
    while not results or results[-1].documents < 12:
        try:
            results.append(next(comparing))
        except work.Stopped:
            stops += 1
    assert stops == 2 and next(comparing, None) is None
    assert [[usage.tokens for usage in each.usages] for each in results] == [[15, 5], [30, 10], [36, 12]]


@pytest.mark.parametrize(
    ("names", "documents", "message"),
    [
        ([], ["a"], "no tokenizer"),
        ([BYTES], [], "no document"),
        ([BYTES], "a text", "not one str"),
        ([BYTES], Path("a.txt"), "come from read_documents"),
        ([BYTES], [b"a"], "must be a str"),
        ([BYTES], ["\ud800"], "surrogate"),
    ],
)
def test_what_cannot_be_compared_is_refused(tokenizer, names, documents, message):
    with pytest.raises(pg.Problem, match=message):
        pg.compare_tokenizers(list(map(tokenizer, names)), documents)


def test_a_name_in_place_of_a_tokenizer_is_refused():
    with pytest.raises(pg.Problem, match="must come from load_tokenizer"):
        pg.compare_tokenizers([BYTES], ["a"])
