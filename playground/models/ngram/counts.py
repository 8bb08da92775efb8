"""Count all n-grams of a text up to some length, as sorted arrays.

An n-gram is a context of n - 1 tokens and one more token. Its key is the context's index among the
(n-1)-grams, times the number of ids, plus the token. So whatever follows one context is a run of
neighbouring keys, and finding an n-gram is n binary searches.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from playground.models.fixed_window import TrainingData
from playground.runtime import work
from playground.sampling.distribution import Ids

Int32s = NDArray[np.int32]
NOT_FOUND = -1


@dataclass(frozen=True, eq=False)
class CountTable:
    """Both arrays by context end in an extra 0, which is what the index NOT_FOUND finds."""

    counts: Int32s
    """By n-gram."""
    totals: Int32s
    """By context: the sum of its n-grams' counts."""
    types: Int32s
    """By context: how many of its n-grams have a count."""

    @classmethod
    def of(cls, counts: Ids, context: Ids, contexts: int) -> Self:
        sums = (np.bincount(context, weights, contexts + 1) for weights in (counts, counts > 0))
        return cls(*(array.astype(np.int32) for array in (counts, *sums)))


@dataclass(eq=False)
class Ngrams:
    """The distinct n-grams of one length."""

    keys: Ids
    suffix: Int32s
    """The index of each without its first token, among the (n-1)-grams."""
    raw_counts: CountTable
    """How often each occurs."""
    continuation_counts: CountTable | None = None
    """How many different tokens each comes after. The longest n-grams have none."""


class Counts:
    def __init__(self, training_data: TrainingData, longest: int) -> None:
        self.training_data, self.width = training_data, len(training_data.exists)
        nothing = np.zeros(1, np.int64)
        self.grams = [Ngrams(nothing, np.zeros(1, np.int32), CountTable.of(nothing, nothing, 1))]
        """By length. The one 0-gram is the context of every unigram."""

        stream = training_data.stream
        at = np.zeros(len(stream) + 1, np.int64)  # The index of the (n-1)-gram that starts at each position.
        for n in range(1, longest + 1):
            work.checkpoint()
            before = self.grams[-1]
            keys, index, raw_counts = np.unique(
                at[:-1] * self.width + stream[n - 1 :], return_inverse=True, return_counts=True
            )
            suffix = np.zeros(len(keys), np.int32)
            suffix[index] = at[1:]
            if n == 1:
                raw_counts[index[0]] -= 1  # The stream's first token is only a context.
            else:
                continuation_counts = np.bincount(suffix, minlength=len(before.keys))
                before.continuation_counts = CountTable.of(
                    continuation_counts, before.keys // self.width, len(self.grams[-2].keys)
                )
            self.grams.append(
                Ngrams(keys, suffix, CountTable.of(raw_counts, keys // self.width, len(before.keys)))
            )
            at = index

    @property
    def nbytes(self) -> int:
        tables = [
            table for grams in self.grams for table in (grams.raw_counts, grams.continuation_counts) if table
        ]
        arrays = [array for table in tables for array in vars(table).values()]
        indexes = sum(grams.keys.nbytes + grams.suffix.nbytes for grams in self.grams)
        return indexes + sum(array.nbytes for array in (*arrays, self.training_data.stream))

    def find(self, rows: Ids) -> Ids:
        """Each row's index among the n-grams of its length, or NOT_FOUND."""
        index = np.zeros(len(rows), np.int64)
        for n, tokens in enumerate(rows.T, 1):
            index = self.extend(n, index, tokens)
        return index

    def extend(self, n: int, contexts: Ids, tokens: Ids) -> Ids:
        """The n-gram that each context makes with its token, or NOT_FOUND."""
        keys, wanted = self.grams[n].keys, contexts * self.width + tokens
        if not len(keys):
            return np.full(len(wanted), NOT_FOUND)
        index = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return np.where(keys[index] == wanted, index, NOT_FOUND)

    def following(self, n: int, context: int) -> tuple[slice, Ids]:
        """Where the n-grams with this context lie, and their last tokens."""
        keys = self.grams[n].keys
        where = slice(*np.searchsorted(keys, [context * self.width, (context + 1) * self.width]))
        return where, keys[where] % self.width
