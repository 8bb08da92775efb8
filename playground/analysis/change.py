"""What a change did to a prediction: two distributions over one vocabulary, side by side."""

from itertools import zip_longest

import numpy as np

from playground.sampling.distribution import Floats
from playground.tokens.vocabulary import Vocabulary

NOTICEABLE = 0.001
"""The least change in probability that a percentage with one decimal shows."""


def same_tokens(one: Vocabulary, other: Vocabulary) -> bool:
    """Whether every id spells the same in both. Tuning or converting may make a few of them special."""
    pairs = list(zip_longest(one.data, other.data, fillvalue=b""))
    unequal = [(a, b) for a, b in pairs if a != b]
    return len(unequal) <= len(pairs) // 100 and not any(a and b for a, b in unequal)


def aligned(probs: Floats, length: int) -> Floats:
    """With so many ids. Models that share a tokenizer may pad their output with different numbers of rows."""
    return np.pad(probs[:length], (0, max(0, length - len(probs))))


def fallen(before: Floats, after: Floats, count: int) -> list[int]:
    """The ids that lost the most probability, the greatest loss first."""
    loss = before - after
    losers = np.flatnonzero(loss >= NOTICEABLE)
    ids: list[int] = losers[np.argsort(-loss[losers], kind="stable")[:count]].tolist()
    return ids


def divergence_bits(after: Floats, before: Floats) -> float:
    """KL(after ‖ before) = sum of after × log2(after / before). With .5 .5 after .9 .1, it is 0.74 bits."""
    possible = after > 0
    with np.errstate(divide="ignore"):
        return max(0.0, float((after[possible] * np.log2(after[possible] / before[possible])).sum()))
