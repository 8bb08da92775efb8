"""The probability that the model gave each generated token."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from playground.generation.run import Run
from playground.runtime.cache import Cache
from playground.sampling.sampler import softmax
from playground.ui.tabs.generate.scene import cut_to


class _Step(NamedTuple):
    probability: float
    before: "_Step | None"


_STEPS: Cache[int, _Step] = Cache(50_000)
"""By a running hash of the path. Each leads back to the first, so a step needs only two look-ups."""


def probabilities_of(run: Run) -> list[float]:
    """A scene has only ids, so these are computed."""
    before = len(run.ids) - len(run.chosen)
    root = hash((run.predictor.identity, run.ids[:before]))
    keys = list(accumulate(run.chosen, lambda key, token_id: hash((key, token_id)), initial=root))
    known = len(run.chosen)
    while not (step := _STEPS.get(keys[known])) and known:
        known -= 1
    for key, probability in zip(keys[known + 1 :], _computed(run, known), strict=True):
        step = _STEPS.put(key, _Step(probability, step))

    probabilities = []
    while step:
        probabilities.append(step.probability)
        step = step.before
    return probabilities[::-1]


def _computed(run: Run, first: int) -> list[float]:
    """Of the generated tokens from the `first` on."""
    missing = len(run.chosen) - first
    if not missing:
        return []
    if missing == 1:  # After a step, the logits that it drew from are still at hand.
        return [float(softmax(cut_to(run, first).logits.astype(np.float64))[run.chosen[-1]])]
    readings = run.predictor.read_all(run.ids, len(run.ids) - missing)
    return [2.0**-bits for reading in readings for bits in reading.surprisal.tolist()]
