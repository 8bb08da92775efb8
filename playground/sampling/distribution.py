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
    """By id, after the penalties."""
    temperature: float
    order: Ids
    """Ids from most to least probable."""
    ranked: Floats
    """Probabilities after temperature, in `order`."""
    cumulative: Floats
    before_cuts: Floats
    """What the cuts see: `ranked`, or in llama.cpp's order the same at T = 1. Masked tokens are left out."""
    left: dict[str, int]
    """How many tokens each cut leaves, in turn. Last is "temperature", if it gives some no chance."""
    sets: dict[str, int]
    """The sizes of "top_k" and "nucleus", each alone, and only if it is switched on."""

    @property
    def possible(self) -> int:
        """How many tokens have a finite logit."""
        return len(self.before_cuts)

    @property
    def top_k_size(self) -> int:
        """Top-k alone, on the whole vocabulary."""
        return self.sets.get("top_k", self.possible)

    @property
    def nucleus_size(self) -> int:
        """Top-p alone, on the whole vocabulary."""
        return self.sets.get("nucleus", self.possible)

    @property
    def final_size(self) -> int:
        """How many tokens can be drawn."""
        return min(self.left.values(), default=self.possible)

    def cut_by(self, rank: int) -> str | None:
        """The stage that removes the token of this rank, from 1. None if it can be drawn."""
        if rank > 1 and not self.temperature:
            return "temperature"
        return next((name for name, size in self.left.items() if rank > size), None)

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
