"""Work that several threads ask for is done once."""

import threading
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

from playground.runtime import work

T = TypeVar("T")


class SingleFlight:
    """The first caller with a key does the work, and the others get its result."""

    def __init__(self) -> None:
        self._flights: dict[Hashable, Future[Any]] = {}
        self._lock = threading.Lock()

    def run(self, key: Hashable, make: Callable[[], T]) -> T:
        """If the first caller is stopped, one of the others takes over.

        Only spare work waits for spare work, which on a busy server may not run for seconds.
        """
        key = key, work.current().urgency is work.Urgency.SPARE
        while True:
            own: Future[T] = Future()
            with self._lock:
                flight: Future[T] = self._flights.setdefault(key, own)
            if flight is own:
                return self._lead(key, own, make)
            work.wait_for(flight)
            if not isinstance(flight.exception(), work.Stopped):
                return flight.result()

    def _lead(self, key: Hashable, flight: "Future[T]", make: Callable[[], T]) -> T:
        try:
            try:
                value = make()
            finally:
                with self._lock:
                    del self._flights[key]
        except BaseException as error:
            flight.set_exception(error)
            raise
        flight.set_result(value)
        return value


class SharedProgress(Generic[T]):
    """Long work as a series of states. Whichever thread is free takes the next step, and all see it."""

    def __init__(self, state: T | None = None) -> None:
        self.state = state
        self.finished = False
        self._steps: Iterator[T] | None = None
        self._lock = threading.Lock()

    def advance(self, resume: Callable[[T | None], Iterator[T]]) -> None:
        """Take a step, or wait a moment for the thread that is. `resume` gives the states after one."""
        work.checkpoint()
        if not self._lock.acquire(blocking=False):
            work.checkpoint(work.POLL)
            return
        try:
            steps, self._steps = self._steps or resume(self.state), None  # One that raises is spent.
            self.state, self._steps = next(steps), steps
        except StopIteration:
            self.finished = True
        finally:
            self._lock.release()

    def rest(self) -> None:
        """Keep the state alone: the steps may hold a whole model."""
        self._steps = None
