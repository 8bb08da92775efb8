"""Distributions as people type and paste them."""

import json
import random
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground.ui.framework.texts import LANGUAGES, texts_in
from tests.bounded import bounded


def read(text, kind="probabilities"):
    typed = pg.read_distribution(text, kind)
    return list(typed.labels), np.exp(typed.logits).round(12).tolist(), dict(typed.notes)


@pytest.mark.parametrize(
    "text",
    [
        ".5 .3 .2",
        "0.5,0.3,0.2",
        "0.5; 0.3; 0.2;",
        "0.5, 0.3, 0.2.",
        "\ufeff0.5\r\n0.3\r\n\r\n0.2\r\n",
        "0.5\r0.3\r0.2",
        "[0.5, 0.3, 0.2]",
        "(5e-1 3E-1 +.2)",
        '"0.5","0.3","0.2"',
        "50% 30 % 20%",
        "1/2\t3/10\t1 / 5",
        "０．５、０．３、０．２",
        "０。５　０。３　０。２。",
        "［５０％，３０％，２０％］",
    ],
)
def test_separators_brackets_and_widths_make_no_difference(text):
    assert read(text) == (["#1", "#2", "#3"], [0.5, 0.3, 0.2], {})


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("cat 0.6, dog 0.4", ["cat", "dog"]),
        ("cat\t60%\ndog\t40%", ["cat", "dog"]),
        ("0.6 cat\n0.4 dog", ["cat", "dog"]),
        ("cat (0.6), dog (0.4)", ["cat", "dog"]),
        ("cat\n0.6\ndog\n0.4", ["cat", "dog"]),
        ("cat,dog\n0.6,0.4", ["cat", "dog"]),
        ("cat dog\n0.6 0.4", ["cat", "dog"]),
        ("{cat: .6, dog: .4}", ["cat", "dog"]),
        ('{" the": 0.6, ",": 0.4}', [" the", ","]),
        ('{"1": 0.6, "2": 0.4}', ["1", "2"]),
        ("[('a', 0.6), ('b', 0.4)]", ["a", "b"]),
        ("New York=.6 GPT-2=.4", ["New York", "GPT-2"]),
        ("P(a) = .6, P(b) = .4", ["P(a)", "P(b)"]),
        ("7: .6, 12: .4", ["7", "12"]),
        ("w1 .6 w2 .4", ["w1", "w2"]),
        ("コーヒー６０％、お茶４０％", ["コーヒー", "お茶"]),
        ("「猫」：0.6　Ａ１：0.4", ["猫", "Ａ１"]),
        ("a .6 a .4", ["a", "a"]),
        ('<b>"猫"&amp; .6\n${1+1} .4', ['<b>"猫"&amp;', "${1+1}"]),
        ("{{x}} .6\n%{y} .4", ["{{x}}", "%{y}"]),
        ("$x$ .6\n=1+1 .4", ["$x$", "=1+1"]),
        ("。\t0.6\n、\t0.4", ["。", "、"]),
        ("。 0.6\n、　0.4", ["。", "、"]),
        ("。：0.6　、：0.4", ["。", "、"]),
        ("the,0.6\n,,0.4", ["the", ","]),
        ("... .6\n( .4", ["...", "("]),
        ("0.6\t。\n0.4\t|", ["。", "|"]),
        (",\t.\n0.6\t0.4", [",", "."]),
        (" the\t0.6\n \t0.4", [" the", " "]),
        ("Hello,\t0.6\n1\t0.4", ["Hello,", "1"]),
    ],
)
def test_labels_are_kept_as_typed(text, labels):
    assert read(text) == (labels, [0.6, 0.4], {})


