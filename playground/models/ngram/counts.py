"""Count all n-grams of a text up to some length, as sorted arrays.

An n-gram is a context of n - 1 tokens and one more token. Its key is the context's index among the
(n-1)-grams, times the number of ids, plus the token. So whatever follows one context is a run of
neighbouring keys, and finding an n-gram is n binary searches.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from playground.models.fixed_window import Material
from playground.runtime import work
from playground.sampling.distribution import Ids

Whole = NDArray[np.int32]
UNSEEN = -1


@dataclass(frozen=True, eq=False)
class Tally:
    """Both arrays by context end in an extra 0, which is what the index UNSEEN finds."""

    counts: Whole
    """By n-gram."""
    totals: Whole
    """By context: the sum of its n-grams' counts."""
    kinds: Whole
    """By context: how many of its n-grams have a count."""

    @classmethod
    def of(cls, counts: Ids, context: Ids, contexts: int) -> Self:
        sums = (np.bincount(context, weights, contexts + 1) for weights in (counts, counts > 0))
        return cls(*(array.astype(np.int32) for array in (counts, *sums)))


@dataclass(eq=False)
class Grams:
    """The distinct n-grams of one length."""

    keys: Ids
    shorter: Whole
    """The index of each without its first token, among the (n-1)-grams."""
    times: Tally
    """How often each occurs."""
    company: Tally | None = None
    """How many different tokens each comes after. The longest n-grams have none."""


class Counts:
    def __init__(self, material: Material, longest: int) -> None:
        self.material, self.width = material, len(material.exists)
        nothing = np.zeros(1, np.int64)
        self.grams = [Grams(nothing, np.zeros(1, np.int32), Tally.of(nothing, nothing, 1))]
        """By length. The one 0-gram is the context of every unigram."""

        stream = material.stream
        at = np.zeros(len(stream) + 1, np.int64)  # The index of the (n-1)-gram that starts at each position.
        for n in range(1, longest + 1):
            work.checkpoint()
            before = self.grams[-1]
            keys, index, times = np.unique(
                at[:-1] * self.width + stream[n - 1 :], return_inverse=True, return_counts=True
            )
            shorter = np.zeros(len(keys), np.int32)
            shorter[index] = at[1:]
            if n == 1:
                times[index[0]] -= 1  # The stream's first token is only a context.
            else:
                company = np.bincount(shorter, minlength=len(before.keys))
                before.company = Tally.of(company, before.keys // self.width, len(self.grams[-2].keys))
            self.grams.append(Grams(keys, shorter, Tally.of(times, keys // self.width, len(before.keys))))
            at = index

    @property
    def nbytes(self) -> int:
        tallies = [tally for grams in self.grams for tally in (grams.times, grams.company) if tally]
        arrays = [array for tally in tallies for array in vars(tally).values()]
        indexes = sum(grams.keys.nbytes + grams.shorter.nbytes for grams in self.grams)
        return indexes + sum(array.nbytes for array in (*arrays, self.material.stream))

    def find(self, rows: Ids) -> Ids:
        """Each row's index among the n-grams of its length, or UNSEEN."""
        index = np.zeros(len(rows), np.int64)
        for n, tokens in enumerate(rows.T, 1):
            index = self.extend(n, index, tokens)
        return index

    def extend(self, n: int, contexts: Ids, tokens: Ids) -> Ids:
        """The n-gram that each context makes with its token, or UNSEEN."""
        keys, wanted = self.grams[n].keys, contexts * self.width + tokens
        if not len(keys):
            return np.full(len(wanted), UNSEEN)
        index = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return np.where(keys[index] == wanted, index, UNSEEN)

    def following(self, n: int, context: int) -> tuple[slice, Ids]:
        """Where the n-grams with this context lie, and their last tokens."""
        keys = self.grams[n].keys
        where = slice(*np.searchsorted(keys, [context * self.width, (context + 1) * self.width]))
        return where, keys[where] % self.width
