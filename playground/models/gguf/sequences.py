"""Which of llama.cpp's sequences holds which context.

Its key-value cache has one cell a token, and a cell may belong to several sequences. A context continues
the sequence that it extends. Otherwise it gets another, which shares the cells of their common start.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from playground.models.prediction import Context

_EMPTY = -1
_WORTH_WAITING_FOR = 4
"""Tokens that another context computes in this very pass. They can be shared only after it."""


class Copy(NamedTuple):
    """`target` is emptied, and then shares the first `length` cells of `source`."""

    source: int
    target: int
    length: int


class Segment(NamedTuple):
    """Tokens to compute. The last `wanted` of them need logits."""

    sequence: int
    start: int
    ids: Context
    wanted: int


@dataclass
class Plan:
    """One pass: its changes to the cache, in order, and then its tokens."""

    copies: list[Copy] = field(default_factory=list)
    segments: list[Segment] = field(default_factory=list)


class Sequences:
    def __init__(self, count: int, capacity: int, window: int, *, reach: int, recurrent: bool) -> None:
        """`capacity` is two windows at least, so that any context fits beside the one that it branches from.

        In some layers a token needs only the last `reach` positions, and llama.cpp may drop earlier ones.
        A `recurrent` state cannot be rewound, so it is copied at each pass, and the old one stays for Back.
        """
        self._reach, self._recurrent = reach, recurrent
        self._ids = np.full((count, window), _EMPTY, np.int32)
        self._cells = np.zeros((count, window), np.int32)
        self._lengths = np.zeros(count, np.int64)
        self._users = np.zeros(capacity, np.int32)  # How many sequences each cell belongs to.
        self._used = np.zeros(count, np.int64)
        self._now = 0
        self._computing: dict[int, int] = {}  # Each sequence of this pass, and its length before it.
        self.oldest = np.zeros(count, np.int64)
        """The first position that each sequence still has in every layer, as llama.cpp reports it."""
        self.plan = Plan()

    def begin_pass(self) -> None:
        self._now += 1
        self._computing, self.plan = {}, Plan()

    def find(self, ids: Context) -> tuple[int, int]:
        """The sequence that holds the longest start of `ids`, and that start's length."""
        return self._best(self._common(ids))

    def add(self, ids: Context, position: int, *, at_least: int) -> bool:
        """Plan for the logits after each of `ids[position:]`, unless that must wait for another pass.

        `at_least` so many of its tokens were held when the pass began, and may have been evicted since.
        """
        # The cache keeps no logits, so a held token is run again for them.
        common = self._common(ids[:position])
        source, held = self._best(common)
        if held < at_least or common[list(self._computing)].max(initial=0) > held + _WORTH_WAITING_FOR:
            return False
        if held == len(ids):
            return True
        extends = held == self._lengths[source] and source not in self._computing and not self._recurrent
        busy = {source, *self._computing} if held or extends else {*self._computing}
        target = source if extends else self._evict(busy)
        if target is None:
            return False
        while len(free := np.flatnonzero(self._users == 0)) < len(ids) - held:
            if self._evict({*busy, target, *np.flatnonzero(self._lengths == 0).tolist()}) is None:
                return False
        if not extends:
            self.plan.copies.append(Copy(source, target, held))
            self._cells[target, :held] = self._cells[source, :held]
            self._users[self._cells[target, :held]] += 1
            self.oldest[target] = self.oldest[source]
        self._cells[target, held : len(ids)] = new = free[: len(ids) - held]
        self._users[new] = 1
        self._ids[target, : len(ids)], self._lengths[target] = ids, len(ids)
        self._used[target], self._computing[target] = self._now, held
        self.plan.segments.append(Segment(target, held, ids[held:], max(0, len(ids) - position)))
        return True

    def undo_pass(self) -> list[tuple[int, int]]:
        """Forget what the pass was to compute. Returns each of its sequences with the length that is left."""
        kept = [(sequence, 0 if self._recurrent else held) for sequence, held in self._computing.items()]
        for sequence, length in kept:
            self._cut(sequence, length)
        return kept

    def _common(self, ids: Context) -> NDArray[np.int64]:
        """How long a start each sequence has in common with `ids`."""
        differs = np.ones((len(self._ids), len(ids) + 1), bool)
        np.not_equal(self._ids[:, : len(ids)], np.array(ids, np.int32), out=differs[:, :-1])
        common: NDArray[np.int64] = differs.argmax(1)
        return common

    def _best(self, common: NDArray[np.int64]) -> tuple[int, int]:
        held = common.copy()
        for sequence, computed in self._computing.items():
            held[sequence] = 0 if self._recurrent else min(held[sequence], computed)
        held[self.oldest > np.maximum(0, held - self._reach)] = 0
        if self._recurrent:
            held[held < self._lengths] = 0
        best = int(np.argmax(2 * held + (held == self._lengths)))  # Of equals, one that ends there.
        if held[best]:
            self._used[best] = self._now
        return best, int(held[best])

    def _evict(self, busy: set[int]) -> int | None:
        """Empty a sequence: of the half that were used longest ago, the one that loses the fewest cells.

        So the short branches of looking ahead replace each other, and not somebody's long text.
        """
        idle = [n for n in np.argsort(self._used, kind="stable").tolist() if n not in busy]
        if not idle:
            return None
        older = np.array(idle[: (len(idle) + 1) // 2])
        longest = self._lengths[older].max()
        alone = (self._users[self._cells[older, :longest]] == 1) & (self._ids[older, :longest] != _EMPTY)
        sequence = int(older[alone.sum(1).argmin()])
        self._cut(sequence, 0)
        self.plan.copies.append(Copy(sequence, sequence, 0))
        return sequence

    def _cut(self, sequence: int, length: int) -> None:
        self._users[self._cells[sequence, length : self._lengths[sequence]]] -= 1
        self._ids[sequence, length:], self._lengths[sequence] = _EMPTY, length
        if not length:
            self.oldest[sequence] = 0
