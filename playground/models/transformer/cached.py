"""Run one context at a time with transformers' own cache, for architectures that the pool cannot serve.

Those have local attention, attention with biases or sinks, or recurrent layers. After each pass the cache
is kept under the ids that it has read, and a later context starts from a copy of the one that saves most.
"""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import DynamicCache
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer

from playground.models.predictor import Context
from playground.models.transformer.passes import NoSuchView, Query, chunk_size, most_logit_rows
from playground.models.transformer.stock import logit_lens, read_on
from playground.problems import Problem

_ALWAYS_KEPT = 2
"""Whatever the budget: a context and its next step."""
_MOST_STEPS = 8
"""With more tokens than this to add one at a time, reading the whole text at once is quicker."""


class CacheUse(NamedTuple):
    """One way to call a network with a cache. Architectures differ, so each way is tried on the probe."""

    new_cache: Callable[[], Any]
    inputs: Literal["new ids", "new ids and positions", "all ids"]
    stepwise: bool
    """Some networks, such as Mamba, can extend a cache by only one token at a time."""


def cache_uses(network: Any, own_cache: Any) -> list[CacheUse]:
    """The likeliest and quickest first. `own_cache` is what the network made by itself, if anything."""

    def with_spare_layer() -> DynamicCache:
        """transformers asks an attention layer how long the text is, and a hybrid may have none."""
        cache = DynamicCache(config=network.config)
        cache.layers.append(DynamicLayer())
        return cache

    # Made with no configuration, a cache grows a layer for each that writes to it, and keeps the keys that a
    # sliding window has passed, so it can go back. Given None, a network makes its own.
    caches: list[Callable[[], Any]] = [DynamicCache, with_spare_layer]
    if own_cache is not None:
        caches = [DynamicCache, lambda: None] if has_only_attention(own_cache) else [lambda: None]
    ways = product(caches, ("new ids", "new ids and positions", "all ids"), (False, True))
    return [CacheUse(*way) for way in ways]


class _Snapshot(NamedTuple):
    ids: Context
    cache: Any
    nbytes: int


class CachedPasses:
    capacity: int | None = None

    def __init__(self, network: Any, use: CacheUse, budget: int, rescaled_after: int) -> None:
        """Past `rescaled_after` tokens, all positions change."""
        self.network, self._use, self._budget, self._rescaled_after = network, use, budget, rescaled_after
        self._can_crop = use.new_cache is DynamicCache
        self._most_logit_rows = most_logit_rows(network.config.get_text_config().vocab_size)
        self._snapshots: list[_Snapshot] = []  # The one used longest ago comes first.

    @property
    def cached_bytes(self) -> int:
        return sum(snapshot.nbytes for snapshot in self._snapshots)

    def clear(self) -> None:
        self._snapshots = []

    @torch.inference_mode()
    def advance(self, tasks: Sequence[Query], *, shared: bool, interrupted: Callable[[], bool]) -> None:
        query = min(tasks, key=lambda task: (task.work.urgency, task.turns))
        start, cache = self._resume(query.ids, query.position, _MOST_STEPS)
        end = min(self._reach(query, start, chunk_size(shared)), len(query.ids))
        logits = torch.empty(0)
        if start < end:
            rows = max(1, end - query.position)
            with _blaming_the_network():
                output, cache = self._read_on(query.ids[:end], start, cache, logits_to_keep=rows)
            self._keep(query.ids[:end], cache)
            logits = output.logits[0, -rows:]
        query.answer(logits, end)

    @torch.inference_mode()
    def by_layer(self, ids: Context) -> Tensor:
        return logit_lens(self.network, lambda: self._last_position(ids).logits.flatten(0, 1))

    @torch.inference_mode()
    def attention(self, ids: Context) -> Tensor:
        return last_attention(self.network, len(ids), partial(self._last_position, ids))

    def _last_position(self, ids: Context, **options: object) -> Any:
        start, cache = self._resume(ids, len(ids) - 1, 1)
        return self._read_on(ids, start, cache, **options)[0]

    def _read_on(self, ids: Context, start: int, cache: Any, **options: object) -> tuple[Any, Any]:
        """`cache` has read `ids[:start]`."""
        device = self.network.device
        if self._use.inputs == "new ids and positions":
            options["position_ids"] = torch.arange(start, len(ids), device=device)[None]
        given = ids if self._use.inputs == "all ids" else ids[start:]
        return read_on(self.network, torch.tensor([given], device=device), cache, **options)

    def _reach(self, query: Query, start: int, chunk: int) -> int:
        """How far a pass that begins at `start` may go."""
        if self._use.stepwise:
            return start + 1 if start else len(query.ids)
        end = min(start + chunk, query.position + self._most_logit_rows)
        return max(end, self._rescaled_after + 1) if len(query.ids) > self._rescaled_after else end

    def _resume(self, ids: Context, limit: int, most_steps: int) -> tuple[int, Any]:
        """The longest start of `ids[:limit]` that a snapshot has: its length, and a cache to extend."""
        usable = [(self._usable(snapshot, ids, limit), snapshot) for snapshot in self._snapshots]
        length, best = max(usable, key=lambda pair: pair[0], default=(0, None))
        if not (length and best) or (self._use.stepwise and len(ids) - length > most_steps):
            return 0, self._use.new_cache()
        self._snapshots = [*(other for other in self._snapshots if other is not best), best]
        if not self._can_crop:
            return length, copy.deepcopy(best.cache)
        cache = copy.copy(best.cache)  # These layers replace their tensors, and never write into them.
        cache.layers = [copy.copy(layer) for layer in cache.layers]
        cache.crop(length - len(best.ids))
        return length, cache

    def _usable(self, snapshot: _Snapshot, ids: Context, limit: int) -> int:
        shared = _common_length(snapshot.ids, ids[:limit])
        if (len(snapshot.ids) > self._rescaled_after) != (len(ids) > self._rescaled_after):
            return 0
        # A recurrent state has no way back: it serves only the contexts that continue all of its ids.
        return shared if self._can_crop or shared == len(snapshot.ids) else 0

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