@pytest.mark.parametrize(
    ("text", "labels", "notes"),
    [
        ("3 2", ["#1", "#2"], {"rescaled": "5"}),
        ("60,40", ["#1", "#2"], {"rescaled": "100"}),
        ("30% 20%", ["#1", "#2"], {"rescaled": "50%"}),
        ("確率\n0.6\n0.4", ["#1", "#2"], {"heading": "確率"}),
        ("p = [0.6, 0.4]", ["#1", "#2"], {"heading": "p"}),
        ("tensor([0.6000, 0.4000])", ["#1", "#2"], {"heading": "tensor"}),
        ("token\tp\na\t0.6\nb\t0.4", ["a", "b"], {"heading": "token p"}),
        ("a\t0.6\nb\t0.4\n合計\t1", ["a", "b"], {"total": "合計"}),
        ("1\t0.6\n2\t0.4", ["1", "2"], {"numbered": ""}),
        ("464\t0.6\n11\t0.4", ["464", "11"], {"ids": ""}),
        ("60% 464\n40% 11", ["464", "11"], {"ids": ""}),
        ("464 11\n0.6 0.4", ["464", "11"], {"ids": ""}),
        ("id\tp\n464\t0.6\n11\t0.4", ["464", "11"], {"heading": "id p"}),
        ("token p\n。 0.6\n、 0.4", ["。", "、"], {"heading": "token p"}),
    ],
)
def test_whatever_was_assumed_is_noted(text, labels, notes):
    assert read(text) == (labels, [0.6, 0.4], notes)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("the\t0.5\n,\t0.3\n.\t0.2", ["the", ",", "."]),
        ("1 2 3\n0.5 0.3 0.2", ["1", "2", "3"]),
        ("1 0.5, 2 0.3, 3 0.2", ["1", "2", "3"]),
        ("1 0.5, 2 0.3,\n3 0.2", ["1", "2", "3"]),
        ("１　５０％、２　３０％、３　２０％", ["1", "2", "3"]),
        ("1, 0.5; 2, 0.3; 3, 0.2", ["1", "2", "3"]),
        ("[(464, 0.5), (11, 0.3), (13, 0.2)]", ["464", "11", "13"]),
        ("0.5 464, 0.3 11, 0.2 13", ["464", "11", "13"]),
        ("0.5 0.3, 0.2", ["#1", "#2", "#3"]),
    ],
)
def test_punctuation_and_ids_are_labels_too(text, labels):
    assert read(text)[:2] == (labels, [0.5, 0.3, 0.2])


def test_zeros_and_several_rows_are_noted():
    assert read(".5 0\n.5 0")[1:] == ([0.5, 0, 0.5, 0], {"rows": 4, "zeros": 2})


@pytest.mark.parametrize(
    ("text", "logits", "notes"),
    [
        ("2, 1.5, 1, ... -2.5", np.linspace(2, -2.5, 10), {"filled": "-0.5"}),
        (".5、.4、…、-.4", np.linspace(0.5, -0.4, 10), {"filled": "-0.1"}),
        ("−1 ー２。５ －３ 0", [-1, -2.5, -3, 0], {}),
        ("2,1,-1", [2, 1, -1], {}),
        ("2,-1,0", [2, -1, 0], {}),
        ("2,1,.5", [2, 1, 0.5], {}),
        ("-inf,2,1", [-np.inf, 2, 1], {"zeros": 1}),
        ("0,10,20,30", [0, 10, 20, 30], {}),
        ("1. -inf", [1, -np.inf], {"zeros": 1}),
        (".6 .4", [0.6, 0.4], {"like_probabilities": ""}),
    ],
)
def test_logits_are_read_as_they_stand(text, logits, notes):
    typed = pg.read_distribution(text, "logits")
    np.testing.assert_allclose(typed.logits, logits, atol=1e-12)
    assert dict(typed.notes) == notes


