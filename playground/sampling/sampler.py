"""Reshape logits: repetition penalty, temperature, top-k, top-p, min-p, in that order.

With probabilities .5 .3 .1 .08 .02, top-k 2 and top-p 0.6:

    top-k alone keeps 2             .5 .3
    top-p alone keeps 2             .5 + .3 is the first sum to reach 0.6
    top-p after top-k keeps 1       top-k renormalises to .625 .375, and .625 reaches 0.6
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from playground.problems import Problem, check_number, check_whole
from playground.sampling.distribution import Distribution, Floats
from playground.sampling.ranking import ranking

_ROUNDING = 1e-9
"""In floats .5 + .3 + .1 falls just short of .9, and must count as reaching it."""


@dataclass(frozen=True, kw_only=True)
class Sampler:
    """The settings of a draw. The defaults leave the model's own distribution as it is."""

    temperature: float = 1.0
    top_k: int = 0
    top_p: float = 1.0
    min_p: float = 0.0
    repetition_penalty: float = 1.0
    final_temperature: float | None = None
    """If set, the temperature moves to this in a straight line over `cooling_steps` tokens."""
    cooling_steps: int = 32

    def __post_init__(self) -> None:
        check_number("temperature", self.temperature, 0)
        check_whole("top_k", self.top_k, 0)
        check_number("top_p", self.top_p, 0, 1)
        check_number("min_p", self.min_p, 0, 1)
        check_number("repetition_penalty", self.repetition_penalty, 0.01, 100)
        check_whole("cooling_steps", self.cooling_steps, 1)
        if self.final_temperature is not None:
            check_number("final_temperature", self.final_temperature, 0)

    def temperature_at(self, position: int) -> float:
        """The temperature after `position` generated tokens."""
        if self.final_temperature is None:
            return self.temperature
        done = min(1.0, position / self.cooling_steps)
        return self.temperature * (1 - done) + self.final_temperature * done

    def apply(self, logits: ArrayLike, *, history: Sequence[int] = (), position: int = 0) -> Distribution:
        """`history` is every id so far, the prompt's too; `position` counts the generated ones."""
        z = penalise(_checked(logits), history, self.repetition_penalty)
        order = ranking(z)
        z_ranked = z[order]
        temperature = self.temperature_at(check_whole("position", position, 0))
        ranked = softmax(z_ranked, temperature)
        cumulative = np.cumsum(ranked)

        possible = int(np.count_nonzero(z_ranked > -np.inf))
        top_k_size = min(int(self.top_k) or possible, possible)
        nucleus = nucleus_size(cumulative[:possible], self.top_p)
        after_top_p = nucleus_size(cumulative[:top_k_size], self.top_p)
        survivors = ranked[:after_top_p]
        floor = self.min_p * ranked[0] * (1 - _ROUNDING)
        sets = {}
        if self.top_k:
            sets["top_k"] = top_k_size
        if self.top_p < 1:
            sets["nucleus"] = nucleus
        return Distribution(
            logits=z,
            temperature=temperature,
            order=order,
            ranked=ranked,
            cumulative=cumulative,
            possible=possible,
            top_k_size=top_k_size,
            nucleus_size=nucleus,
            after_top_p=after_top_p,
            final_size=int(np.count_nonzero((survivors >= floor) & (survivors > 0))),
            sets=sets,
        )


def penalise(z: Floats, history: Sequence[int], penalty: float) -> Floats:
    """Divide the positive logits of tokens already seen, and multiply the negative ones."""
    if penalty == 1 or not len(history):
        return z
    seen = np.unique(history)
    for extreme in (seen[0], seen[-1]):
        check_whole("history", extreme, 0, len(z) - 1)
    z = z.copy()
    z[seen] = np.where(z[seen] > 0, z[seen] / penalty, z[seen] * penalty)
    return z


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


def nucleus_size(cumulative: Floats, p: float) -> int:
    """The fewest leading tokens that hold the share `p` of the mass that `cumulative` ends at."""
    if p == 1:
        return len(cumulative)
    return int(np.searchsorted(cumulative, (p - _ROUNDING) * cumulative[-1])) + 1


def _checked(logits: ArrayLike) -> Floats:
    try:
        z = np.array(np.asarray(logits), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise Problem("bad_logits", f"logits must be numbers: {error}") from None
    if z.ndim != 1 or not z.size:
        raise Problem("bad_logits", f"logits must be one row of numbers, not of shape {z.shape}")
    if not np.isfinite(z.max()):
        raise Problem("bad_logits", f"logits need a finite maximum and no NaN, but the maximum is {z.max()}")
    return z
