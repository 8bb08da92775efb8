"""The one thread that runs networks, and the queue in front of it.

Whatever is waiting when a pass ends goes into the next pass together, so concurrent callers are
batched without a timer. One thread also keeps two models from competing for the same cores, and
is the only one that touches a GPU: torch on MPS crashes when several do.
"""

import atexit
import os
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from playground.runtime import work
from playground.runtime.work import Stopped, Urgency, Work

S = TypeVar("S")
T = TypeVar("T")
_SPARE_PATIENCE = 2.0
"""Seconds. Spare work that has not found a quiet moment by then is dropped."""
_REPORT_EVERY = 0.2
_SHARED_SECONDS = 5.0
"""Seconds for which another owner's request keeps passes short."""


@dataclass(eq=False, kw_only=True)
class Task:
    runner: "Runner"
    work: Work = field(default_factory=work.current)
    result: "Future[Any]" = field(default_factory=Future)
    arrived: float = field(default_factory=time.monotonic)
    abandoned: bool = False
    share: float = 0.0
    """How much of it is done."""

    @property
    def wanted(self) -> bool:
        stale = self.work.urgency is Urgency.SPARE and time.monotonic() > self.arrived + _SPARE_PATIENCE
        return not (stale or self.abandoned or self.work.stop.is_set())


class Runner(Protocol):
    def advance(self, tasks: Sequence[Any], *, shared: bool, interrupted: Callable[[], bool]) -> None:
        """Do one short stretch of work on `tasks`, and set the results of those that it finishes.

        `shared` says that others are using the machine. Once `interrupted()` is true, return early.
        """


class Engine:
    def __init__(self) -> None:
        self._reset()
        if hasattr(os, "register_at_fork"):  # Windows has no fork.
            # A fork waits for the pass to end, or the child would inherit half-written keys and values.
            os.register_at_fork(
                before=lambda: self._passing.acquire(),
                after_in_parent=lambda: self._passing.release(),
                after_in_child=self._reset,
            )

    def _reset(self) -> None:
        """A forked child has neither the engine's thread nor those that were waiting for it."""
        self._passing = threading.RLock()
        self._loading = threading.Lock()
        self._tasks: list[Task] = []
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._closing = False
        self._last_asked = 0.0
        self._last_owner: str | None = None
        self._shared_until = 0.0

    def run(self, tasks: Sequence[Task]) -> list[Any]:
        """Wait for the results of `tasks`."""
        work.checkpoint()
        with self._changed:
            self._note_owner(work.current())
            self._enqueue(tasks)
        try:
            if (asking := work.current()).report and asking.urgency is Urgency.NOW:
                _report_until_done(tasks, asking.report)
            return [task.result.result() for task in tasks]
        finally:
            for task in tasks:
                task.abandoned = True

    def is_shared(self) -> bool:
        """Whether several owners have asked for something lately. This counts as asking."""
        with self._changed:
            self._note_owner(work.current())
            return time.monotonic() < self._shared_until

    def call(self, function: Callable[[], T]) -> T:
        """Run a few tens of milliseconds of other torch work, taking turns with the models."""
        if threading.current_thread() is self._thread:
            return function()
        result: T = self.run([Task(runner=_Call(function))])[0]
        return result

    def release(self, tensors: list[Any] | dict[str, Any]) -> None:
        """Have the engine's thread empty `tensors`, since freeing them may touch a GPU. It does not wait."""
        with self._changed:
            self._enqueue([Task(runner=_Call(tensors.clear), work=Work())])

    def load(self, function: Callable[[], T]) -> T:
        """Do the seconds of torch work that load a model, on a thread that ends with them.

        A thread that has run torch keeps its OpenMP workers until it ends. With two such threads alive,
        OpenMP stops spinning between operations, and every step takes over half as long again.
        Loads take turns: transformers patches its own classes during one, and two at once leave them broken.
        """
        with self._loading, ThreadPoolExecutor(1) as thread:
            return thread.submit(function).result()

    def _enqueue(self, tasks: Sequence[Task]) -> None:
        self._tasks += tasks
        if self._thread is None:
            self._thread = threading.Thread(target=self._serve, name="engine", daemon=True)
            self._thread.start()
            atexit.register(self._close, self._thread)
        self._changed.notify()

    def _note_owner(self, asking: Work) -> None:
        """The machine counts as shared for a while after two owners have asked in turn."""
        now = time.monotonic()
        if asking.owner != self._last_owner and now < self._last_asked + _SHARED_SECONDS:
            self._shared_until = now + _SHARED_SECONDS
        self._last_asked, self._last_owner = now, asking.owner

    def _serve(self) -> None:
        while not self._closing:
            self._advance(self._next_batch())

    def _close(self, thread: threading.Thread) -> None:
        """A daemon thread that is inside torch when Python exits aborts the process."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        thread.join()

    def _next_batch(self) -> list[Task]:
        with self._changed:
            while True:
                self._drop_finished_and_unwanted()
                if self._tasks:
                    break
                if self._closing:
                    return []
                self._changed.wait()
            ready = [task for task in self._tasks if task.work.urgency < Urgency.SPARE] or self._tasks
            runner = ready[0].runner
            batch = [task for task in ready if task.runner is runner]
            # The other runners go first next time.
            self._tasks = sorted(self._tasks, key=lambda task: task.runner is runner)
            return batch

    def _drop_finished_and_unwanted(self) -> None:
        for task in self._tasks:
            if not task.result.done() and not task.wanted:
                task.result.set_exception(Stopped())
        self._tasks = [task for task in self._tasks if not task.result.done()]

    def _advance(self, batch: list[Task]) -> None:
        if not batch:
            return
        spare = batch[0].work.urgency is Urgency.SPARE

        def interrupted() -> bool:
            if spare and any(task.work.urgency < Urgency.SPARE for task in self._tasks):
                return True
            return not any(task.wanted for task in batch)

        try:
            shared = time.monotonic() < self._shared_until
            with self._passing:
                batch[0].runner.advance(batch, shared=shared, interrupted=interrupted)
        except Exception as error:
            for task in batch:
                if not task.result.done():
                    task.result.set_exception(error)


def _report_until_done(tasks: Sequence[Task], report: Callable[[float | None], None]) -> None:
    results = [task.result for task in tasks]
    if wait(results, _REPORT_EVERY).not_done:
        while not all(result.done() for result in results):
            report(sum(task.share for task in tasks) / len(tasks))
            wait(results, _REPORT_EVERY)
        report(None)


@dataclass(frozen=True, eq=False)
class _Call:
    function: Callable[[], object]

    def advance(self, tasks: Sequence[Task], *, shared: bool, interrupted: Callable[[], bool]) -> None:
        tasks[0].result.set_result(self.function())


def in_parallel(function: Callable[[S], T], items: Iterable[S], threads: int) -> list[T]:
    """For torch work within a load that uses only one core by itself. These threads end with it too."""
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))


ENGINE = Engine()
