"""Turn the waiting queries into forward passes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from playground.models.predictor import Context
from playground.models.transformer import attention
from playground.models.transformer.attention import Interrupted, Layout, Segment
from playground.models.transformer.prefixes import PrefixTree
from playground.runtime.cache import MB
from playground.runtime.engine import Task
from playground.runtime.work import Urgency

_SHORT = 4
"""A query with at most this many tokens to compute is a step: it never waits behind a long prompt."""
_STEPS = 64
_CHUNK_ALONE, _CHUNK_SHARED = 256, 48
"""Tokens of long prompts in one pass. A pass is the longest that a newcomer has to wait."""
_LOGITS_AT_ONCE = 48 * MB // 4


@dataclass(eq=False, kw_only=True)
class Query(Task):
    """Asks for the logits after each of `ids[position:]`. They are reduced as they come."""

    ids: Context
    position: int
    reduce: Callable[[torch.Tensor, int], Any]
    """Gets (rows, vocabulary) logits and the position of their first row."""
    answers: list[Any] = field(default_factory=list)

    def answer(self, logits: torch.Tensor) -> None:
        self.answers.append(self.reduce(logits, self.position))
        self.position += len(logits)
        if self.position == len(self.ids):
            self.result.set_result(self.answers)


class PlainPasses:
    """One context at a time from scratch, for architectures whose attention the pool cannot stand in for."""

    def __init__(self, network: Any) -> None:
        self.network = network

    @torch.inference_mode()
    def advance(self, tasks: Sequence[Query], *, shared: bool, interrupted: Callable[[], bool]) -> None:
        query = min(tasks, key=lambda task: task.work.urgency)
        ids = torch.tensor([query.ids], device=self.network.device)
        rows = len(query.ids) - query.position
        query.answer(self.network(ids, use_cache=False, logits_to_keep=rows).logits[0, -rows:])


class PooledPasses:
    """Many contexts in one pass, computing only the tokens that the pool does not hold."""

    def __init__(self, network: Any, shapes: Sequence[tuple[int, int]], capacity: int) -> None:
        """`shapes` gives each layer's key-value heads and head size."""
        self.network = network
        self.tree = PrefixTree(capacity)
        self.pool = [torch.empty(capacity, 2, *shape, device=network.device) for shape in shapes]
        self._most_logit_rows = _LOGITS_AT_ONCE // network.config.get_text_config().vocab_size
        network.set_attn_implementation(attention.NAME)

    @torch.inference_mode()
    def advance(self, tasks: Sequence[Query], *, shared: bool, interrupted: Callable[[], bool]) -> None:
        batch = _Batch(self.tree)
        for query, length in self._shares(tasks, _CHUNK_SHARED if shared else _CHUNK_ALONE):
            batch.add(query, length)
        try:
            logits = self._forward(batch, interrupted)
        except Interrupted:
            self.tree.release(batch.new_slots)
            return
        except BaseException:
            self.tree.release(batch.new_slots)
            raise
        for query, rows in batch.asked:
            query.answer(logits[rows])

    def _shares(self, tasks: Sequence[Query], chunk: int) -> Iterator[tuple[Query, int]]:
        """The queries to work on in this pass, each with how many of its tokens to reach."""
        ready = {task: min(len(self.tree.find(task.ids)), task.position) for task in tasks}
        left = {task: len(task.ids) - ready[task] for task in tasks}
        urgent = any(task.work.urgency is Urgency.NOW for task in tasks)
        budget = {Urgency.NOW: chunk, Urgency.BULK: chunk // 2 if urgent else chunk, Urgency.SPARE: chunk}
        # What a visitor waits for goes shortest first; bulk work goes in order of arrival.
        long = [task for task in tasks if left[task] > _SHORT]
        for task in sorted(long, key=lambda task: (task.work.urgency, task.work.urgency or left[task])):
            if share := min(left[task], budget[task.work.urgency]):
                budget[task.work.urgency] -= share
                yield task, min(ready[task] + share, task.position + self._most_logit_rows)
        steps = sorted((task for task in tasks if left[task] <= _SHORT), key=lambda task: task.work.urgency)
        for task in steps[:_STEPS]:
            yield task, len(task.ids)

    def _forward(self, batch: "_Batch", interrupted: Callable[[], bool]) -> torch.Tensor:
        device = self.network.device
        output = self.network(
            input_ids=torch.tensor([batch.ids], device=device),
            position_ids=torch.tensor([batch.positions], device=device),
            use_cache=False,
            logits_to_keep=torch.tensor(batch.kept or [0], device=device),
            layout=Layout.of(batch.segments, self.pool, interrupted),
        )
        logits: torch.Tensor = output.logits[0]
        return logits


class _Batch:
    """The rows of one pass. A token that several contexts share gets one row."""

    def __init__(self, tree: PrefixTree) -> None:
        tree.begin_pass()
        self.tree = tree
        self.ids: list[int] = []
        self.positions: list[int] = []
        self.segments: list[Segment] = []
        self.new_slots: list[int] = []
        self.kept: list[int] = []
        """The rows whose logits are wanted."""
        self.asked: list[tuple[Query, slice]] = []
        self._row_of: dict[int, int] = {}

    def add(self, query: Query, length: int) -> None:
        ids = query.ids[:length]
        path = self.tree.find(ids)
        held = len(path)
        if not self.tree.hold(path, length - held):
            return
        path += self.tree.extend(path, ids[held:])
        self.new_slots += path[held:]

        first = min(held, query.position)  # The pool keeps no logits: a held token is run again for them.
        while first < length and path[first] in self._row_of:
            first += 1
        if first < length:
            self._row_of.update({slot: row for row, slot in enumerate(path[first:], len(self.ids))})
            self.ids += ids[first:]
            self.positions += range(first, length)
            self.segments.append(Segment(path, length - first))
        if rows := [self._row_of[slot] for slot in path[query.position :]]:
            self.asked.append((query, slice(len(self.kept), len(self.kept) + len(rows))))
            self.kept += rows
