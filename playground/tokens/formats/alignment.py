"""From offsets in a normalised text back to offsets in the text as it was typed."""

from collections.abc import Callable
from functools import cache

import numpy as np
import regex
from numpy.typing import ArrayLike

from playground.tokens.display.labels import GRAPHEME
from playground.tokens.tokens import Offsets

_UNIT = regex.compile(rf"\p{{Hangul}}?[\u3131-\u318e\uffa0-\uffdc]+|{GRAPHEME.pattern}")
"""What is normalised on its own: a visible character, or Korean letters that NFKC joins into syllables."""


def in_original(offsets: ArrayLike, text: str, normalize: Callable[[str], str]) -> Offsets:
    """`offsets` are in `normalize(text)`. NFKC makes ㍻ｶﾞ into 平成ガ: 成 is (0, 1) and ガ is (1, 3)."""
    spans = np.array(offsets, np.int64).reshape(-1, 2)
    if normalize(text) == text:
        return spans
    units = _UNIT.findall(text)
    typed = np.cumsum([0, *map(len, units)])
    normal = np.cumsum([0, *map(len, map(cache(normalize), units))])
    starts = typed[np.searchsorted(normal, spans[:, 0], side="right") - 1]
    ends = typed[np.searchsorted(normal, spans[:, 1]).clip(max=len(units))]
    return np.stack([starts, np.where(spans[:, 1] > spans[:, 0], ends, starts)], axis=1)
