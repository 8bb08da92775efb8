"""The requests in flight: how many each visitor may have, and which a newer one has made pointless."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from playground.problems import Problem
from playground.runtime.work import Work
from playground.ui.host import limits


class Admission:
    def __init__(self) -> None:
        self._flying: dict[int, tuple[str | None, Work]] = {}
        self._lock = threading.Lock()

    @contextmanager
    def admit(self, visitor: str, channel: str | None = None) -> Iterator[Work]:
        """A channel is one tab of one open page. It shows one thing, so a request stops the one before."""
        work = Work(owner=visitor)
        with self._lock:
            own = [(other, doing) for other, doing in self._flying.values() if doing.owner == visitor]
            for other, doing in own:
                if channel is not None and other == channel:
                    doing.stop.set()
            if len(own) >= limits.REQUESTS_PER_VISITOR or len(self._flying) >= limits.REQUESTS_IN_ALL:
                raise Problem("busy", "too many requests are in flight; try again in a moment")
            self._flying[id(work)] = channel, work
        try:
            yield work
        finally:
            work.stop.set()
            with self._lock:
                del self._flying[id(work)]
