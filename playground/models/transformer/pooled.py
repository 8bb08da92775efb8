"""Run many contexts in one pass, computing only the tokens whose keys and values the pool does not hold."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

import torch
from torch import Tensor

from playground.models.passes import Query, schedule
from playground.models.prediction import Context
from playground.models.transformer.attention import Interrupted, Layout, Pool, Segment
from playground.runtime.engine import ENGINE


class PooledNetwork(Protocol):
    """A network that leaves attention to a `Layout`. `llama.py` says what these methods return."""

    def forward(
        self, ids: Tensor, positions: Tensor, layout: Layout, wanted: Tensor
    ) -> tuple[Tensor, Tensor]: ...

    def by_layer(self, ids: Tensor, positions: Tensor, layout: Layout) -> Tensor: ...


class PooledPasses:
    def __init__(self, network: PooledNetwork, new_pool: Callable[[], Pool], vocabulary_size: int) -> None:
        self.network, self._new_pool, self.pool = network, new_pool, new_pool()
        self.capacity: int | None = self.pool.tree.capacity
        self._vocabulary_size = vocabulary_size

    @property
    def cached_bytes(self) -> int:
        return self.pool.tree.most_taken * self.pool.slot_bytes

    def clear(self) -> None:
        old, self.pool = self.pool, self._new_pool()  # A pass that is under way keeps the old one.
        ENGINE.release(old.layers)

    @torch.inference_mode()
    def advance(self, tasks: Sequence[Query], *, shared: bool, interrupted: Callable[[], bool]) -> None:
        batch = _Batch(self.pool)
        cached = {query: len(batch.tree.find(query.ids)) for query in tasks}
        for query, length in schedule(cached, shared, self._vocabulary_size):
            batch.add(query, length)
        logits = hidden = torch.empty(0)
        try:
            if batch.ids:
                with batch.running(interrupted) as (ids, positions, layout):
                    wanted = ids.new_tensor(batch.wanted or [0])
                    logits, hidden = self.network.forward(ids, positions, layout, wanted)
        except Interrupted:
            return
        for query, rows, length in batch.served:
            query.answer(logits[rows], hidden[rows], length)

    @torch.inference_mode()
    def by_layer(self, ids: Context) -> Tensor:
        with self._last_position(ids).running() as inputs:
            return self.network.by_layer(*inputs)

    @torch.inference_mode()
    def attention(self, ids: Context) -> Tensor:
        with self._last_position(ids).running() as (tokens, positions, layout):
            layout.watched = []
            self.network.forward(tokens, positions, layout, tokens.new_tensor([0]))
            return torch.stack(layout.watched)

    def _last_position(self, ids: Context) -> "_Batch":
        batch = _Batch(self.pool)
        batch.add(Query(runner=self, ids=ids, position=len(ids) - 1), len(ids))
        return batch


class _Batch:
    """The rows of one pass. A token that several contexts share gets one row."""

    def __init__(self, pool: Pool) -> None:
        self.pool, self.tree = pool, pool.tree
        pool.allocate()
        self.tree.begin_pass()
        self.ids: list[int] = []
        self.wanted: list[int] = []
        """The rows whose logits are wanted."""
        self.served: list[tuple[Query, slice, int]] = []
        """Each query with its part of `wanted`, and how many of its tokens the pass reaches."""
        self._positions: list[int] = []
        self._segments: list[Segment] = []
        self._new_slots: list[int] = []
        self._row_of: dict[int, int] = {}

    def add(self, query: Query, length: int) -> None:
        ids = query.ids[:length]
        path = self.tree.find(ids)
        held = len(path)
        if not self.tree.hold(path, length - held):
            return
        path += self.tree.extend(path, ids[held:])
        self._new_slots += path[held:]

        first = min(held, query.position)  # The pool keeps no logits: a held token is run again for them.
        while first < length and path[first] in self._row_of:
            first += 1
        if first < length:
            self._row_of.update({slot: row for row, slot in enumerate(path[first:], len(self.ids))})
            self.ids += ids[first:]
            self._positions += range(first, length)
            self._segments.append(Segment(path, length - first))
        rows = [self._row_of[slot] for slot in path[query.position :]]
        self.served.append((query, slice(len(self.wanted), len(self.wanted) + len(rows)), length))
        self.wanted += rows

    @contextmanager
    def running(
        self, interrupted: Callable[[], bool] = lambda: False
    ) -> Iterator[tuple[Tensor, Tensor, Layout]]:
        """The network's inputs. If it does not finish, the slots that it has half written are forgotten."""
        try:
            ids, positions = torch.tensor([self.ids, self._positions], device=self.pool.device)
            yield ids, positions, Layout(self._segments, self.pool, interrupted)
        except BaseException:
            self.tree.release(self._new_slots)
            raise
