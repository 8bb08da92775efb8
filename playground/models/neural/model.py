"""A small neural language model, after Bengio and others (2003).

    the last few tokens -> their embeddings, side by side -> one hidden layer -> one vector
    logit of a token = that vector . the token's embedding + its bias

Tokens that are used alike get similar embeddings, so what is learned after one carries over to the others.
That is what counting cannot do.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, Self, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

from playground.models.fixed_window import PADDING, FixedWindowModel, TrainingData
from playground.models.predictor import TokenScores
from playground.runtime.engine import ENGINE
from playground.sampling.distribution import Ids

EMBEDDING_SIZE = 64
UNKNOWN_ROW = 0
T = TypeVar("T")


def on_one_core(function: Callable[[], T]) -> T:
    """Take a turn of the engine. The tensors are so small that on a busy machine, threads that wait for
    each other are many times slower than one. Nor do the results then depend on the number of cores.
    """

    def alone() -> T:
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            return function()
        finally:
            torch.set_num_threads(threads)

    return ENGINE.call(alone)


class Rows:
    """Which row of the weights each id uses.

    Tokens that the text lacks all share row 0 and its probability, so a vocabulary of 250,000 costs no
    more than the few thousand tokens that occur.
    """

    def __init__(self, training_data: TrainingData) -> None:
        seen = np.unique(training_data.stream)
        self.count = len(seen) + 1
        self.of_id = np.full(len(training_data.exists), UNKNOWN_ROW)
        self.of_id[seen] = np.arange(1, self.count)
        self.sharing = np.ones(self.count)
        """By row, how many tokens use it."""
        self.sharing[UNKNOWN_ROW] = training_data.vocab_size - len(seen)

    def __call__(self, ids: Ids) -> torch.Tensor:
        """PADDING becomes row 0 too: in a context, both say that nothing is known of that place."""
        return torch.from_numpy(np.where(ids == PADDING, UNKNOWN_ROW, self.of_id[ids]))


class Weights(NamedTuple):
    embedding: torch.Tensor  # (rows, EMBEDDING_SIZE)
    hidden: torch.Tensor  # (window * EMBEDDING_SIZE, width)
    hidden_bias: torch.Tensor  # (width,)
    output: torch.Tensor  # (width, EMBEDDING_SIZE)
    bias: torch.Tensor  # (rows,)

    @classmethod
    def random(cls, rows: Rows, window: int, width: int, generator: torch.Generator) -> Self:
        """Made here, since torch's own layers would draw on the global generator."""

        def normal(height: int, columns: int, deviation: float) -> torch.Tensor:
            return torch.randn(height, columns, generator=generator) * deviation

        bias = torch.zeros(rows.count)
        bias[UNKNOWN_ROW] = 0 if rows.sharing[UNKNOWN_ROW] else -1e4
        return cls(
            normal(rows.count, EMBEDDING_SIZE, 0.3),
            normal(window * EMBEDDING_SIZE, width, (window * EMBEDDING_SIZE) ** -0.5),
            torch.zeros(width),
            normal(width, EMBEDDING_SIZE, width**-0.5),
            bias,
        )

    def logits(self, contexts: torch.Tensor, keep: torch.Tensor | float = 1.0) -> torch.Tensor:
        """Shape (batch, window) to (batch, rows). In training, `keep` is the dropout mask."""
        inputs = torch.nn.functional.embedding(contexts, self.embedding).flatten(1) * keep
        hidden = torch.addmm(self.hidden_bias, inputs, self.hidden).relu()
        return torch.addmm(self.bias, hidden @ self.output, self.embedding.T)


class Neural(FixedWindowModel):
    def __init__(self, name: str, training_data: TrainingData, rows: Rows, weights: Weights) -> None:
        """It keeps a copy of `weights`, so training may go on."""
        super().__init__(name, training_data, len(weights.hidden) // EMBEDDING_SIZE)
        self._rows, self._weights = rows, Weights(*(tensor.detach().clone() for tensor in weights))
        self._log_sharing = np.log(np.maximum(rows.sharing, 1))
        self.block = max(16, 2**21 // rows.count)
        self.parameters = sum(tensor.numel() for tensor in weights)
        self.nbytes = 4 * self.parameters + training_data.stream.nbytes + rows.of_id.nbytes

    def logits_after(self, contexts: Ids) -> NDArray[np.floating]:
        by_row = on_one_core(lambda: self._weights.logits(self._rows(contexts)).numpy()) - self._log_sharing
        return np.where(self.training_data.exists, by_row[:, self._rows.of_id], -np.inf)

    def score_rows(self, contexts: Ids, actual: Ids) -> TokenScores:
        def read() -> TokenScores:
            log_p, rows = self._weights.logits(self._rows(contexts)).log_softmax(1), self._rows(actual)
            p = log_p.exp()
            log_p[:, UNKNOWN_ROW] -= self._log_sharing[UNKNOWN_ROW]
            nats = log_p.gather(1, rows[:, None])[:, 0], p.mul_(log_p).sum(1)
            return TokenScores(*(values.double().numpy() / -math.log(2) for values in nats))

        return on_one_core(read)

    def embeddings(self) -> NDArray[np.float32]:
        """All zeros for a token that the text lacks: it has no embedding of its own."""
        table: NDArray[np.float32] = self._weights.embedding.numpy()[self._rows.of_id]
        table[self._rows.of_id == UNKNOWN_ROW] = 0
        return table
