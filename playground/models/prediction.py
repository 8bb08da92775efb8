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
            z = np.subtract(row, row.max(), dtype=np.promote_types(row.dtype, np.float32))
            weights = np.exp(z)  # The probabilities are weights / total, so -log p is log(total) - z.
            total = float(weights.sum())
            mean_z = (weights * np.maximum(z, -1e30)).sum() / total  # Finite, or 0 × -inf would be NaN.
            nats[:, n] = math.log(total) - float(z[token_id]), math.log(total) - mean_z
        return cls(*nats / math.log(2))
