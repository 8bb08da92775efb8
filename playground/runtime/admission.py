"""The requests in flight: how many each visitor may have, which a newer one ends, and their threads."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from playground.problems import Problem
from playground.runtime.work import Stopped, Work, doing


class Admission:
    def __init__(self, per_visitor: int, in_all: int) -> None:
        self._per_visitor, self._in_all = per_visitor, in_all
        self._flying: list[tuple[str | None, Work]] = []
        self._lock = threading.Lock()
        # A thread for every admitted request, so a slider never waits for one that waits for the model.
        self._threads = ThreadPoolExecutor(in_all, "request")

    @contextmanager
    def admit(self, visitor: str, channel: str | None = None) -> Iterator[Work]:
        """A channel is one tab of one open page. It shows one thing, so a request stops the one before."""
        work = Work(owner=visitor)
        with self._lock:
            own = [(other, earlier) for other, earlier in self._flying if earlier.owner == visitor]
            for other, earlier in own:
                if channel is not None and other == channel:
                    earlier.stop.set()
            if len(own) >= self._per_visitor or len(self._flying) >= self._in_all:
                raise Problem("busy", "too many requests are in flight; try again in a moment")
            self._flying.append((channel, work))
        try:
            yield work
        finally:
            work.stop.set()
            with self._lock:
                self._flying.remove((channel, work))

    async def run(self, work: Work, function: Callable[[], None]) -> None:
        """Do admitted work on a thread, until it ends or is stopped."""

        def run() -> None:
            with doing(work), suppress(Stopped):
                function()

        await asyncio.get_running_loop().run_in_executor(self._threads, run)


class Quota:
    """Memory that requests take a little at a time, and give back when they are done."""

    def __init__(self, nbytes: int) -> None:
        self._left = nbytes
        self._lock = threading.Lock()

    @contextmanager
    def share(self) -> Iterator[Callable[[int], None]]:
        """Yields the function that takes so many bytes more."""
        taken = 0

        def take(nbytes: int) -> None:
            nonlocal taken
            with self._lock:
                if nbytes > self._left:
                    raise Problem("busy", "too much is being sent at once; try again in a moment")
                self._left, taken = self._left - nbytes, taken + nbytes

        try:
            yield take
        finally:
            with self._lock:
                self._left += taken
