"""A next-token distribution, with every stage that a sampler took it through."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from playground.problems import check_whole
from playground.runtime.cache import lazy
from playground.sampling.draw import check_seed

Floats = NDArray[np.float64]
Ids = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Distribution:
    """Every cut keeps the first few tokens of one ranking, so a set of tokens is just its size."""

    logits: Floats
    """By id, after the repetition penalty."""
    temperature: float
    order: Ids
    """Ids from most to least probable."""
    ranked: Floats
    """Probabilities after temperature, in `order`."""
    cumulative: Floats
    possible: int
    """How many tokens have a finite logit."""
    top_k_size: int
    """Top-k alone, on the whole vocabulary."""
    nucleus_size: int
    """Top-p alone, on the whole vocabulary."""
    after_top_p: int
    """Top-p on what top-k left."""
    final_size: int
    """Min-p on what those left: the tokens that can be drawn."""
    sets: dict[str, int]
    """The sizes of "top_k" and "nucleus", each only if it is switched on."""

    @lazy
    def probs(self) -> Floats:
        """By id, after temperature."""
        return self._by_id(self.ranked)

    @lazy
    def chances(self) -> Floats:
        """The chance of being drawn of the `final_size` survivors, in `order`."""
        chances: Floats = self.ranked[: self.final_size] / self.mass(self.final_size)
        return chances

    @lazy
    def final(self) -> Floats:
        """By id, the chance of being drawn."""
        return self._by_id(self.chances)

    @lazy
    def entropy_bits(self) -> float:
        """After temperature."""
        return entropy_bits(self.ranked)

    def mass(self, size: int) -> float:
        """The probability held by the `size` most probable tokens."""
        return float(self.cumulative[size - 1]) if size else 0.0

    def rank(self, token_id: int) -> int:
        """1 for the most probable token."""
        return int(np.flatnonzero(self.order == token_id)[0]) + 1

    def landing(self, numbers: float | Floats) -> Ids:
        """Where in `order` each number in [0, 1) lands, on the chances laid end to end."""
        edges = self.cumulative[: self.final_size - 1]
        return np.asarray(np.searchsorted(edges, numbers * self.mass(self.final_size), side="right"))

    def draw(self, number: float) -> int:
        """The id that a random number in [0, 1) picks."""
        return int(self.order[self.landing(number)])

    def draws(self, count: int, seed: int) -> Ids:
        """The ids of `count` independent draws. A larger count begins with the same draws."""
        numbers = np.random.default_rng(check_seed(seed)).random(check_whole("count", count, 0))
        return self.order[self.landing(numbers)]

    def _by_id(self, values: Floats) -> Floats:
        result = np.zeros(len(self.order))
        result[self.order[: len(values)]] = values
        return result


def entropy_bits(ranked: Floats) -> float:
    """H = -sum p log2 p, of probabilities in falling order."""
    p = ranked[: np.count_nonzero(ranked)]
    return abs(float((p * np.log2(p)).sum()))
