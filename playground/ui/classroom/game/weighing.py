"""The model's own probability of each guess, however many tokens it takes, and its own guesses."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from playground.generation.run import Run, prefetch_logits
from playground.runtime import work
from playground.sampling.sampler import softmax
from playground.tokens.words import spell
from playground.ui.classroom.game.wording import Piece, cut, spellings
from playground.ui.framework.memo import remembered

Ids = tuple[int, ...]
_AT_ONCE = 32
_LONGEST_WORD = 9
"""Tokens. Three Japanese characters may take so many bytes."""


class Weighed(NamedTuple):
    spelling: str
    """With the space before it, if it has one."""
    tokens: int
    bits: float

    @property
    def probability(self) -> float:
        return 2**-self.bits


def weigh(run: Run, guesses: Sequence[str]) -> list[Weighed]:
    """Each guess in the spelling that the model finds likeliest after the run, at T = 1 and with no cut."""
    forms = [{form: _ids_of(run, form) for form in spellings(run.text, guess)} for guess in guesses]
    bits = iter(_bits_of(run, [ids for spelled in forms for ids in spelled.values()]))
    weighed = [[Weighed(form, len(ids), next(bits)) for form, ids in spelled.items()] for spelled in forms]
    return [min(candidates, key=lambda one: one.bits) for candidates in weighed]


@remembered(lambda bits: 32 * len(bits))
def _bits_of(run: Run, paths: Sequence[Ids]) -> list[float]:
    """By the chain rule: probabilities multiply, so bits add. Only figures are remembered, never a guess."""
    bits = _bits_of_last_tokens(run, paths)
    return [sum(bits[ids[: n + 1]] for n in range(len(ids))) if ids else math.inf for ids in paths]


def likely_words(run: Run, count: int) -> list[str]:
    """The word that each of the likeliest tokens begins, finished greedily. Punctuation begins none."""

    def pieces(path: Run) -> list[Piece]:
        return cut(path.text[len(run.text) :].lstrip(" "))

    def is_unfinished(path: Run) -> bool:
        first, *rest = pieces(path)
        return not (path.ended or first.given or rest[1:] or (rest and rest[0].given))

    paths = [run.choose(token_id) for token_id in run.distribution().order[:count].tolist()]
    for _ in range(_LONGEST_WORD):
        prefetch_logits([path for path in paths if is_unfinished(path)])
        paths = [path.choose(int(path.logits.argmax())) if is_unfinished(path) else path for path in paths]
    return [first.word for first, *_ in map(pieces, paths) if first.word and not first.given]


def _ids_of(run: Run, form: str) -> Ids:
    tokenizer = run.predictor.tokenizer
    return tuple(spell(tokenizer, form) if run.prompt.ids else tokenizer.tokenize(form).ids)


def _bits_of_last_tokens(run: Run, paths: Iterable[Ids]) -> dict[Ids, float]:
    """For every start of every path. Paths that start alike share those predictions."""
    following: defaultdict[Ids, set[int]] = defaultdict(set)
    for ids in paths:
        for n, token_id in enumerate(ids):
            following[ids[:n]].add(token_id)
    starts, bits = sorted(following, key=len), {}
    for first in range(0, len(starts), _AT_ONCE):
        work.checkpoint()
        runs = [run.choose(*start) for start in starts[first : first + _AT_ONCE]]
        prefetch_logits(runs)
        for before in runs:
            probs = softmax(before.logits.astype(np.float64))
            for token_id in following[before.chosen]:
                p = probs[token_id]
                bits[(*before.chosen, token_id)] = -math.log2(p) if p else math.inf
    return bits
