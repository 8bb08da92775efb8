"""Whatever a corpus holds, reading it gives documents or a `Problem`, in little memory and time."""

import gzip
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from tests.bounded import MB, bounded

NAMES = ["a.txt", "a.csv", "a.tsv", "a.json", "a.jsonl", "standard input"]
PARTS = [
    *'[]{}",;:\t\n\r\\ 1a猫',
    '"text":',
    '{"text":"a"}',
    '"a"',
    "\\ud83c",
    "null",
    "sep=",
    "\ufeff",
    "《か》",
]


def count(name, data, **options):
    return sum(1 for _ in pg.read_documents((name, data), **options))


@pytest.fixture(scope="module", autouse=True)
def chardets_models_are_loaded():
    count("a.txt", "明日は雨が降るでしょう。".encode("cp932"))


@given(
    st.sampled_from(NAMES),
    st.lists(st.tuples(st.sampled_from(PARTS), st.sampled_from([1, 1, 1, 2, 2000])), max_size=12),
    st.binary(max_size=2),
    st.fixed_dictionaries(dict.fromkeys(["header", "skip_bad_rows", "strip_aozora"], st.booleans())),
    st.booleans(),
)
def test_any_file_is_read_or_refused_within_the_caps(name, parts, stray, options, packed):
    data = "".join(part * times for part, times in parts).encode() + stray
    name, data = (f"{name}.gz", gzip.compress(data)) if packed else (name, data)
    with bounded(), suppress(pg.Problem):
        count(name, data, **options)


@pytest.mark.parametrize(
    ("name", "start", "repeated", "message"),
    [
        ("a.txt", b"", b"a", "larger than 4 MB"),
        ("a.json", b'["', b"a", "larger than 4 MB"),
        ("a.json", b"", b"[", "not valid JSON .maximum recursion depth"),
        ("a.json", b"[[", b"1,", "over 500,000 values"),
        ("a.jsonl", b'"a"\n[', b"{},", "larger than 4 MB"),
        ("a.csv", b"text\n", b",", "larger than 4 MB"),
        ("a.csv", b'text\n"', b"a" * 999 + b"\n", "does not end with one"),
    ],
    ids=range(7),
)
def test_a_small_gzip_that_unpacks_to_a_huge_record_is_refused_early(name, start, repeated, message):
    data = gzip.compress(start) + gzip.compress(repeated * (MB // len(repeated))) * 1000
    with bounded(megabytes=150, seconds=20), pytest.raises(pg.Problem, match=message):
        count(f"{name}.gz", data)


@pytest.mark.parametrize(
    ("name", "data"),
    [("a.jsonl", b'"a"\n[' + b"{}," * MB + b"1]"), ("a.csv", b"," * MB)],
    ids=["jsonl", "csv"],
)
def test_a_record_of_too_many_values_is_refused_before_it_is_built(name, data):
    with bounded(megabytes=25), pytest.raises(pg.Problem, match="over 500,000 values"):
        count(name, data)


def test_long_keys_and_open_quotes_do_not_cost_their_square():
    nested = b'{"%s": {%s}}' % (b"k" * 100_000, b",".join(b'"%d": "a"' % n for n in range(5000)))
    with bounded():
        assert count("a.jsonl", nested) == 1
        assert count("a.tsv", b"a\tb\n" + b'x"\t"y\n' * 5000) == 5000
