"""How a text's tokens lie on its words.

On the words 雨 | が | 降る, the tokens 雨が | 降 | る cut one word, 降る, and one of them straddles two.
"""

from typing import NamedTuple

import numpy as np

from playground.tokens.tokens import Offsets


class WordFit(NamedTuple):
    cut: int
    """Words that have parts in more than one token. A part may be one byte of a character."""
    straddling: int
    """Tokens that have parts in more than one word."""


def word_fit(tokens: Offsets, words: Offsets) -> WordFit:
    """Both are rows of start and end, in the text's order."""
    starts, ends = tokens[tokens[:, 0] < tokens[:, 1]].T
    first = np.searchsorted(words[:, 1], starts, side="right")
    stop = np.searchsorted(words[:, 0], ends, side="left")  # A token has a part in words[first:stop].
    opened, closed = (np.bincount(column, minlength=len(words) + 1) for column in (first, stop))
    return WordFit(int(np.sum(np.cumsum(opened - closed) > 1)), int(np.sum(stop - first > 1)))
