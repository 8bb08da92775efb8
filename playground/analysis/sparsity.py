"""How few of the possible n-grams a text has, and how often another text needs one that it lacks."""

from typing import NamedTuple

import numpy as np

from playground.models.ngram.counts import NOT_FOUND, Counts
from playground.tokens.tokens import Tokens


class Sparsity(NamedTuple):
    order: int
    seen: int
    """Different n-grams in the training text."""
    possible: int
    """V^n."""
    held_out: int
    """N-grams in the held-out text, repeats included."""
    unseen: int
    """Those of them that the training text lacks."""

    @property
    def unseen_share(self) -> float:
        return self.unseen / max(1, self.held_out)


def sparsity(counts: Counts, held_out: Tokens) -> list[Sparsity]:
    """For each order that was counted."""
    ids, found = np.array(held_out.ids, np.int64), []
    index = np.zeros(len(ids) + 1, np.int64)
    for n, grams in enumerate(counts.grams[1:], 1):
        index = counts.extend(n, index[:-1], ids[n - 1 :])
        unseen = int(np.count_nonzero(index == NOT_FOUND))
        found.append(Sparsity(n, len(grams.keys), counts.training_data.vocab_size**n, len(index), unseen))
    return found
