"""The probability that the model gave each generated token."""

from itertools import accumulate

import numpy as np

from playground.generation.run import Run
from playground.runtime.cache import Cache
from playground.sampling.sampler import softmax
from playground.ui.tabs.generate.scene import cut_to

_KNOWN: Cache[int, float] = Cache(50_000)


def probabilities_of(run: Run) -> list[float]:
    """A scene has only ids, so these are computed, and remembered by a running hash of the path."""
    before = len(run.ids) - len(run.chosen)
    root = hash((run.predictor.identity, run.ids[:before]))
    keys = list(accumulate(run.chosen, lambda key, token_id: hash((key, token_id)), initial=root))[1:]
    known: list[float] = []
    for key in keys:
        if (probability := _KNOWN.get(key)) is None:
            break
        known.append(probability)

    if len(known) == len(keys):
        return known
    if len(known) == len(keys) - 1:  # After a step, the logits that it drew from are still at hand.
        missing = [float(softmax(cut_to(run, len(known)).logits.astype(np.float64))[run.chosen[-1]])]
    else:
        readings = run.predictor.read_all(run.ids, before + len(known))
        missing = np.exp2(-np.concatenate([reading.surprisal for reading in readings])).tolist()
    return known + [_KNOWN.put(key, p) for key, p in zip(keys[len(known) :], missing, strict=True)]
