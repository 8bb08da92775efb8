"""Cutting a text into a reader's words."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.corpus import corpus
from playground.tokens.formats import mecab
from playground.tokens.segmenting import find_words


def words(text):
    return [text[start:end] for start, end in find_words(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("In 1889, Eiffel's well-known café.", "In 1889 Eiffel's well-known café"),
        ("1,000 or 1,2 at 10:30; 2+2", "1,000 or 1 2 at 10:30 2 + 2"),
        ("Привет, мир 한국어 नमस्ते", "Привет мир 한국어 नमस्ते"),
        ("ไทย👨‍👩‍👧\nok", "ไ ท ย 👨‍👩‍👧 ok"),
        ("日本の首都は東", "日本 の 首都 は 東"),
        ("会議は1/4です", "会議 は 1/4 です"),
        ("霞ヶ関", "霞ヶ関"),
        ("辻\U000e0100と葛\U000e0100飾", "辻\U000e0100 と 葛\U000e0100飾"),
        ("図書館でお茶を。GPUが", "図書館 で お茶 を GPU が"),
        ("ｶﾞﾗｽのｺｯﾌﾟ、か\u3099らす", "ｶﾞﾗｽ の ｺｯﾌﾟ か\u3099らす"),
        ("…「」\0", ""),
    ],
)
def test_words_are_a_readers(text, expected):
    assert words(text) == expected.split()


@given(st.text("a1 猫がｶﾞ㍻゛\u3099\ufe00\0\r\n。、-ー゜\u3000", max_size=20))
def test_every_letter_is_in_one_word(text):
    spans = [place for span in find_words(text) for place in range(*span)]
    assert spans == sorted(set(spans))
    assert {n for n, character in enumerate(text) if character.isalnum()} <= set(spans)


def test_threads_get_their_own_words():
    lines = corpus("ja").splitlines()[:60]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(words, lines)) == list(map(words, lines))


def test_mecab_is_never_given_a_long_run(monkeypatch):
    given, morphemes = [], mecab.morphemes
    monkeypatch.setattr(mecab, "morphemes", lambda text: given.append(len(text)) or morphemes(text))
    assert "".join(words("ア" * 5000)) == "ア" * 5000 and max(given) <= 1000
