"""What a model answers: a prediction of the next token, and the scores of tokens that did follow."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from playground.sampling.distribution import Floats

Context = tuple[int, ...]
Logits = NDArray[np.floating]


class Prediction(NamedTuple):
    """For one position. For several, each array has a row a position."""

    logits: Logits
    """By id. Ids with no token are at -inf."""
    hidden: NDArray[np.floating] = np.empty(0)
    """The final hidden state, which the output matrix turns into `logits`. Empty if the model has none."""


class TokenScores(NamedTuple):
    """For some consecutive tokens of a text, in bits."""

    surprisal: Floats
    entropy: Floats
    """Of the distribution that each was predicted from."""

    @classmethod
    def of(cls, logits: Logits, actual: Sequence[int]) -> Self:
        """How each row of `logits` predicts its token in `actual`."""
        nats = np.empty((2, len(logits)))
        for n, (row, token_id) in enumerate(zip(logits, actual, strict=True)):
            log_p = row.astype(np.float64) - row.max()
            log_p -= np.log(np.exp(log_p).sum())
            possible = log_p[np.isfinite(log_p)]
            nats[:, n] = -log_p[token_id], -(np.exp(possible) * possible).sum()
        return cls(*nats / math.log(2))
