"""The task table. A task is long work on some content, and equal tasks run once.

A task has no thread. The requests that want it take its steps, one at a time, and all see its state.
"""

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, cast
from weakref import WeakValueDictionary

from playground.problems import Problem
from playground.runtime import work
from playground.runtime.memory import expire_regularly

T = TypeVar("T")
_LEAST_BYTES = 128 * 1024
"""Every claim is charged at least this, which bounds their number."""


class Progress(Generic[T]):
    """How far a task has come."""

    def __init__(self, state: T | None) -> None:
        self.state, self.steps_taken, self.finished = state, 0, False
        self._following: Iterator[T] | None = None
        self._lock = threading.Lock()

    @contextmanager
    def locked(self, meanwhile: Callable[[], None]) -> Iterator[None]:
        work.wait_until(lambda seconds: self._lock.acquire(timeout=seconds), meanwhile)
        try:
            yield
        finally:
            self._lock.release()

    def step(self, states_after: Callable[[T | None], Iterator[T]]) -> None:
        """Call this while `locked`."""
        following = self._following or states_after(self.state)
        self._following = None  # A generator that raises is spent, so the next step would need a new one.
        try:
            self.state, self._following = next(following), following
            self.steps_taken += 1
        except StopIteration:
            self.finished = True

    def pause(self) -> None:
        """Keep only the state: the generator may hold a whole model."""
        self._following = None


_IN_USE: WeakValueDictionary[Hashable, Progress[Any]] = WeakValueDictionary()
"""By key, every task that a request or a claim holds."""
_IN_USE_LOCK = threading.Lock()


def _shared(key: Hashable, state: T | None = None) -> Progress[T]:
    with _IN_USE_LOCK:
        return _IN_USE.setdefault(key, Progress(state))


def once(key: Hashable, make: Callable[[], T], meanwhile: Callable[[], None] = lambda: None) -> T:
    """A task of one step. Of those who ask at the same time, one makes it; if that one stops, the next.

    Only spare work waits for spare work, which on a busy server may not run for seconds.
    """
    progress: Progress[T] = _shared((key, work.current().urgency is work.Urgency.SPARE))
    with progress.locked(meanwhile):
        if not progress.finished:
            progress.state, progress.finished = make(), True
    return cast(T, progress.state)


@dataclass(eq=False)
class Claim:
    """One visitor's hold on a task."""

    visitor: str
    name: str
    key: str
    progress: Progress[Any]
    nbytes: int
    automatic: bool
    """No button asked for it, so the page will start it again whenever it is needed."""
    pages: set[str] = field(default_factory=set)
    """The visitor's open pages on which it is running. With none, it is stopped."""
    interrupt: threading.Event | None = None
    """Ends the step under way, if a click alone does not."""
    used: float = field(default_factory=lambda: time.monotonic())

    @property
    def is_protected(self) -> bool:
        return not (self.automatic or self.progress.finished)


class TaskTable:
    """Keeps tasks between requests. One visitor's unfinished task never gives way to another's."""

    def __init__(self, budget: int, quota: int, seconds: float) -> None:
        """`quota` is the bytes for one visitor's unfinished tasks. What is unused for `seconds` expires."""
        self._budget, self._quota, self._seconds = budget, quota, seconds
        self._claims: list[Claim] = []
        """The oldest first."""
        self._lock = threading.Lock()
        expire_regularly(self)

    def claims(self, visitor: str, name: str) -> list[Claim]:
        """The latest first."""
        with self._lock:
            return [
                claim for claim in reversed(self._claims) if (claim.visitor, claim.name) == (visitor, name)
            ]

    def start(
        self, visitor: str, page: str, name: str, key: str, nbytes: int, state: object, *, automatic: bool
    ) -> tuple[Claim, int]:
        """Returns the claim, and how many of the visitor's unfinished tasks gave way to it.

        A task that nobody holds yet begins from `state`.
        """
        new = Claim(visitor, name, key, _shared(key, state), max(nbytes, _LEAST_BYTES), automatic, {page})
        with self._lock:
            named = [claim for claim in self._claims if (claim.visitor, claim.name) == (visitor, name)]
            for claim in named:
                if claim.key == key:
                    new.pages, new.interrupt = claim.pages | {page}, claim.interrupt
            replaced = [claim for claim in named if claim.key == key or claim.automatic]
            others = [claim for claim in self._claims if claim not in replaced]
            kept = self._with_room_for(new, page, others)
            self._claims = [*kept, new]
            return new, sum(claim.is_protected for claim in set(others) - set(kept))

    def expire(self) -> None:
        with self._lock:
            self._claims = [claim for claim in self._claims if time.monotonic() < claim.used + self._seconds]

    def _with_room_for(self, new: Claim, page: str, claims: list[Claim]) -> list[Claim]:
        """Those of `claims` that stay. If there is no room, the newcomer is refused and all of them do."""
        protected = [claim for claim in claims if claim.is_protected]
        disposable = [claim for claim in claims if not claim.is_protected]
        if new.is_protected:
            own = [claim for claim in protected if claim.visitor == new.visitor]
            # Stopped ones go first, and then those of other pages, which may have been closed.
            giving_way = [claim for claim in own if page not in claim.pages or claim.name == new.name]
            for claim in sorted(giving_way, key=lambda claim: bool(claim.pages)):
                if _bytes([new, *own]) > self._quota or _bytes([new, *protected]) > self._budget:
                    own.remove(claim)
                    protected.remove(claim)
            if _bytes([new, *protected]) > self._budget:
                raise Problem("server_full", "the server has no room for more")
        while disposable and _bytes([new, *protected, *disposable]) > self._budget:
            del disposable[0]
        staying = {*protected, *disposable}
        return [claim for claim in claims if claim in staying]


def _bytes(claims: list[Claim]) -> int:
    """Equal tasks count once."""
    return sum({claim.key: claim.nbytes for claim in claims}.values())
