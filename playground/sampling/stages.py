"""The stages of a sampler, each a small function, and the lists that put them in order.

A penalty rewrites logits by id and in place, so it may reorder tokens, or mask them with -inf.
A cut says how many it keeps of the tokens that the cut before it left.

To add a stage, write its function, list it here, and give `Sampler` a field of the same name.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from playground.problems import check_number, check_whole
from playground.sampling.distribution import Floats, Ids

_ROUNDING = 1e-9
"""In floats .5 + .3 + .1 falls just short of .9, and must count as reaching it."""


class History(NamedTuple):
    ids: Sequence[int]
    """Every id so far, the prompt's too."""
    generated: Sequence[int]


class Ranked(NamedTuple):
    """Probabilities in falling order. After a cut they no longer add up to 1."""

    probs: Floats
    cumulative: Floats

    @classmethod
    def of(cls, probs: Floats) -> "Ranked":
        return cls(probs, np.cumsum(probs))

    def first(self, size: int) -> "Ranked":
        return Ranked(self.probs[:size], self.cumulative[:size])


def repetition_penalty(z: Floats, history: History, penalty: float) -> None:
    """Divide the positive logits of tokens already seen, and multiply the negative ones."""
    seen, _ = _counted(history.ids, len(z))
    z[seen] = np.where(z[seen] > 0, z[seen] / penalty, z[seen] * penalty)


def presence_penalty(z: Floats, history: History, penalty: float) -> None:
    """Subtract it once from the logit of every token that has been generated."""
    generated, _ = _counted(history.generated, len(z))
    z[generated] -= penalty


def frequency_penalty(z: Floats, history: History, penalty: float) -> None:
    """Subtract it from a token's logit for each time that it has been generated."""
    generated, times = _counted(history.generated, len(z))
    z[generated] -= penalty * times


def top_k(left: Ranked, k: float) -> int:
    """The k most probable."""
    return min(int(k), len(left.probs))


def top_p(left: Ranked, p: float) -> int:
    """The nucleus: the fewest that hold the share `p` of what is left."""
    if p == 1:
        return len(left.probs)
    return int(np.searchsorted(left.cumulative, (p - _ROUNDING) * left.cumulative[-1])) + 1


def min_p(left: Ranked, share: float) -> int:
    """Those with at least this share of the top token's probability."""
    return int(np.count_nonzero(left.probs >= share * left.probs[0] * (1 - _ROUNDING)))


@dataclass(frozen=True, kw_only=True)
class Stage:
    name: str
    """Of its field in `Sampler`, in a scene, and in the page's texts."""
    off: float
    """The value at which it changes nothing."""
    allowed: tuple[float, float]
    usual: tuple[float, float]
    """The range of its slider."""
    is_whole: bool = False

    def check(self, value: object) -> None:
        if self.is_whole:
            check_whole(self.name, value, int(self.allowed[0]), self.allowed[1])
        else:
            check_number(self.name, value, *self.allowed)


@dataclass(frozen=True)
class Penalty(Stage):
    rewrite: Callable[[Floats, History, float], None]


@dataclass(frozen=True)
class Cut(Stage):
    keeps: Callable[[Ranked, float], int]


PENALTIES = (
    Penalty(repetition_penalty, name="repetition_penalty", off=1, allowed=(0.01, 100), usual=(1, 2)),
    Penalty(presence_penalty, name="presence_penalty", off=0, allowed=(-2, 2), usual=(0, 2)),
    Penalty(frequency_penalty, name="frequency_penalty", off=0, allowed=(-2, 2), usual=(0, 2)),
)
TEMPERATURE = Stage(name="temperature", off=1, allowed=(0, math.inf), usual=(0, 2))
CUTS = (
    Cut(top_k, name="top_k", off=0, allowed=(0, math.inf), usual=(0, 50), is_whole=True),
    Cut(top_p, name="top_p", off=1, allowed=(0, 1), usual=(0, 1)),
    Cut(min_p, name="min_p", off=0, allowed=(0, 1), usual=(0, 1)),
)

Order = Literal["transformers", "llama.cpp"]
ORDERS: dict[Order, tuple[Stage, ...]] = {
    "transformers": (*PENALTIES, TEMPERATURE, *CUTS),
    "llama.cpp": (*PENALTIES, *CUTS, TEMPERATURE),
}
STAGES = {stage.name: stage for stage in ORDERS["transformers"]}


def _counted(ids: Sequence[int], size: int) -> tuple[Ids, Ids]:
    """Each of `ids` once, and how often it occurs."""
    seen, times = np.unique(ids, return_counts=True)
    for extreme in (*seen[:1], *seen[-1:]):
        check_whole("history", extreme, 0, size - 1)
    return seen.astype(np.int64), times
