"""Run one context at a time through transformers' network, for architectures that the pool cannot serve.

Those have local attention, attention with biases or sinks, or recurrent layers. After each pass the cache
is kept under the ids that it has read, and a later context starts from a copy of the one that saves most.
"""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import DynamicCache
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer

from playground.models.passes import Query, chunk_size, most_logit_rows
from playground.models.prediction import Context
from playground.models.transformer.attention import Interrupted
from playground.models.transformer.network import last_attention, logit_lens, logits_and_states
from playground.problems import Problem
from playground.runtime.engine import ENGINE

_ALWAYS_KEPT = 2
"""Whatever the budget: a context and its next step."""


class UncachedPasses:
    """Reads each context from its start. For a network whose cache is missing, wrong or not standard."""

    capacity: int | None = None

    def __init__(self, network: Any) -> None:
        self.network = network
        stacks = (module for module in network.modules() if isinstance(module, torch.nn.ModuleList))
        self._layers = max(stacks, key=lambda stack: len(list(stack.modules())), default=())

    @property
    def cached_bytes(self) -> int:
        return 0

    def clear(self) -> None:
        pass

    @torch.inference_mode()
    def advance(self, tasks: Sequence[Query], *, shared: bool, interrupted: Callable[[], bool]) -> None:
        def check(layer: object, inputs: object) -> None:
            if interrupted():
                raise Interrupted

        with suppress(Interrupted), ExitStack() as hooks:
            for layer in self._layers:
                hooks.enter_context(layer.register_forward_pre_hook(check))
            self._advance(tasks, shared)

    def _advance(self, tasks: Sequence[Query], shared: bool) -> None:
        query = min(tasks, key=lambda task: task.work.urgency)
        logits = hidden = torch.empty(0)
        if rows := len(query.ids) - query.position:
            logits, hidden = self._last_rows(partial(self._forward, query.ids), rows)
        query.answer(logits, hidden, len(query.ids))

    @torch.inference_mode()
    def by_layer(self, ids: Context) -> Tensor:
        return logit_lens(self.network, lambda: self._forward(ids).logits.flatten(0, 1))

    @torch.inference_mode()
    def attention(self, ids: Context) -> Tensor:
        return last_attention(self.network, len(ids), partial(self._forward, ids))

    def _forward(self, ids: Context, **options: object) -> Any:
        """The network's output for at least the last of `ids`."""
        return self.network(input_ids=self._tensor(ids), use_cache=False, **options)

    def _last_rows(self, forward: Callable[..., Any], rows: int) -> tuple[Tensor, Tensor]:
        with _errors_as_problems():
            logits, hidden = logits_and_states(self.network, partial(forward, logits_to_keep=rows))
        return logits[-rows:], hidden[-rows:]

    def _tensor(self, ids: Context) -> Tensor:
        return torch.tensor([ids], device=self.network.device)


class _Snapshot(NamedTuple):
    ids: Context
    cache: Any
    nbytes: int


class CachedPasses(UncachedPasses):
    def __init__(self, network: Any, budget: int, *, can_crop: bool) -> None:
        """With `can_crop`, the cache is a plain `DynamicCache`. Otherwise the network makes its own.

        The plain one keeps the keys that a sliding window has passed, so it can be cut back to any length.
        """
        super().__init__(network)
        self._budget, self._can_crop = budget, can_crop
        self._most_logit_rows = most_logit_rows(network.config.get_text_config().vocab_size)
        self._snapshots: list[_Snapshot] = []  # The one used longest ago comes first.

    @property
    def cached_bytes(self) -> int:
        return sum(snapshot.nbytes for snapshot in self._snapshots)

    def clear(self) -> None:
        old, self._snapshots = self._snapshots, []
        ENGINE.release(old)

    def _advance(self, tasks: Sequence[Query], shared: bool) -> None:
        query = min(tasks, key=lambda task: (task.work.urgency, task.turns))
        start, cache = self._resume(query.ids[: query.position])
        end = min(start + chunk_size(shared), query.position + self._most_logit_rows, len(query.ids))

        def forward(**options: object) -> Any:
            output = self._extend(cache, query.ids[start:end], **options)
            self._keep(query.ids[:end], output.cache)
            return output

        logits = hidden = torch.empty(0)
        if start < end:
            logits, hidden = self._last_rows(forward, max(1, end - query.position))
        query.answer(logits, hidden, end)

    def _forward(self, ids: Context, **options: object) -> Any:
        start, cache = self._resume(ids[:-1])
        return self._extend(cache, ids[start:], **options)

    def _extend(self, cache: Any, ids: Context, **options: object) -> Any:
        return self.network(input_ids=self._tensor(ids), cache=cache, use_cache=True, **options)

    def _resume(self, ids: Context) -> tuple[int, Any]:
        """The longest start of `ids` that a snapshot has: its length, and a cache to extend."""
        usable = [(self._usable_length(snapshot, ids), snapshot) for snapshot in self._snapshots]
        length, best = max(usable, key=lambda pair: pair[0], default=(0, None))
        if not (length and best):
            return 0, DynamicCache() if self._can_crop else None
        self._snapshots = [*(other for other in self._snapshots if other is not best), best]
        if not self._can_crop:
            return length, copy.deepcopy(best.cache)
        cache = copy.copy(best.cache)  # These layers replace their tensors, and never write into them.
        cache.layers = [copy.copy(layer) for layer in cache.layers]
        cache.crop(length - len(best.ids))
        return length, cache

    def _usable_length(self, snapshot: _Snapshot, ids: Context) -> int:
        """A recurrent state cannot be cut back, so it serves only contexts that continue all of its ids."""
        common = _common_length(snapshot.ids, ids)
        return common if self._can_crop or common == len(snapshot.ids) else 0

    def _keep(self, ids: Context, cache: Any) -> None:
        def superseded(old: _Snapshot) -> bool:
            return old.ids == ids or (self._can_crop and old.ids == ids[: len(old.ids)])

        if not (nbytes := _bytes_in(cache)):
            raise NotImplementedError("the network writes nothing to its cache")
        kept = [old for old in self._snapshots if not superseded(old)]
        kept.append(_Snapshot(ids, cache, nbytes))
        total = sum(snapshot.nbytes for snapshot in kept)
        while len(kept) > _ALWAYS_KEPT and total > self._budget:
            total -= kept.pop(0).nbytes
        self._snapshots = kept


def has_only_attention(cache: Any) -> bool:
    """Whether `cache` holds keys and values alone, with no recurrent or compressed state."""
    plain = DynamicLayer, DynamicSlidingWindowLayer
    return type(cache) is DynamicCache and all(type(layer) in plain for layer in cache.layers)


@contextmanager
def _errors_as_problems() -> Iterator[None]:
    """A rare architecture may pass the short probe, and still fail on a longer text."""
    try:
        yield
    except Interrupted:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"[:200]
        raise Problem("model_failed", f"the model failed on this text ({cause})", cause=cause) from error


def _common_length(a: Context, b: Context) -> int:
    length = min(len(a), len(b))
    return length if a[:length] == b[:length] else int(np.not_equal(a[:length], b[:length]).argmax())


def _bytes_in(value: object) -> int:
    """Of all tensors in a cache, whatever its class."""
    if isinstance(value, Tensor):
        return value.untyped_storage().nbytes()
    if isinstance(value, dict):
        return sum(map(_bytes_in, value.values()))
    if isinstance(value, list | tuple):
        return sum(map(_bytes_in, value))
    return _bytes_in(vars(value)) if hasattr(value, "__dict__") and not callable(value) else 0
