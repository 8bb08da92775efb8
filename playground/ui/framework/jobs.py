"""Long work, such as scoring a novel, writing continuations or training.

Any click ends the request that is doing it. So a job keeps its state after every step, and that it was
asked for is noted outside the request: the next one carries on. Being asked for is not in the scene, since a
link or a reload must start nothing. Equal jobs run once, and all who asked see the progress.
"""

import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, cast

from playground.problems import Problem
from playground.runtime import work
from playground.runtime.cache import Cache
from playground.runtime.fingerprint import check_self_contained, fingerprint
from playground.runtime.holdings import Holdings
from playground.runtime.lines import Line
from playground.runtime.sharing import SharedProgress
from playground.ui.framework.memo import Remembered
from playground.ui.framework.page import Page
from playground.ui.host import limits

P = ParamSpec("P")
T = TypeVar("T")
_RENDER_EVERY = 0.2
"""Seconds between two pictures of a job. Rendering never takes more than a fifth of the time."""


@dataclass
class _Record(Generic[T]):
    progress: SharedProgress[T]
    nbytes: int
    visitors: set[str] = field(default_factory=set)
    """Those who have asked for it. Nobody else is shown that it exists."""


_RECORDS: Holdings[str, _Record[Any]] = Holdings(
    limits.JOB_BYTES,
    limits.STORED_SECONDS,
    size=lambda records: sum(record.nbytes + 1024 for record in records),
    disposable=lambda record: record.progress.finished or record.progress.state is None,
)
_ASKED: Cache[tuple[str, str, str], str] = Cache(50 * limits.REQUESTS_IN_ALL, seconds=limits.STORED_SECONDS)
"""By visitor, page and name, the key of the job that is to go on."""
_LAST: Cache[tuple[str, str], str] = Cache(50 * limits.REQUESTS_IN_ALL, seconds=limits.STORED_SECONDS)
"""By visitor and name, the key of the job that was last asked for."""


class Job(Generic[T]):
    def __init__(
        self,
        page: Page,
        name: str,
        steps: Callable[Concatenate[T | None, P], Iterator[T]],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> None:
        """`steps(state, *args)` yields the states that follow `state`, which at first is None.

        A page runs one job of each `name`. With other arguments it is another job, not yet asked for.
        """
        check_self_contained(steps)
        self.key = fingerprint(steps, args, kwargs)
        self._resume: Callable[[T | None], Iterator[T]] = lambda state: steps(state, *args, **kwargs)
        self._page, self._visitor, self._name = page, page.library.visitor, name
        self._place = self._visitor, page.id, name

    @property
    def state(self) -> T | None:
        return cast("T | None", _state_of(self.key, self._visitor))

    @property
    def last_state(self) -> T | None:
        """Of the job of this name that the visitor last asked for, whatever its arguments."""
        return cast("T | None", last_state(self._page, self._name))

    @property
    def is_asked(self) -> bool:
        return _ASKED.get(self._place) == self.key and _RECORDS.get(self.key) is not None

    def ask(self, nbytes: int, start: T | None = None) -> None:
        """`nbytes` is the most that its state will take. A new job begins from `start`."""
        record = _RECORDS.add(self.key, _Record(SharedProgress(start), nbytes))
        if record is None:
            raise Problem("server_full", "the server has no room for more")
        record.visitors.add(self._visitor)
        record.progress.finished = False  # If it is, its first step will say so again.
        _ASKED.put(self._place, self.key)
        _LAST.put((self._visitor, self._name), self.key)

    def drop(self) -> None:
        """Stop, and keep what is done."""
        work.checkpoint()  # The request that has ended this one may have just asked for it.
        _ASKED.pop(self._place)


def last_state(page: Page, name: str) -> Any:
    """Of the job of this name that the visitor last asked for, or None."""
    visitor = page.library.visitor
    return _state_of(_LAST.get((visitor, name)) or "", visitor)


def _state_of(key: str, visitor: str) -> Any:
    record = _RECORDS.get(key)
    return record.progress.state if record and visitor in record.visitors else None


def run(page: Page, jobs: Sequence[Job[Any]], show: Callable[[], object], line: Line | None = None) -> None:
    """Finish those of `jobs` that are asked for, a step of each in turn, calling `show` now and then.

    Afterwards none is asked for, so settings that are changed and changed back start nothing.
    """
    running = {job: record.progress for job in jobs if job.is_asked and (record := _RECORDS.get(job.key))}
    if running:
        page.before_long_work()
        turn = in_turn(page, line, tuple(job.key for job in running)) if line else nullcontext()
        try:
            with turn, work.urgency(work.Urgency.BULK):
                _advance(page, running, show)
        finally:
            for progress in running.values():
                progress.rest()
    for job in jobs:
        job.drop()


@contextmanager
def in_turn(page: Page, line: Line, task: Hashable) -> Iterator[None]:
    """Wait in `line`, showing the place in it. The work inside is bulk work."""
    has_waited = False

    def show_place(ahead: int) -> None:
        nonlocal has_waited
        has_waited = True
        page.progress(page.t("page.waiting", n=ahead))

    try:
        with line.turn(page.library.visitor, task, show_place), work.urgency(work.Urgency.BULK):
            page.progress("")
            if has_waited:  # Or the place in line would stay on show while the work is done.
                page.flush()
            yield
    finally:
        page.progress("")


def computed(page: Page, line: Line, function: Remembered[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """`function(*args)`, in a turn unless it is known."""
    if (known := function.known(*args, **kwargs)) is not None:
        return known
    with in_turn(page, line, function.key(*args, **kwargs)):
        return function(*args, **kwargs)


def _advance(page: Page, running: dict[Job[Any], SharedProgress[Any]], show: Callable[[], object]) -> None:
    due = time.monotonic() + _RENDER_EVERY
    while unfinished := [job for job, progress in running.items() if not progress.finished]:
        for job in unfinished:
            running[job].advance(job._resume)
        if (started := time.monotonic()) > due:
            show()
            page.flush()
            due = time.monotonic() + _RENDER_EVERY * max(1, 20 * (time.monotonic() - started))
