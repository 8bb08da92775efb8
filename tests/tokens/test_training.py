import time
from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playground.runtime import work
from playground.tokens import training
from playground.tokens.training import ALGORITHMS, train_tokenizer

TEXT = (
    files("playground.resources").joinpath("data/corpus.ja.txt").read_text("utf-8")[:4000]
    + "the cat sat\n" * 3
)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_training_twice_gives_the_same_file_of_the_asked_kind_and_size(algorithm):
    size = {"wordpiece": 1300, "unigram": 750, "unigram_bytes": 750 + 256}.get(algorithm, 900)
    first, second = (train_tokenizer(TEXT, algorithm, size) for _ in range(2))
    assert first.source == second.source
    assert first.algorithm == algorithm
    assert size - 100 < first.vocab_size <= size
    assert first.tokenize(TEXT).unknowns == 0


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_only_byte_methods_can_spell_a_character_that_they_never_saw(algorithm):
    tokens = train_tokenizer(TEXT, algorithm, 900).tokenize("今日は鬱")
    assert tokens.lossless == ("byte" in algorithm)
    assert tokens.unknowns == ("byte" not in algorithm)


def test_a_long_run_without_spaces_is_not_one_unknown_word():
    assert train_tokenizer(TEXT, "wordpiece", 1500).tokenize("今日の天気" * 100).unknowns == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [((" \n",), "empty"), (("abc", "magic"), "magic"), (("abc", "unigram", 0), "vocab_size")],
)
def test_bad_arguments_name_their_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        train_tokenizer(*arguments)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_process_of_its_own_learns_the_same_tokenizer(monkeypatch, algorithm):
    text = "the red hat, the old hat. 東京の猫、京都の猫。\n" * 5
    here = train_tokenizer(text, algorithm, 400).source
    monkeypatch.setattr(training, "_LONG_TEXT", 0)
    assert train_tokenizer(text, algorithm, 400).source == here


def test_unigram_is_the_same_in_every_process_when_the_alphabet_nearly_fills_it(monkeypatch):
    size = 256 + len(set(TEXT)) + 20
    here = train_tokenizer(TEXT, "unigram_bytes", size).source
    monkeypatch.setattr(training, "_LONG_TEXT", 0)
    assert {train_tokenizer(TEXT, "unigram_bytes", size).source for _ in range(2)} == {here}


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from([*"ab 猫。\0\t\r\n\x1f\u3000▅⁇\ufffd\ufeff", "<unk>", "<s>"]), min_size=1),
    st.integers(1, 30),
)
def test_unigram_gives_up_no_character(parts, size):
    text = "\0" + "".join(parts)
    assert train_tokenizer(text, "unigram", size).tokenize(text).lossless


def train_for_an_hour(*_):
    time.sleep(3600)


def test_training_that_is_no_longer_wanted_ends_without_waiting_for_the_library(monkeypatch):
    monkeypatch.setattr(training, "_train", train_for_an_hour)
    unwanted = work.Work()
    unwanted.stop.set()
    with work.doing(unwanted), pytest.raises(work.Stopped):
        train_tokenizer("a red hat\n" * 6000, "unigram")
