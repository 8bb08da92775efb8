"""MeCab, which finds Japanese words with a dictionary. In Japanese BERT, WordPiece then cuts up rare ones."""

import csv
import importlib
import mmap
import re
import unicodedata
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from playground.problems import Problem
from playground.tokens.formats.added import AddedToken, AddedTokens
from playground.tokens.formats.alignment import in_original
from playground.tokens.tokenizer import FileTokenizer, Tokenizer
from playground.tokens.tokens import Encoded

DICTIONARIES = ("unidic_lite", "ipadic", "unidic")
"""Each is a Python package. The first is installed with this one."""
_PART = re.compile(r"[^\0]{1,20000}(?:\Z|(?=\0)|(?<=[。\n]))|[^\0]{1,2000}|\0")
"""MeCab stops at NUL and fails on very long input, so it gets parts, cut at a sentence's end if possible."""
_ANALYSES = 30
"""Of a word, among which its readings are looked for."""
_WRITTEN, _KANA = 8, 17
"""Which of unidic-lite's features are the word as it is written, and in katakana."""
_FEATURES_SIZE = slice(32, 36)
"""Where a dictionary's header says how many bytes its features take."""


class Morpheme(NamedTuple):
    surface: str
    part_of_speech: str


class MecabTokenizer(Tokenizer):
    """`subwords` gets MeCab's words with a space between them."""

    def __init__(
        self, subwords: FileTokenizer, dictionary: str = DICTIONARIES[0], *, nfkc: bool = False
    ) -> None:
        _tagger(dictionary)  # If it is not installed, say so now.
        self._subwords, self._dictionary, self._nfkc = subwords, dictionary, nfkc
        self.name, self.vocabulary, self.nbytes = subwords.name, subwords.vocabulary, subwords.nbytes
        self.prefix_ids, self.suffix_ids = subwords.prefix_ids, subwords.suffix_ids
        self.algorithm = "mecab_wordpiece" if subwords.algorithm == "wordpiece" else "mecab_characters"
        added = {token["id"]: AddedToken.read(token) for token in subwords.spec()["added_tokens"]}
        self._added = AddedTokens({n: token for n, token in added.items() if not token.special})
        self._added_and_special = AddedTokens(added)

    def encode(self, text: str) -> Encoded:
        return self._added.encode(text, self._encode_part)

    def encode_with_special(self, text: str) -> Encoded:
        return self._added_and_special.encode(text, self._encode_part)

    def _encode_batch(self, texts: list[str]) -> list[list[int]]:
        if any(map(self._added.occur_in, texts)):
            return super()._encode_batch(texts)
        return self._subwords.encode_batch([" ".join(self._segment(text)) for text in texts])

    def normalize(self, text: str) -> str:
        return self._subwords.normalize(self._prepared(text))

    def words(self, text: str) -> list[str]:
        return self._subwords.words(" ".join(self._segment(text)))

    def rules(self) -> dict[str, Any]:
        return self._subwords.rules()

    def _prepared(self, text: str) -> str:
        return unicodedata.normalize("NFKC", text) if self._nfkc else text

    def _segment(self, text: str) -> list[str]:
        return segment(self._prepared(text), self._dictionary)

    def _encode_part(self, text: str, _is_first: bool) -> Encoded:
        words = self._segment(text)
        ids, in_words = self._subwords.encode(" ".join(words))

        def offsets() -> ArrayLike:
            prepared, end = self._prepared(text), 0
            # In `prepared`, of each character of the words and of the space after each.
            place: list[int] = []
            for word in words:
                start = prepared.index(word, end)
                end = start + len(word)
                place += range(start, end + 1)
            starts, ends = np.array(in_words(), np.int64).reshape(-1, 2).T
            spans = np.take(np.array(place, np.int64), np.stack([starts, ends], axis=1))
            return in_original(spans, text, self._prepared)

        return ids, offsets


def segment(text: str, dictionary: str = DICTIONARIES[0]) -> list[str]:
    """The words of `text`. Spaces, tabs and line breaks are in none of them."""
    words: list[str] = []
    for part in _PART.findall(text):
        words += [part] if part == "\0" else [morpheme.surface for morpheme in morphemes(part, dictionary)]
    return words


def morphemes(sentence: str, dictionary: str = DICTIONARIES[0]) -> list[Morpheme]:
    """Any thread may call it: `parse` is one call under the GIL, while nodes point into shared memory."""
    lines = (line.partition("\t") for line in _tagger(dictionary).parse(sentence).split("\n"))
    return [Morpheme(surface, features.partition(",")[0]) for surface, tab, features in lines if tab]


def readings(word: str) -> set[str]:
    """In katakana, each way that the dictionary reads `word`: 明日 is アス, アシタ or ミョウニチ."""
    output = _tagger(DICTIONARIES[0]).nbest(word, _ANALYSES).removesuffix("EOS")
    analyses = [
        [(line.partition("\t")[0], next(csv.reader([line]))) for line in analysis.splitlines()]
        for analysis in output.split("EOS\n")
    ]
    return {
        "".join("".join(features[_KANA : _KANA + 1]) or surface for surface, features in analysis)
        for analysis in analyses
        if 0 < len(analysis) <= len(analyses[0])  # More parts would read it kanji by kanji.
    }


def homophones(katakana: str) -> list[str]:
    """The dictionary's words that are read so: アメ is 雨 or 飴."""
    reading = katakana.encode()
    words = re.findall(b"\n%b,(.*)" % re.escape(reading), _by_reading().get(reading[:3], b""))
    return sorted({word.decode() for word in words})


@cache
def _by_reading() -> dict[bytes, bytearray]:
    """Lines of "reading,word", by the three bytes of their first kana: far smaller than a dict of words.

    MeCab looks words up only as they are written, so this reads its file. That ends in each word's features.
    """
    path = Path(importlib.import_module(DICTIONARIES[0]).DICDIR, "sys.dic")
    entry = rb'\0(?:[^,]*+,){%d}([^,"]*+),(?:[^,]*+,){%d}([^,]*+)[^\0]*+' % (_WRITTEN, _KANA - _WRITTEN - 1)
    lines: defaultdict[bytes, bytearray] = defaultdict(bytearray)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        features_start = len(data) - int.from_bytes(data[_FEATURES_SIZE], "little")
        for word, reading in map(re.Match.groups, re.compile(entry).finditer(data, features_start)):
            lines[reading[:3]] += b"\n%b,%b" % (reading, word)
    return lines


@cache
def _tagger(dictionary: str) -> Any:
    """It writes a line for each morpheme: the surface, a tab, and the features with commas between them."""
    import fugashi

    try:
        folder = importlib.import_module(dictionary).DICDIR
        return fugashi.GenericTagger(f'-d "{folder}" -r "{folder}/mecabrc" -O ""')
    except (ImportError, RuntimeError):
        message = f"MeCab's dictionary is not installed: pip install {dictionary}"
        raise Problem("no_mecab", message, package=dictionary) from None
