"""What every kind of model has: a window, a logit cache, a scorer, and caches that are emptied when idle.

A kind implements `predict`, which only computes. The rest of the package calls `next_logits`, which caches.
"""

import math
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from playground.models.chat_template import ChatTemplate
from playground.models.logit_cache import LogitCache
from playground.models.prediction import Context, Logits, Prediction, TokenScores
from playground.problems import Problem
from playground.runtime import work
from playground.runtime.cache import MB, lazy
from playground.runtime.usage import Usage
from playground.tokens.tokenizer import Tokenizer

__all__ = ["Context", "ExecutionPath", "Logits", "Prediction", "Predictor", "TokenScores"]

_SHARED_CACHE = LogitCache(32 * MB)
"""For the models that `load_model` did not make, such as those that visitors train. There may be hundreds."""
_CONTEXTS_A_BLOCK = 16
_QUICK_SECONDS = 0.06


class ExecutionPath(NamedTuple):
    """How a transformer is run. docs/engine.md describes each value."""

    network: str
    """One of lean, pooled, cached, uncached and llama.cpp."""
    weights: str
    """One of half-width, oneDNN float32 and float32: the form that most of the matrices are held in.

    For a GGUF file, its type, such as Q4_K_M.
    """
    device: str

    def __str__(self) -> str:
        return f"{self.network} path, {self.weights} weights, on {self.device}"


class Predictor(ABC):
    """Any thread may call these methods. A subclass need not call `__init__`."""

    name: str
    tokenizer: Tokenizer
    window: int
    """The most tokens that a context may have. `load_model` lowers it to its own `window`."""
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
    quantisation = ""
    """Such as Q4_K_M, if the weights are rounded, so that the figures are not the original model's."""
    recommended: Mapping[str, float] = MappingProxyType({})
    """The sampling settings that its makers give, by the names of `Sampler`'s fields."""
    _logit_cache = _SHARED_CACHE
    _was_quick = False

    def __init_subclass__(cls) -> None:
        """A `window` that is a property would hide the one that `set_limits` stores."""
        super().__init_subclass__()
        if isinstance(own := getattr(cls, "window", None), property):
            capped = own.getter(lambda self: min(own.__get__(self), vars(self).get("window", math.inf)))
            cls.window = capped  # type: ignore[assignment]

    # What a kind implements. Only `predict` is required.

    @abstractmethod
    def predict(self, contexts: Sequence[Context]) -> list[Logits]:
        """The next token's logits after each context, by id. Ids with no token are at -inf.

        The same context must always give the same logits, since they are cached.
        """

    def predict_with_states(self, contexts: Sequence[Context]) -> list[Prediction]:
        """`predict`, in new arrays, with the final hidden states if the model has them."""
        return [Prediction(np.array(logits)) for logits in self.predict(contexts)]

    def read_predictions(self, ids: Context, first: int) -> Iterator[Prediction]:
        """The prediction for each of `ids[first:]` from all before it, a block of rows at a time.

        `first` is at least 1, and `ids[:-1]` fits the window.
        """
        for start in range(first, len(ids), _CONTEXTS_A_BLOCK):
            ends = range(start, min(start + _CONTEXTS_A_BLOCK, len(ids)))
            logits, hidden = zip(*self.next_predictions([ids[:end] for end in ends]), strict=True)
            yield Prediction(np.stack(logits), np.stack(hidden))

    def read(self, ids: Context, first: int) -> Iterator[TokenScores]:
        """The scores that `read_predictions` gives. A kind may have a quicker way to them."""
        for logits, _ in self.read_predictions(ids, first):
            yield TokenScores.of(logits, ids[first : first + len(logits)])
            first += len(logits)

    def read_each(self, windows: Iterable[tuple[Context, int]]) -> Iterator[TokenScores]:
        """`read(ids, first)` for each in turn. A model may take several at once."""
        for ids, first in windows:
            yield from self.read(ids, first)

    def remark(self, context: Context) -> str:
        """A code for what is unusual about the prediction after `context`, if anything is."""
        return ""

    def embeddings(self) -> NDArray[np.float32] | None:
        """The input embedding table, by id, if the model has one."""
        return None

    @property
    def cached_bytes(self) -> int:
        """The memory that the kind's own caches take now, such as keys and values."""
        return 0

    def clear_caches(self) -> None:  # noqa: B027 - most kinds have none
        """Give that memory back. No answer changes. A host calls it only while the model is not in use."""

    def by_layer(self, context: Context) -> Logits:
        """The logit lens: the last position's logits after each layer, as (layers, vocabulary)."""
        raise Problem(
            "no_layers", f"{self.name} is no transformer, so it has no layers to show", name=self.name
        )

    def attention(self, context: Context) -> NDArray[np.floating]:
        """What the last position attends to, as (layers, heads, tokens of the context)."""
        raise Problem("no_attention", f"{self.name} has no attention", name=self.name)

    # What every kind is given.

    def next_logits(self, contexts: Sequence[Context]) -> list[Logits]:
        """`predict`, cached and read-only."""
        return [prediction.logits for prediction in self.next_predictions(contexts)]

    def next_predictions(self, contexts: Sequence[Context]) -> list[Prediction]:
        """`predict_with_states`, cached and read-only."""
        # Equal requests wait for the first and then find its answer, unless they are more urgent than it.
        with self.in_use(), self._model_usage.lock_for((work.current().urgency, tuple(contexts))):
            cached = {context: self._logit_cache.get(self.identity, context) for context in contexts}
            found = {context: each for context, each in cached.items() if each is not None}
            if missing := [context for context in cached if context not in found]:
                start = time.monotonic()
                for context, each in zip(missing, self.predict_with_states(missing), strict=True):
                    each.logits.flags.writeable = each.hidden.flags.writeable = False
                    found[context] = each
                vars(self)["_was_quick"] = time.monotonic() < start + _QUICK_SECONDS
            self._logit_cache.keep(self.identity, found)
        return [found[context] for context in contexts]

    def answers_soon(self, context: Context) -> bool:
        """Whether the logits are cached, or else the model's last answer was quick."""
        return self._was_quick or self._logit_cache.get(self.identity, context) is not None

    def set_limits(self, *, window: int, logit_bytes: int) -> None:
        """Cap the window, and give the model a logit cache of its own."""
        # Through `vars`, since a kind may be a frozen dataclass.
        vars(self).update(window=min(self.window, window), _logit_cache=LogitCache(logit_bytes))

    @property
    def total_bytes(self) -> int:
        """The memory that the model takes now, with all of its caches."""
        logits = 0 if self._logit_cache is _SHARED_CACHE else self._logit_cache.nbytes
        return self.nbytes + self.cached_bytes + logits

    def in_use(self) -> AbstractContextManager[None]:
        """Inside this, `release_caches` does nothing."""
        return self._model_usage.call()

    def release_caches(self, idle_seconds: float = 0) -> bool:
        """Empty all of the model's caches, unless it has been in use within `idle_seconds`."""

        def release() -> None:
            self.clear_caches()
            if self._logit_cache is not _SHARED_CACHE:
                vars(self)["_logit_cache"] = LogitCache(self._logit_cache.budget)

        return self._model_usage.if_idle(idle_seconds, release)

    @lazy
    def _model_usage(self) -> Usage:
        return Usage()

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
        blocks = iter(self.read_each(self._windows(ids, first, window)))
        while True:
            with self.in_use():  # For each block, since a stopped score may never ask for the next.
                scores = next(blocks, None)
            if scores is None:
                return
            yield scores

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
