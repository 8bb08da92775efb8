"""As Japanese BERT does it: MeCab finds the words with a dictionary, and WordPiece cuts up the rare ones."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playground.problems import Problem
from playground.tokens.tokenizer import Encoded, FileTokenizer
from playground.tokens.tokens import code_points

_RUN = re.compile(r"[^\s\0。]{1,2000}")
"""MeCab drops white space, stops at NUL and fails on very long input, so it gets what lies between."""


class MecabTokenizer(FileTokenizer):
    """`source` is a WordPiece tokenizer that was trained on `spaced` text."""

    def __init__(self, name: str, source: str | bytes) -> None:
        super().__init__(name, source)
        self.algorithm = "mecab_wordpiece"

    def words(self, text: str) -> list[str]:
        return super().words(spaced(text))

    def encode_batch(self, texts: Sequence[str]) -> list[list[int]]:
        return super().encode_batch(list(map(spaced, texts)))

    def encode(self, text: str) -> Encoded:
        words = spaced(text)
        ids, in_words = super().encode(words)

        def in_text() -> NDArray[np.int64]:
            # Only spaces were added, and no token starts or ends on one.
            place = np.zeros(len(words), np.int64)
            place[code_points(words) != ord(" ")] = np.flatnonzero(code_points(text) != ord(" "))
            starts, ends = np.array(in_words(), np.int64).reshape(-1, 2).T
            return np.stack([place[starts], place[ends - 1] + 1], axis=1)

        return ids, in_text


def spaced(text: str) -> str:
    """`text` with a space between its words."""
    tagger = _tagger()
    return _RUN.sub(lambda run: str(tagger.parse(run[0])), text)


@cache
def _tagger() -> Any:
    try:
        import fugashi
        import unidic_lite
    except ImportError:
        raise Problem("no_mecab", "MeCab is not installed: pip install fugashi unidic-lite") from None
    folder = unidic_lite.DICDIR
    return fugashi.GenericTagger(f'-Owakati -d "{folder}" -r "{folder}/mecabrc"')
