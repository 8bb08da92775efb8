"""Take logits through the stages of `stages.py`: the penalties, then temperature and the cuts.

With probabilities .5 .3 .1 .08 .02, top-k 2 and top-p 0.6:

    top-k alone keeps 2             .5 .3
    top-p alone keeps 2             .5 + .3 is the first sum to reach 0.6
    top-p after top-k keeps 1       top-k renormalises to .625 .375, and .625 reaches 0.6
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from playground.problems import Problem, check_number, check_whole
from playground.sampling import stages
from playground.sampling.distribution import Distribution, Floats
from playground.sampling.ranking import ranking
from playground.sampling.stages import CUTS, ORDERS, PENALTIES, STAGES, History, Order, Ranked, Stage

S = TypeVar("S", bound=Stage)


@dataclass(frozen=True, kw_only=True)
class Sampler:
    """The settings of a draw. The defaults leave the model's own distribution as it is."""

    temperature: float = 1.0
    top_k: int = 0
    top_p: float = 1.0
    min_p: float = 0.0
    repetition_penalty: float = 1.0
    presence_penalty: float = 0.0
    frequency_penalty: float = 0.0
    order: Order = "transformers"
    """llama.cpp applies temperature last, so its cuts see T = 1."""
    final_temperature: float | None = None
    """If set, the temperature moves to this in a straight line over `cooling_steps` tokens."""
    cooling_steps: int = 32

    def __post_init__(self) -> None:
        for name, stage in STAGES.items():
            stage.check(getattr(self, name))
        if self.order not in tuple(ORDERS):
            message = f"order must be one of {tuple(ORDERS)}, not {self.order!r}"
            raise Problem("bad_value", message, name="sampling_order", value=self.order)
        check_whole("cooling_steps", self.cooling_steps, 1)
        if self.final_temperature is not None:
            check_number("final_temperature", self.final_temperature, 0)

    def in_force(self, among: Iterable[S]) -> dict[S, float]:
        """The stages that are switched on, with their values."""
        return {stage: value for stage in among if (value := getattr(self, stage.name)) != stage.off}

    @property
    def cuts_see_temperature(self) -> bool:
        return self.order == "transformers"

    def only_penalties(self) -> "Sampler":
        """All that greedy decoding and beam search take from it."""
        return Sampler(**{stage.name: getattr(self, stage.name) for stage in PENALTIES})

    def temperature_at(self, position: int) -> float:
        """The temperature after `position` generated tokens."""
        if self.final_temperature is None:
            return self.temperature
        done = min(1.0, position / self.cooling_steps)
        return self.temperature * (1 - done) + self.final_temperature * done

    def penalise(self, z: Floats, history: Sequence[int], position: int) -> Floats:
        """`history` is every id so far, and its last `position` were generated."""
        so_far = History(history, history[max(0, len(history) - position) :])
        penalties = self.in_force(PENALTIES)
        z = z.copy() if penalties else z
        for penalty, value in penalties.items():
            penalty.rewrite(z, so_far, value)
        return z

    def apply(self, logits: ArrayLike, *, history: Sequence[int] = (), position: int = 0) -> Distribution:
        """`history` is every id so far, the prompt's too; `position` counts the generated ones."""
        position = check_whole("position", position, 0)
        z = _checked_maximum(self.penalise(_checked(logits), history, position))
        order = ranking(z)
        z_ranked = z[order]
        possible = int(np.count_nonzero(z_ranked > -np.inf))
        temperature = self.temperature_at(position)
        ranked = Ranked.of(softmax(z_ranked, temperature))
        before_cuts = (ranked if self.cuts_see_temperature else Ranked.of(softmax(z_ranked))).first(possible)

        size, left = possible, {}
        for cut, value in self.in_force(CUTS).items():
            size = left[cut.name] = cut.keeps(before_cuts.first(size), value)
        if (with_a_chance := int(np.count_nonzero(ranked.probs[:size]))) < size:
            left["temperature"] = with_a_chance

        sets = {}
        if self.top_k:
            sets["top_k"] = stages.top_k(before_cuts, self.top_k)
        if self.top_p < 1:
            sets["nucleus"] = stages.top_p(before_cuts, self.top_p)
        return Distribution(
            z, temperature, order, ranked.probs, ranked.cumulative, before_cuts.probs, left, sets
        )


def softmax(z: Floats, temperature: float = 1.0) -> Floats:
    """exp(z / T), scaled to add up to 1. At T = 0 the first of the highest logits gets it all."""
    if temperature == 0:
        return np.eye(1, len(z), int(z.argmax()))[0]  # type: ignore[no-any-return]
    with np.errstate(over="ignore"):
        weights: Floats = z - z.max()
        weights /= temperature
    np.exp(weights, out=weights)
    weights /= weights.sum()
    return weights


def _checked(logits: ArrayLike) -> Floats:
    try:
        z = np.array(np.asarray(logits), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise Problem("bad_logits", f"logits must be numbers: {error}") from None
    if z.ndim != 1 or not z.size:
        raise Problem("bad_logits", f"logits must be one row of numbers, not of shape {z.shape}")
    return z


def _checked_maximum(z: Floats) -> Floats:
    if not np.isfinite(z.max()):
        raise Problem("bad_logits", f"logits need a finite maximum and no NaN, but the maximum is {z.max()}")
    return z
