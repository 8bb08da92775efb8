"""All that generation and scoring need from a model, whatever its kind."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from playground.runtime.cache import lazy
from playground.sampling.distribution import Floats
from playground.tokens.tokenizer import Tokenizer

Context = tuple[int, ...]
Logits = NDArray[np.floating]


class TokenScores(NamedTuple):
    """For some consecutive tokens of a text, in bits."""

    surprisal: Floats
    entropy: Floats
    """Of the distribution that each was predicted from."""


class Predictor(ABC):
    """Any thread may call these methods."""

    name: str
    tokenizer: Tokenizer
    window: int
    """The most tokens that a context may have."""
    empty_id: int
    """The context of a text that has no tokens yet."""
    end_ids: frozenset[int] = frozenset()
    nbytes: int
    """The memory that the model's weights or counts take."""

    @abstractmethod
    def predict(self, contexts: Sequence[Context]) -> list[Logits]:
        """The next token's logits after each context, by id, read-only. Ids with no token are at -inf."""

    @abstractmethod
    def read(self, ids: Context, first: int) -> Iterator[TokenScores]:
        """How each of `ids[first:]` is predicted by all before it, a block at a time.

        `first` is at least 1, and `ids[:-1]` fits the window.
        """

    def knows(self, context: Context) -> bool:
        """Whether `predict` would answer without a wait."""
        return True

    def remark(self, context: Context) -> str:
        """A code for what is unusual about the prediction after `context`, if anything is."""
        return ""

    def embeddings(self) -> NDArray[np.float32] | None:
        """The input embedding table, by id, if the model has one."""
        return None

    @lazy
    def identity(self) -> str:
        """What caches are keyed by. Two models may share a name."""
        return uuid.uuid4().hex

    def window_start(self, length: int, window: int | None = None) -> int:
        """How many of `length` tokens lie before the window, or before a smaller `window`.

        The oldest quarter leaves at once, so the steps in between share one cached start.
        """
        window = window or self.window
        quarter = max(1, window // 4)
        return max(0, -(-(length - window) // quarter) * quarter)

    def context(self, ids: Context) -> Context:
        """What the model is given to predict the token after `ids`."""
        return ids[self.window_start(len(ids)) :] or (self.empty_id,)

    def read_all(self, ids: Context, first: int, window: int | None = None) -> Iterator[TokenScores]:
        """Like `read`, for any length and from 0 on: each token gets the context that a run would give it."""
        return self.read_each(self._windows(ids, first, window or self.window))

    def read_each(self, windows: Iterable[tuple[Context, int]]) -> Iterator[TokenScores]:
        """`read(ids, first)` for each in turn. A model may take several at once."""
        for ids, first in windows:
            yield from self.read(ids, first)

    def _windows(self, ids: Context, first: int, window: int) -> Iterator[tuple[Context, int]]:
        if first == 0 and ids:
            yield (self.empty_id, ids[0]), 1
            first = 1
        while first < len(ids):
            start = self.window_start(first, window)
            end = min(len(ids), start + window + 1)
            yield ids[start:end], first - start
            first = end