@pytest.mark.parametrize(
    ("text", "code", "value", "line"),
    [
        ("0,5\n0,5", "ambiguous_comma", "0,5", 1),
        ("a 12\nb 1,200", "ambiguous_comma", "1,200", 2),
        ("1,000,000", "unreadable_number", "000", 1),
        ("0.5\n-0.1", "negative_probability", "-0.1", 2),
        ("50% 0.5", "mixed_percent", "0.5", 1),
        ("0.5.3 0.2 0.1", "unreadable_number", "0.5.3", 1),
        ("nan\n0.5\n0.5", "unreadable_number", "nan", 1),
        ("#N/A\n0.5\n0.5", "unreadable_number", "#N/A", 1),
        ("1/0 1", "unreadable_number", "1/0", 1),
        ("1 1e999", "unreadable_number", "1e999", 1),
        ("O.5 0.3 0.2", "unpaired", "O.5", 1),
        ("a 0.5\nb\nc 0.5", "unpaired", "b", 2),
        ("a 0.5\nb 0.3\n0.2", "unpaired", "0.2", 3),
        ("0.5\n0.3\noops\n0.2", "unpaired", "oops", 3),
        ("token,p\na,0.5\nb,0.5\nend", "unpaired", "end", 4),
        ("cat\t\ndog\t0.5\nfox\t0.5", "no_number_in_row", "cat", 1),
        ("cat,\ndog,0.5\nfox,0.5", "no_number_in_row", "cat", 1),
        ("cat\tn/a\ndog\t0.5\nfox\t0.5", "no_number_in_row", "cat", 1),
        ("token,p\ncat,-\ndog,0.5", "no_number_in_row", "cat", 2),
        ("n/a\n0.5\n0.5", "no_number_in_row", "n/a", 1),
        ("cat\tdog\tfox\n\t0.5\t0.5", "unpaired", "cat", 1),
        ("cat 0.5, dog", "unpaired", "dog", 1),
        ("464 50\n11 30\n13 20", "ambiguous_ids", "464", 1),
        ("464 50, 11 30, 13 20", "ambiguous_ids", "464", 1),
        ("1 464 .6\n2 11 .3\n3 13 .1", "ambiguous_ids", "1", 1),
        ("2.5\n(1.25)\n0", "ambiguous_brackets", "(1.25)", 2),
        ("0.5 0.3 ... 0.02", "bad_dots", "...", 1),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named_with_its_line(text, code, value, line):
    with pytest.raises(pg.Problem) as caught:
        pg.read_distribution(text)
    assert (caught.value.code, caught.value.values) == (code, {"value": value, "line": line})


@pytest.mark.parametrize(
    ("text", "kind", "code"),
    [
        (" ", "logits", "no_numbers"),
        ("0 0", "probabilities", "nothing_possible"),
        ("50% 50%", "logits", "percent_logit"),
        ("1 2 ... 1e12", "logits", "too_many"),
        ("1 " * 10_001, "logits", "too_many"),
        ("2" + " " * 50_000, "logits", "too_long"),
    ],
    ids=lambda value: value[:14],
)
def test_what_makes_no_distribution_is_refused(text, kind, code):
    with pytest.raises(pg.Problem) as caught:
        pg.read_distribution(text, kind)
    assert caught.value.code == code


PIECES = [
    *"0123456789.,%/-+e \n\t:=[](){}\"'、。ー５猫a…∞",
    "0.5",
    " 1 ",
    "inf",
    "...",
    "1e308",
    "total",
    "٣",
    "-İnf",
]


@given(
    st.lists(
        st.text() | st.lists(st.sampled_from(PIECES), max_size=14).map("".join), min_size=20, max_size=20
    ),
    st.sampled_from(["probabilities", "logits"]),
)
def test_any_text_either_loads_or_is_refused_in_words(texts, kind):
    for text in texts:
        try:
            typed = pg.read_distribution(text, kind)
        except pg.Problem as problem:
            assert all(texts_in(language).problem(problem) for language in LANGUAGES)
        else:
            assert len(typed.labels) == len(typed.logits)
            assert pg.Sampler().apply(typed.logits).final.sum() == pytest.approx(1)


@given(
    st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=20),
    st.sampled_from([" ", ", ", "\n", "\t", "、", ";"]),
)
def test_numbers_that_python_printed_come_back_exactly(values, separator):
    assert pg.read_distribution(separator.join(map(repr, values)), "logits").logits.tolist() == values


@pytest.mark.parametrize("unit", ["1", "1,", "(", " ", '"', "a\n", "1.", "猫1", "1 ", ",000", "-"])
def test_long_odd_text_is_refused_quickly(unit):
    text = (unit * 20_000)[:20_000] + "x 0.5.5"
    with bounded(), pytest.raises(pg.Problem):
        pg.read_distribution(text)


def test_a_text_past_the_limit_is_refused_before_anything_is_built():
    text = "1 " * 10**7
    with bounded(megabytes=1), pytest.raises(pg.Problem, match="50,000 characters"):
        pg.read_distribution(text)


def repetitive_texts():
    """At the limit of size, since a cost that grows as the square shows only there."""
    yield from ("[" * 24_000 + "1" + "]" * 24_000, "7 8 9\n" * 3000, "0 1 ... 9999 " * 3000)
    rng = random.Random(0)
    for _ in range(10):
        head, unit, tail = ("".join(rng.choices(PIECES, k=rng.randint(1, 4))) for _ in range(3))
        yield head + (unit * 50_000)[:49_900] + tail


def test_no_text_within_the_limit_takes_much_memory_or_time():
    for text in repetitive_texts():
        with bounded(megabytes=30, seconds=3), suppress(pg.Problem):
            pg.read_distribution(text)


def test_labels_that_json_has_escaped_read_as_they_were():
    labels = ["猫", 'a "b", c', "\n", "\\", "😀"]
    assert read(json.dumps(dict.fromkeys(labels, 0.2))) == (labels, [0.2] * 5, {})
    assert read(r'"\ud800": .5, "\q": .5')[0] == [r"\ud800", r"\q"]


@given(st.lists(st.text('=:→+1.,"\\ a猫', min_size=1, max_size=4), min_size=2, max_size=4, unique=True))
def test_any_keys_of_a_json_object_are_its_labels(labels):
    typed = json.dumps(dict.fromkeys(labels, 0.25), ensure_ascii=False)
    assert pg.read_distribution(typed).labels == tuple(labels)
