"""Cut a text into words: for a word's influence, for the class's game and for the Tokenizers tab.

    It's 3.5 km, or so.    It's | 3.5 | km | or | so
    図書館で本を借りた。     図書館 | で | 本 | を | 借り | た

Spaces and punctuation are in no word. Japanese is cut by MeCab. A symbol or an emoji is a word by itself, and
so is each character of another script that has no spaces, such as Thai.
"""

import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import regex

from playground.runtime import work
from playground.tokens.display.labels import GRAPHEME
from playground.tokens.formats import mecab

JAPANESE = r"[\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ〆]"
_UNSPACED = r"[\p{Line_Break=SA}\p{Tibetan}\p{Yi}]"
SPACED_LETTER = rf"(?:(?!{JAPANESE}|{_UNSPACED})[\p{{L}}\p{{N}}\p{{M}}])"
_JOINER = r"['’\-\u00ad\u200c\u200d]|(?<=\d)(?:[.:/．：／](?=\d)|[,，](?=\d{3}(?!\d)))"
"""What stands inside a word: it's, well-known, 3.5, 1/4, 10:30, 1,000."""
_WORD = regex.compile(
    rf"(?P<japanese>{JAPANESE}(?:{JAPANESE}|\p{{M}})*)"
    rf"|{SPACED_LETTER}+(?:(?:{_JOINER}){SPACED_LETTER}+)*"
    rf"|(?=[\p{{L}}\p{{N}}\p{{S}}])(?:{GRAPHEME.pattern})"
)
_SENTENCE = regex.compile(r"[^\s\p{Cc}。]{1,1000}。?")
"""Bounded, since MeCab's time grows with the square of a run of katakana or Latin letters."""
_HAS_JAPANESE = regex.compile(JAPANESE)
_VARIATION_SELECTOR = regex.compile(r"\p{Variation_Selector}")
_PREFIX, _SUFFIX = "接頭辞", "接尾辞"


class WordSpan(NamedTuple):
    """The word is `text[start:end]`."""

    start: int
    end: int


def find_words(text: str) -> Iterator[WordSpan]:
    """In the text's order."""
    is_cut = bytearray(len(text))
    for sentence in _SENTENCE.finditer(text):
        if _HAS_JAPANESE.search(sentence[0]):
            work.checkpoint()
            for position in _japanese_word_starts(sentence[0]):
                is_cut[sentence.start() + position] = True
    for match in _WORD.finditer(text):
        start, end = match.span()
        cuts = [n for n in range(start + 1, end) if is_cut[n]] if match["japanese"] else []
        yield from map(WordSpan._make, pairwise([start, *cuts, end]))


def _japanese_word_starts(sentence: str) -> Iterator[int]:
    """MeCab's dictionary sets affixes apart, as in 図書|館 and お|茶, where a reader sees one word.

    It knows only the usual form of each character: not ｶﾞ, nor 辻 with a variation selector.
    """
    usual, origins = "", {}
    for character in GRAPHEME.finditer(sentence):
        origins[len(usual)] = character.start()
        usual += _VARIATION_SELECTOR.sub("", unicodedata.normalize("NFKC", character[0]))
    end, follows_prefix = 0, False
    for surface, part_of_speech in mecab.morphemes(usual):
        start = usual.index(surface, end)
        if start in origins and not follows_prefix and part_of_speech != _SUFFIX:
            yield origins[start]
        end, follows_prefix = start + len(surface), part_of_speech == _PREFIX
