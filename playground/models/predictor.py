"""All that generation and scoring need from a model, whatever its kind."""

import math
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from playground.models.chat_template import ChatTemplate
from playground.problems import Problem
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


class ExecutionPath(NamedTuple):
    """How a transformer is run. docs/engine.md describes each value."""

    network: str
    """One of lean, pooled, cached and uncached."""
    weights: str
    """One of half-width, oneDNN float32 and float32: the form that most of the matrices are held in."""
    device: str

    def __str__(self) -> str:
        return f"{self.network} path, {self.weights} weights, on {self.device}"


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
    cache_tokens: int | None = None
    """How many tokens its key-value cache holds, if it has one."""
    path: ExecutionPath | None = None
    revision = ""
    """Two loads of one name that have the same revision give the same figures."""
    chat_template: ChatTemplate | None = None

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

    @property
    def cached_bytes(self) -> int:
        """The memory that the model's caches take now."""
        return 0

    def clear_caches(self) -> None:  # noqa: B027 - most kinds have none
        """Give that memory back. No answer changes."""

    def by_layer(self, context: Context) -> Logits:
        """The logit lens: the last position's logits after each layer, as (layers, vocabulary)."""
        raise Problem(
            "no_layers", f"{self.name} is no transformer, so it has no layers to show", name=self.name
        )

    def attention(self, context: Context) -> NDArray[np.floating]:
        """What the last position attends to, as (layers, heads, tokens of the context)."""
        raise Problem("no_attention", f"{self.name} has no attention", name=self.name)

    @property
    def has_layers(self) -> bool:
        """Whether this kind of model has a `by_layer` of its own. An unusual network may still refuse."""
        return type(self).by_layer is not Predictor.by_layer

    @lazy
    def identity(self) -> str:
        """What caches are keyed by. Two models may share a name."""
        return uuid.uuid4().hex

    @property
    def start_ids(self) -> Context:
        """The start token: what the tokenizer puts before a text, or else the model's BOS or EOS."""
        return self.tokenizer.prefix_ids or (self.empty_id,)

    def prefix(self, *, start_token: bool) -> Context:
        """The ids before a text: the tokenizer's own or, if it adds none, the start token when asked for."""
        return self.tokenizer.prefix_ids or (self.start_ids if start_token else ())

    def outside(self, ids: Context, window: int | None = None) -> range:
        """The positions in `ids` that the model's window, or a shrunken `window`, has no room for."""
        return self._outside(ids, len(ids), window)

    def context(self, ids: Context, window: int | None = None) -> Context:
        """What the model is given to predict the token after `ids`."""
        outside = self.outside(ids, window)
        return ids[: outside.start] + ids[outside.stop :] or (self.empty_id,)

    def read_all(self, ids: Context, first: int, window: int | None = None) -> Iterator[TokenScores]:
        """Like `read`, for any length: each token gets the context that a run would give it."""
        return self.read_each(self._windows(ids, first, window))

    def read_each(self, windows: Iterable[tuple[Context, int]]) -> Iterator[TokenScores]:
        """`read(ids, first)` for each in turn. A model may take several at once."""
        for ids, first in windows:
            yield from self.read(ids, first)

    def _outside(self, ids: Context, length: int, window: int | None) -> range:
        """Of `ids[:length]`. The oldest quarter leaves at once, so the steps in between stay cached."""
        head, room = self._head_and_room(ids, window)
        quarter = max(1, min(room, (window or self.window) // 4))
        excess = max(0, length - head - room)
        return range(head, head + math.ceil(excess / quarter) * quarter)

    def _head_and_room(self, ids: Context, window: int | None) -> tuple[int, int]:
        """The length of the start token that `ids` begin with, and how many tokens fit after it.

        It never leaves. It takes a place in the model's own window, but a shrunken one does not count it.
        """
        head = len(self.start_ids) if ids[: len(self.start_ids)] == self.start_ids else 0
        return head, min(window or self.window, self.window - head)

    def _windows(self, ids: Context, first: int, window: int | None) -> Iterator[tuple[Context, int]]:
        head, room = self._head_and_room(ids, window)
        while first < len(ids):
            outside = self._outside(ids, first, window)
            end = min(len(ids), outside.stop + room + 1)
            yield ids[:head] + ids[outside.stop : end], first - len(outside)
            first = end