class UncachedPasses:
    """The last resort, for a network that has no cache or a wrong one: each context from its start."""

    capacity: int | None = None
    cached_bytes = 0

    def __init__(self, network: Any) -> None:
        self.network = network

    def clear(self) -> None:
        pass

    @torch.inference_mode()
    def advance(self, tasks: Sequence[Query], *, shared: bool, interrupted: Callable[[], bool]) -> None:
        query = min(tasks, key=lambda task: task.work.urgency)
        rows = len(query.ids) - query.position
        logits = torch.empty(0)
        if rows:
            with _blaming_the_network():
                logits = self._forward(query.ids, logits_to_keep=rows).logits[0, -rows:]
        query.answer(logits, len(query.ids))

    @torch.inference_mode()
    def by_layer(self, ids: Context) -> Tensor:
        return logit_lens(self.network, lambda: self._forward(ids).logits.flatten(0, 1))

    @torch.inference_mode()
    def attention(self, ids: Context) -> Tensor:
        return last_attention(self.network, len(ids), partial(self._forward, ids))

    def _forward(self, ids: Context, **options: object) -> Any:
        return self.network(
            input_ids=torch.tensor([ids], device=self.network.device), use_cache=False, **options
        )


def has_only_attention(cache: Any) -> bool:
    """Whether `cache` holds keys and values alone, with no recurrent or compressed state."""
    plain = DynamicLayer, DynamicSlidingWindowLayer
    return type(cache) is DynamicCache and all(type(layer) in plain for layer in cache.layers)


def last_attention(network: Any, tokens: int, forward: Callable[..., Any]) -> Tensor:
    """The last row of each attention matrix that `forward` reports."""
    with _reporting_attention(network):
        reported = getattr(forward(output_attentions=True, logits_to_keep=1), "attentions", None) or ()
    rows = [weights[0, :, -1] for weights in reported if weights is not None and weights.dim() == 4]
    if len({len(row) for row in rows}) != 1 or any(row.shape[1] > tokens for row in rows):
        raise NoSuchView
    # A sliding window reports only the tokens that it still sees.
    return torch.stack([torch.nn.functional.pad(row, (tokens - row.shape[1], 0)) for row in rows])


@contextmanager
def _blaming_the_network() -> Iterator[None]:
    """A rare architecture may pass the short probe, and still fail on a longer text."""
    try:
        yield
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"[:200]
        raise Problem("model_failed", f"the model failed on this text ({cause})", cause=cause) from error


@contextmanager
def _reporting_attention(network: Any) -> Iterator[None]:
    """Only transformers' plain attention forms the weights. The fused kinds never hold them."""
    usual = network.config._attn_implementation
    network.set_attn_implementation("eager")
    try:
        yield
    finally:
        network.set_attn_implementation(usual)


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
