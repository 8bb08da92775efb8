"""Attention for a pass whose rows belong to many contexts.

The network sees the new tokens of all contexts as one long sequence, each at its own position.
Only attention mixes rows, so only attention needs to know better: it stores each row's key and value
in a pool, and lets each row see the slots of its own context. No context is padded to another's length.
"""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import embedding_bag, scaled_dot_product_attention

from playground.models.transformer.prefixes import PrefixTree

_FEW_ROWS = 16
"""Segments with at most this many rows share one call."""
_ROWS_A_BLOCK = 64
"""A prompt attends in blocks of rows, each of which skips the tokens after it."""
_SPARSE_PAIR_COST, _DENSE_SLOT_COST = 6, 6
"""Of one row attending to one slot by itself, and of fetching a slot, in pairs of a dense product."""

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta", module=__name__)


class Interrupted(Exception):
    """The pass is no longer wanted."""


class LayerShape(NamedTuple):
    key_heads: int
    key_size: int
    value_size: int


class Pool:
    """Keys and values, one slot a token. A slot takes no memory until it is first written."""

    def __init__(self, shapes: Sequence[LayerShape], budget: int, window: int, device: str) -> None:
        self.slot_bytes = sum(4 * heads * (key_size + value_size) for heads, key_size, value_size in shapes)
        capacity = max(budget // self.slot_bytes, window + window // 2)
        self.tree = PrefixTree(capacity)
        self.keys = [torch.empty(capacity, heads, size, device=device) for heads, size, _ in shapes]
        self.values = [torch.empty(capacity, heads, size, device=device) for heads, _, size in shapes]


class Segment(NamedTuple):
    """The last `rows` tokens of a context, whose slots are `path`, are computed in this pass."""

    path: list[int]
    rows: int


class Layout:
    """Which slots each row of one pass writes and reads. It is worked out once, for all layers."""

    def __init__(self, segments: Sequence[Segment], pool: Pool, interrupted: Callable[[], bool]) -> None:
        self._pool, self._interrupted, self._last_path = pool, interrupted, segments[-1].path
        device = pool.keys[0].device
        self._written = torch.tensor(
            [slot for path, rows in segments for slot in path[-rows:]], device=device
        )
        self._groups = list(_groups(segments, device))
        self.watched: list[Tensor] | None = None
        """If it is a list, each layer adds the last row's attention weights to it: (heads, tokens)."""

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        """softmax(scale * query . keys) @ values, for each row and head. All are (rows, heads, head size)."""
        if self._interrupted():
            raise Interrupted
        keys = self._pool.keys[layer].index_copy_(0, self._written, key)
        values = self._pool.values[layer].index_copy_(0, self._written, value)
        if self.watched is not None:
            self.watched.append(_weights(query[-1], keys[self._last_path], scale))
        if len(self._groups) == 1:
            return self._groups[0].attend(query, keys, values, scale)
        queries = query.split([group.rows for group in self._groups])
        pairs = zip(self._groups, queries, strict=True)
        return torch.cat([group.attend(own, keys, values, scale) for group, own in pairs])


def _weights(query: Tensor, keys: Tensor, scale: float) -> Tensor:
    """From (heads, head size) and (tokens, key heads, head size) to (heads, tokens)."""
    by_key_head = query.unflatten(0, (keys.shape[1], -1))
    return (torch.einsum("kgd,tkd->kgt", by_key_head, keys) * scale).softmax(2).flatten(0, 1)


def _groups(segments: Sequence[Segment], device: torch.device) -> Iterator["_Dense | _Sparse"]:
    for few, neighbours in groupby(segments, lambda segment: segment.rows <= _FEW_ROWS):
        if not few:
            yield from (_Dense.of_prompt(segment, device) for segment in neighbours)
            continue
        paths = [(np.array(path), rows) for path, rows in neighbours]
        seen = [path[: len(path) - later] for path, rows in paths for later in reversed(range(rows))]
        slots = np.unique(np.concatenate([path for path, _ in paths]))
        sparse_cost = _SPARSE_PAIR_COST * sum(map(len, seen))
        dense_cost = (len(seen) + _DENSE_SLOT_COST) * len(slots)
        if device.type == "cpu" and sparse_cost < dense_cost:
            yield _Sparse(seen)
        else:
            yield _Dense.of_rows(seen, slots, device)


class _Dense:
    """Rows that see mostly the same slots: fetch those once, and mask what a row must not see."""

    def __init__(
        self, slots: NDArray[np.int64], visible: list[NDArray[np.bool_]], device: torch.device
    ) -> None:
        """`visible` has blocks of rows, each with a column for as many of `slots` as it needs."""
        self._slots = torch.from_numpy(slots).to(device)
        self._masks = [torch.from_numpy(np.where(v, np.float32(0), -np.inf)).to(device) for v in visible]
        self.rows = sum(map(len, visible))

    @classmethod
    def of_prompt(cls, segment: Segment, device: torch.device) -> "_Dense":
        positions = np.arange(len(segment.path))
        blocks = np.array_split(positions[-segment.rows :], math.ceil(segment.rows / _ROWS_A_BLOCK))
        visible = [positions[: block[-1] + 1] <= block[:, None] for block in blocks]
        return cls(np.array(segment.path), visible, device)

    @classmethod
    def of_rows(
        cls, seen: list[NDArray[np.int64]], slots: NDArray[np.int64], device: torch.device
    ) -> "_Dense":
        visible = np.zeros((len(seen), len(slots)), np.bool_)
        for row, own in zip(visible, seen, strict=True):
            row[np.searchsorted(slots, own)] = True
        return cls(slots, [visible], device)

    def attend(self, query: Tensor, keys: Tensor, values: Tensor, scale: float) -> Tensor:
        keys, values = (pool.index_select(0, self._slots).transpose(0, 1)[None] for pool in (keys, values))
        queries = query.transpose(0, 1)[None].split([len(mask) for mask in self._masks], 2)
        parts = []
        for own, mask in zip(queries, self._masks, strict=True):
            reach = mask.shape[1]
            gathered = scaled_dot_product_attention(
                own, keys[:, :, :reach], values[:, :, :reach], mask, scale=scale, enable_gqa=True
            )
            parts.append(gathered[0].transpose(0, 1))
        return parts[0] if len(parts) == 1 else torch.cat(parts)


class _Sparse:
    """Rows that each see slots of their own: read those where they lie in the pool, with no copy.

    The scores are the chosen entries of a product of all queries and all keys, and a row's result is a
    weighted sum of chosen values. torch has an operator for each.
    """

    def __init__(self, seen: list[NDArray[np.int64]]) -> None:
        self._seen, self.rows = seen, len(seen)
        self._pairs: dict[tuple[int, int], _Pairs] = {}

    def attend(self, query: Tensor, keys: Tensor, values: Tensor, scale: float) -> Tensor:
        shape = query.shape[1], keys.shape[1]
        if shape not in self._pairs:
            self._pairs[shape] = _Pairs(self._seen, *shape, len(keys))
        pairs = self._pairs[shape]
        query, keys, values = query.flatten(0, 1), keys.flatten(0, 1), values.flatten(0, 1)
        weights = pairs.softmax(
            torch.sparse.sampled_addmm(pairs.pattern, query, keys.T, alpha=scale).values()
        )
        gathered = embedding_bag(pairs.keys, values, pairs.starts, mode="sum", per_sample_weights=weights)
        return gathered.view(self.rows, shape[0], -1)


class _Pairs:
    """For each head of each row in turn, the keys that it reads, numbered by slot and key head."""

    def __init__(self, seen: list[NDArray[np.int64]], heads: int, key_heads: int, capacity: int) -> None:
        key_head = (np.arange(heads) // (heads // key_heads))[:, None]
        keys = np.concatenate([(np.sort(slots) * key_heads + key_head).ravel() for slots in seen])
        counts = np.repeat([len(slots) for slots in seen], heads)
        bounds = torch.from_numpy(np.concatenate(([0], counts.cumsum())))
        self.keys, self.starts = torch.from_numpy(keys), bounds[:-1]
        size = len(counts), capacity * key_heads
        self.pattern = torch.sparse_csr_tensor(
            bounds, self.keys, torch.zeros(len(keys)), size, check_invariants=False
        )
        self._padded = torch.full((len(counts), counts.max()), -math.inf)
        self._places = torch.from_numpy(np.flatnonzero(np.arange(counts.max()) < counts[:, None]))

    def softmax(self, scores: Tensor) -> Tensor:
        """Over each head's own keys."""
        if len(scores) == self._padded.numel():
            return scores.view_as(self._padded).softmax(1).view(-1)
        return self._padded.put_(self._places, scores).softmax(1).take(self._places)
