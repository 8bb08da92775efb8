"""Attention for a pass whose rows belong to many contexts.

The network sees the new tokens of all contexts as one long sequence, each at its own position.
Only attention mixes rows, so only attention needs to know better: it files each row's key and value
in a pool, and lets each row see the slots of its own context. Nothing is padded or copied per context.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

NAME = "token_playground"
_CALL_COST = 2000
"""One more attention call costs about as much as this many pairs of a row and a slot."""


class Interrupted(Exception):
    """The pass is no longer wanted."""


class Segment(NamedTuple):
    """The last `rows` tokens of a context, whose slots are `path`, are computed in this pass."""

    path: list[int]
    rows: int


class _Block(NamedTuple):
    rows: slice
    slots: torch.Tensor
    mask: torch.Tensor | None


@dataclass(frozen=True)
class Layout:
    pool: Sequence[torch.Tensor]
    """For each layer: (slots, 2, key-value heads, head size)."""
    written: torch.Tensor
    """The slot of each row."""
    blocks: list[_Block]
    interrupted: Callable[[], bool]

    @classmethod
    def of(
        cls, segments: Sequence[Segment], pool: Sequence[torch.Tensor], interrupted: Callable[[], bool]
    ) -> "Layout":
        device = pool[0].device
        written = [slot for path, rows in segments for slot in path[-rows:]]
        blocks, row = [], 0
        for group in _worth_joining(segments):
            slots, mask = _visible(group)
            bias = None if mask.all() else torch.from_numpy(np.where(mask, np.float32(0), -np.inf)).to(device)
            blocks.append(_Block(slice(row, row + len(mask)), torch.from_numpy(slots).to(device), bias))
            row += len(mask)
        return cls(pool, torch.tensor(written, device=device), blocks, interrupted)


def _worth_joining(segments: Sequence[Segment]) -> list[list[Segment]]:
    """Neighbours share a call, under a mask, while that wastes less than a call of their own costs."""
    groups: list[list[Segment]] = []
    slots: set[int] = set()
    rows = 0
    for segment in segments:
        joined = slots.union(segment.path)
        waste = (rows + segment.rows) * len(joined) - rows * len(slots) - segment.rows * len(segment.path)
        if groups and waste < _CALL_COST:
            groups[-1].append(segment)
            slots, rows = joined, rows + segment.rows
        else:
            groups.append([segment])
            slots, rows = set(segment.path), segment.rows
    return groups


def _visible(group: Sequence[Segment]) -> tuple[Any, Any]:
    """The slots that a group reads, and for each of its rows which of them it may see."""
    slots = np.unique(np.concatenate([segment.path for segment in group]))
    masks = []
    for path, rows in group:
        position = np.full(len(slots), len(path))
        position[np.searchsorted(slots, path)] = np.arange(len(path))
        masks.append(position <= np.arange(len(path) - rows, len(path))[:, None])
    return slots, np.concatenate(masks)


def _attend(
    module: Any,
    query: torch.Tensor,  # (1, heads, rows, head size)
    key: torch.Tensor,  # (1, key-value heads, rows, head size)
    value: torch.Tensor,
    attention_mask: None,
    *,
    layout: Layout,
    scaling: float | None = None,
    **_: object,
) -> tuple[torch.Tensor, None]:
    if layout.interrupted():
        raise Interrupted
    pool = layout.pool[module.layer_idx]
    pool.index_copy_(0, layout.written, torch.cat((key, value)).permute(2, 0, 1, 3))
    parts = []
    for rows, slots, mask in layout.blocks:
        keys, values = pool.index_select(0, slots).permute(1, 2, 0, 3).split(1)
        parts.append(
            scaled_dot_product_attention(
                query[:, :, rows], keys, values, mask, scale=scaling, enable_gqa=True
            )
        )
    return (parts[0] if len(parts) == 1 else torch.cat(parts, 2)).transpose(1, 2), None


AttentionInterface.register(NAME, _attend)
