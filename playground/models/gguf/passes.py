"""Share one `llama_decode` between the waiting queries, computing only what its cache does not hold."""

import os
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from playground.models.gguf.network import MOST_TOKENS_A_PASS, Network, Restarted
from playground.models.gguf.outputs import Outputs, Shape
from playground.models.gguf.sequences import Sequences
from playground.models.passes import Query, schedule
from playground.runtime.work import Urgency
from playground.runtime.worker import Worker
from playground.tokens.formats.gguf import binding

_SECONDS_ALONE, _SECONDS_SHARED = 2.0, 0.5
"""Of a pass. A click waits for the one under way, and a large model is slow over a usual chunk."""
_FEWEST_TOKENS = 16
"""Of prompts in a pass. With fewer, reading the weights would take most of the time."""


class LlamaCppPasses:
    cached_bytes = 0
    """llama.cpp takes all of its cache at the start and cannot give it back, so it counts as the model's."""

    def __init__(self, name: str, worker: Worker[Network], shape: Shape) -> None:
        self._name, self._worker, self._shape = name, worker, shape
        self.capacity: int | None = shape.capacity
        self.computed = 0
        """How many tokens the network has read so far."""
        descriptor, path = tempfile.mkstemp(prefix="token-playground-")
        os.close(descriptor)
        self._outputs = Outputs(shape, Path(path))
        self._tokens_a_second = 0.0
        self._forget()

    def clear(self) -> None:
        """There is no memory to gain."""

    def advance(self, tasks: Sequence[Query], *, shared: bool, interrupted: Callable[[], bool]) -> None:
        try:
            try:
                self._advance(tasks, shared, interrupted)
            except Restarted:
                self._forget()
                self._advance(tasks, shared, interrupted)
        except Exception as error:
            self._forget()
            if isinstance(error, Restarted | ChildProcessError):
                raise binding.stopped(self._name) from None
            raise

    def _advance(self, tasks: Sequence[Query], shared: bool, interrupted: Callable[[], bool]) -> None:
        sequences, outputs = self._sequences, self._outputs
        served = self._plan(tasks, shared)
        tokens = sum(len(segment.ids) for segment in sequences.plan.segments)
        interruptible = tokens > len(served) or tasks[0].work.urgency is Urgency.SPARE

        def watch() -> None:
            outputs.interrupted = interrupted()

        outputs.interrupted, started = False, time.perf_counter()
        finished = self._worker.call(
            Network.run, sequences.plan, self._number, outputs.path, interruptible, meanwhile=watch
        )
        self._number += 1
        sequences.oldest[:] = outputs.oldest
        if not finished:
            self._worker.call(Network.cut, sequences.undo_pass())
            return
        self.computed += tokens
        if tokens >= _FEWEST_TOKENS:
            self._tokens_a_second = tokens / (time.perf_counter() - started)
        for query, rows, length in served:
            query.answer(outputs.logits[rows], outputs.hidden[rows], length)

    def _plan(self, tasks: Sequence[Query], shared: bool) -> list[tuple[Query, slice, int]]:
        """Each query that the pass serves, with its rows of logits and how many of its tokens are reached."""
        sequences, served, rows, tokens = self._sequences, [], 0, 0
        sequences.begin_pass()
        cached = {query: sequences.find(query.ids[: query.position])[1] for query in tasks}
        is_alone = not shared and all(query.work.urgency is Urgency.NOW for query in tasks)
        in_time = int(self._tokens_a_second * (_SECONDS_ALONE if is_alone else _SECONDS_SHARED))
        most = _FEWEST_TOKENS * max(1, in_time // _FEWEST_TOKENS)
        for query, length in schedule(cached, shared, self._shape.outputs, most):
            wanted, new = max(0, length - query.position), length - cached[query]
            fits = rows + wanted <= self._shape.rows and tokens + new <= MOST_TOKENS_A_PASS
            if fits and sequences.add(query.ids[:length], query.position, at_least=cached[query]):
                served.append((query, slice(rows, rows + wanted), length))
                rows, tokens = rows + wanted, tokens + new
        return served

    def _forget(self) -> None:
        shape, self._number = self._shape, 0
        self._sequences = Sequences(
            shape.sequences, shape.capacity, shape.window, reach=shape.reach, recurrent=shape.recurrent
        )
