"""A queue for long work. A turn is one step of it, after which the visitor joins the back again."""

import itertools
import threading
from bisect import insort
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from cachetools import TTLCache

from playground.runtime import work

_KEPT_SECONDS = 10
"""A click ends the request that was waiting. The visitor's next one takes its place, if it comes by then."""


@dataclass(eq=False)
class _Place:
    visitor: str
    task: Hashable
    number: int
    served: threading.Event = field(default_factory=threading.Event)


class Queue:
    """Serves `at_once` visitors at a time, in order of arrival. No visitor has two turns at once."""

    def __init__(self, at_once: int) -> None:
        self._at_once = at_once
        self._places: list[_Place] = []
        self._numbers = itertools.count(1)
        self._kept: TTLCache[str, int] = TTLCache(1000, _KEPT_SECONDS)
        self._lock = threading.Lock()

    @contextmanager
    def turn(
        self, visitor: str, task: Hashable, meanwhile: Callable[[], None] = lambda: None
    ) -> Iterator[None]:
        with self._lock:
            place = _Place(visitor, task, self._kept.pop(visitor, 0) or next(self._numbers))
            insort(self._places, place, key=lambda place: place.number)
            self._serve()
        try:
            work.wait_until(place.served.wait, meanwhile)
            yield
        finally:
            with self._lock:
                if not place.served.is_set():
                    self._kept[visitor] = place.number
                self._places.remove(place)
                self._serve()

    @property
    def is_crowded(self) -> bool:
        """Whether anyone is waiting."""
        with self._lock:
            return not all(place.served.is_set() for place in self._places)

    def ahead_of(self, task: Hashable) -> int:
        """How many other visitors are served before `task`. 0 if it is not waiting."""
        with self._lock:
            own = next((place for place in self._places if place.task == task), None)
            if own is None or own.served.is_set():
                return 0
            ahead = (place for place in self._places if place.served.is_set() or place.number < own.number)
            return len({place.visitor for place in ahead} - {own.visitor})

    def _serve(self) -> None:
        serving = {place.visitor for place in self._places if place.served.is_set()}
        for place in self._places:
            if len(serving) < self._at_once and place.visitor not in serving:
                place.served.set()
                serving.add(place.visitor)
