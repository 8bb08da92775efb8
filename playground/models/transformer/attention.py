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
_DENSE_SLOT_COST, _SPARSE_PAIR_COST = 8, 6
"""As measured, where one row attending to one slot in a dense product costs 1."""

Slots = NDArray[np.int64]

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta", module=__name__)


class Interrupted(Exception):
    """The pass is no longer wanted."""


class Shape(NamedTuple):
    """Of a network's attention."""

    layers: int
    heads: int
    key_heads: int
    head_size: int


class Pool:
    """Keys and values, one slot a token. A slot takes no memory until it is first written."""

    def __init__(self, shape: Shape, budget: int, window: int, device: str) -> None:
        self.shape, self.device = shape, torch.device(device)
        self.slot_bytes = 4 * shape.layers * 2 * shape.key_heads * shape.head_size
        capacity = max(budget // self.slot_bytes, window + window // 2)
        self.tree = PrefixTree(capacity)
        self.layers: list[Tensor] = []
        """Once allocated, for each layer: (slots, key heads and then value heads, head size)."""

    def allocate(self) -> None:
        """Done by the first pass, so that only the engine's thread touches a GPU."""
        if self.layers:
            return
        # The system maps one large block lazily and takes it back when it is freed, unlike small ones.
        # NumPy asks for it in huge pages, so that filling it takes far fewer page faults.
        size = self.tree.capacity, self.shape.layers, 2 * self.shape.key_heads, self.shape.head_size
        if self.device == torch.device("cpu"):
            block = torch.from_numpy(np.empty(size, np.float32))
        else:
            block = torch.empty(size, dtype=torch.float32, device=self.device)
        self.layers += block.unbind(1)


class Segment(NamedTuple):
    """The last `rows` tokens of a context, whose slots are `path`, are computed in this pass."""

    path: list[int]
    rows: int


class Layout:
    """Which slots each row of one pass writes and reads. It is worked out once, for all layers."""

    def __init__(self, segments: Sequence[Segment], pool: Pool, interrupted: Callable[[], bool]) -> None:
        self._pool, self._interrupted, self._last_path = pool, interrupted, segments[-1].path
        written = [slot for path, rows in segments for slot in path[-rows:]]
        self._written = torch.tensor(written, device=pool.device)
        self._groups = list(_groups(segments, pool))
        self.watched: list[Tensor] | None = None
        """If it is a list, each layer adds the last row's attention weights to it: (heads, tokens)."""

    def attend(self, layer: int, query: Tensor, key_and_value: Tensor, scale: float) -> Tensor:
        """softmax(scale * query . keys) @ values, for each row and head.

        Takes (rows, heads, head size) twice, and returns (rows, heads * head size).
        """
        if self._interrupted():
            raise Interrupted
        stored = self._pool.layers[layer].index_copy_(0, self._written, key_and_value)
        if self.watched is not None:
            self.watched.append(_weights(query[-1], stored[self._last_path].chunk(2, 1)[0], scale))
        if len(self._groups) == 1:
            return self._groups[0].attend(query, stored, scale)
        queries = query.split([group.rows for group in self._groups])
        return torch.cat([g.attend(own, stored, scale) for g, own in zip(self._groups, queries, strict=True)])


def _weights(query: Tensor, keys: Tensor, scale: float) -> Tensor:
    """From (heads, head size) and (tokens, key heads, head size) to (heads, tokens)."""
    by_key_head = query.unflatten(0, (keys.shape[1], -1))
    return (torch.einsum("kgd,tkd->kgt", by_key_head, keys) * scale).softmax(2).flatten(0, 1)


def _groups(segments: Sequence[Segment], pool: Pool) -> Iterator["_Dense | _Sparse"]:
    for few, neighbours in groupby(segments, lambda segment: segment.rows <= _FEW_ROWS):
        if not few:
            yield from (_Dense.of_prompt(segment, pool) for segment in neighbours)
            continue
        paths = [(np.array(path), rows) for path, rows in neighbours]
        seen = [path[: len(path) - later] for path, rows in paths for later in reversed(range(rows))]
        slots = np.unique(np.concatenate([path for path, _ in paths]))
        sparse_cost = _SPARSE_PAIR_COST * sum(map(len, seen))
        dense_cost = (len(seen) + _DENSE_SLOT_COST) * len(slots)
        if pool.device.type == "cpu" and len(seen) > 1 and sparse_cost < dense_cost:
            yield _Sparse(seen, pool)
        else:
            yield _Dense.of_rows(seen, slots, pool)


class _Dense:
    """Rows that see mostly the same slots: fetch those once, and mask what a row must not see."""

    def __init__(self, slots: Slots, visible: list[NDArray[np.bool_]], pool: Pool) -> None:
        """`visible` has blocks of rows, each with a column for as many of `slots` as it needs."""
        self.rows, self._block_rows = sum(map(len, visible)), [len(block) for block in visible]
        self._slots = torch.from_numpy(slots).to(pool.device)
        self._fetched = pool.layers[0].new_empty(len(slots), *pool.layers[0].shape[1:])
        keys, values = self._fetched.transpose(0, 1)[None].chunk(2, 1)  # (1, key heads, slots, head size)
        self._blocks = [
            (keys[:, :, : block.shape[1]], values[:, :, : block.shape[1]], _mask(block, pool.device))
            for block in visible
        ]
        self._by_key_head = 1, pool.shape.key_heads, -1, pool.shape.head_size

    @classmethod
    def of_prompt(cls, segment: Segment, pool: Pool) -> "_Dense":
        positions = np.arange(len(segment.path))
        blocks = np.array_split(positions[-segment.rows :], math.ceil(segment.rows / _ROWS_A_BLOCK))
        visible = [positions[: block[-1] + 1] <= block[:, None] for block in blocks]
        return cls(np.array(segment.path), visible, pool)

    @classmethod
    def of_rows(cls, seen: list[Slots], slots: Slots, pool: Pool) -> "_Dense":
        visible = np.zeros((len(seen), len(slots)), np.bool_)
        for row, own in zip(visible, seen, strict=True):
            row[np.searchsorted(slots, own)] = True
        return cls(slots, [visible], pool)

    def attend(self, query: Tensor, stored: Tensor, scale: float) -> Tensor:
        torch.index_select(stored, 0, self._slots, out=self._fetched)
        if self.rows == 1:  # The heads that share a key head go in as its rows, so it is read once.
            gathered = scaled_dot_product_attention(
                query.view(self._by_key_head), *self._blocks[0], scale=scale
            )
            return gathered.reshape(1, -1)
        queries = query.transpose(0, 1)[None].split(self._block_rows, 2)
        parts = [
            scaled_dot_product_attention(own, *block, scale=scale, enable_gqa=True)[0].transpose(0, 1)
            for own, block in zip(queries, self._blocks, strict=True)
        ]
        return torch.cat(parts).flatten(1)


def _mask(visible: NDArray[np.bool_], device: torch.device) -> Tensor | None:
    return None if visible.all() else torch.from_numpy(np.where(visible, np.float32(0), -np.inf)).to(device)


class _Sparse:
    """Rows that each see slots of their own: read those where they lie in the pool, with no copy.

    The scores are chosen entries of the product of all queries and all keys, and a result is a weighted
    sum of chosen values. torch has an operator for each.
    """

    def __init__(self, seen: list[Slots], pool: Pool) -> None:
        layers, heads, key_heads, head_size = pool.shape
        per_slot = layers * 2 * key_heads
        self.rows = len(seen)
        # For each head of each row in turn, which vectors are its keys, counting from the layer's first.
        key_head = (np.arange(heads) // (heads // key_heads))[:, None]
        keys = np.concatenate([(np.sort(slots) * per_slot + key_head).ravel() for slots in seen])
        counts = np.repeat([len(slots) for slots in seen], heads)
        bounds = torch.from_numpy(np.concatenate(([0], counts.cumsum())))
        size = len(counts), (pool.tree.capacity - 1) * per_slot + 2 * key_heads
        self._as_vectors = (size[1], head_size), (head_size, 1)
        self._pattern = torch.sparse_csr_tensor(
            bounds, torch.from_numpy(keys), torch.zeros(len(keys)), size, check_invariants=False
        )
        self._values, self._starts = torch.from_numpy(keys + key_heads), bounds[:-1]
        self._padded = torch.full((len(counts), counts.max()), -math.inf)
        self._places = torch.from_numpy(np.flatnonzero(np.arange(counts.max()) < counts[:, None]))

    def attend(self, query: Tensor, stored: Tensor, scale: float) -> Tensor:
        vectors = stored.as_strided(*self._as_vectors)
        scores = torch.sparse.sampled_addmm(self._pattern, query.flatten(0, 1), vectors.T, alpha=scale)
        weights = self._padded.put_(self._places, scores.values()).softmax(1).take(self._places)
        gathered = embedding_bag(self._values, vectors, self._starts, mode="sum", per_sample_weights=weights)
        return gathered.view(self.rows, -1)
