"""The model's own probability of a word that comes next, however many tokens it takes."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from playground.generation.run import Run, prefetch_logits
from playground.runtime import work
from playground.sampling.sampler import softmax
from playground.tokens.words import spell

Ids = tuple[int, ...]
_AT_ONCE = 32


class Step(NamedTuple):
    """One token of a word, after those before it, at T = 1 and with no cut."""

    probability: float
    rank: int


def ids_of(run: Run, word: str) -> Ids:
    """As it would stand after the run. Only a text's first word gets the space that a tokenizer adds."""
    tokenizer = run.predictor.tokenizer
    return tuple(spell(tokenizer, word) if run.prompt.ids or run.chosen else tokenizer.tokenize(word).ids)


def steps_of(run: Run, paths: Sequence[Ids]) -> list[list[Step]]:
    """For each token of each path. Paths that start alike share those predictions."""
    following: defaultdict[Ids, set[int]] = defaultdict(set)
    for ids in paths:
        for n, token_id in enumerate(ids):
            following[ids[:n]].add(token_id)
    starts, steps = sorted(following, key=len), {}
    for first in range(0, len(starts), _AT_ONCE):
        work.checkpoint()
        runs = {start: run.choose(*start) for start in starts[first : first + _AT_ONCE]}
        prefetch_logits(list(runs.values()))
        for start, before in runs.items():
            z = before.logits
            probs = softmax(z.astype(np.float64))
            for token_id in following[start]:
                own = z[token_id]  # Ties go to the lower id.
                ahead = np.count_nonzero(z[:token_id] >= own) + np.count_nonzero(z[token_id:] > own)
                steps[(*start, token_id)] = Step(float(probs[token_id]), int(ahead) + 1)
    return [[steps[ids[: n + 1]] for n in range(len(ids))] for ids in paths]


def bits_of(steps: Sequence[Step]) -> float:
    """By the chain rule: probabilities multiply, so bits add. A word that no token spells is impossible."""
    if not steps or not all(step.probability for step in steps):
        return math.inf
    return -sum(math.log2(step.probability) for step in steps)
