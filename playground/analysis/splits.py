"""Which characters a run of ids splits, found from the ids alone.

A split character starts as the unfinished tail of one token, and takes its other bytes from the heads of the
next. In UTF-8 each of those bytes gives six bits of the code point: 明 is `E6 98` and then `8E`.
"""

import sys

import numpy as np
from numpy.typing import NDArray

from playground.tokens.display.labels import is_utf8, split_pending
from playground.tokens.vocabulary import Vocabulary

Counts = NDArray[np.int64]
_CONTINUATIONS = bytes(range(0x80, 0xC0))


class SplitFinder:
    def __init__(self, vocabulary: Vocabulary) -> None:
        size = len(vocabulary)
        self._tail_bits, self._head_bits = np.zeros(size, np.int64), np.zeros(size, np.int64)
        self._missing, self._head_length = np.zeros(size, np.int8), np.zeros(size, np.int8)
        self._splits = vocabulary.spelling.has_bytes
        for token_id, data in enumerate(vocabulary.data if self._splits else ()):
            if is_utf8(data):
                continue
            head = data[: len(data) - len(data.lstrip(_CONTINUATIONS))][:3]
            self._head_bits[token_id], self._head_length[token_id] = _with_bits(0, head), len(head)
            if tail := split_pending(data)[1]:
                length = 2 if tail[0] < 0xE0 else 3 if tail[0] < 0xF0 else 4
                self._tail_bits[token_id] = _with_bits(tail[0] & (0x7F >> length), tail[1:])
                self._missing[token_id] = length - len(tail)

    def find(self, ids: Counts) -> tuple[Counts, Counts]:
        """By code point: how often it is split, and how many token boundaries fall inside it in all."""
        places = np.flatnonzero(self._missing[ids] > 0) if self._splits else ids[:0]
        points, missing = self._tail_bits[ids[places]], self._missing[ids[places]]
        by_boundaries = []  # The characters with one boundary inside, then two, then three.
        for _ in range(3):
            places = places + 1
            following = ids.take(places, mode="clip")
            taken = self._head_length[following]
            points, missing = points << (6 * taken) | self._head_bits[following], missing - taken
            by_boundaries.append(points[(missing == 0) & (points <= sys.maxunicode)])
            unfinished = (missing > 0) & (taken > 0)
            places, points, missing = places[unfinished], points[unfinished], missing[unfinished]
        size = 1 + max(int(found.max(initial=0)) for found in by_boundaries)
        one, two, three = (np.bincount(found, minlength=size) for found in by_boundaries)
        return one + two + three, one + 2 * two + 3 * three


def _with_bits(bits: int, continuations: bytes) -> int:
    for byte in continuations:
        bits = bits << 6 | byte & 0x3F
    return bits
