"""A waiting line for heavy work, served in order of arrival."""

import itertools
import threading
from bisect import insort
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from playground.runtime import work
from playground.runtime.cache import Cache

_KEPT_SECONDS = 10
"""Any click stops a request. The next one, if it is for the same task and comes by then, has its place."""


@dataclass(eq=False)
class _Place:
    owner: str
    task: Hashable
    number: int
    is_served: bool = False


class Line:
    """So many owners work at once, each on one task. All who want the same task share its turn."""

    def __init__(self, at_once: int) -> None:
        self.at_once = at_once
        self._places: list[_Place] = []
        self._numbers = itertools.count(1)
        self._kept: Cache[tuple[str, Hashable], int] = Cache(1000, seconds=_KEPT_SECONDS)
        self._lock = threading.Lock()

    @contextmanager
    def turn(self, owner: str, task: Hashable, waiting: Callable[[int], None]) -> Iterator[None]:
        """`waiting` is told how many other owners are ahead, whenever that changes."""
        place, announced = self._join(owner, task), 0
        try:
            while ahead := self._serve_unless_blocked(place):
                if (others := len(ahead - {owner})) not in (0, announced):
                    waiting(announced := others)
                work.checkpoint(work.POLL)
            yield
        except work.Stopped:
            self._kept.put((owner, task), place.number)
            raise
        finally:
            with self._lock:
                self._places.remove(place)

    def _join(self, owner: str, task: Hashable) -> _Place:
        with self._lock:
            earlier = (place.number for place in self._places if (place.owner, place.task) == (owner, task))
            number = self._kept.pop((owner, task)) or next(earlier, None) or next(self._numbers)
            insort(self._places, place := _Place(owner, task, number), key=lambda place: place.number)
            return place

    def _serve_unless_blocked(self, place: _Place) -> set[str]:
        """The owners that `place` must wait behind: those being served, and those who came before it."""
        with self._lock:
            queue = sorted(self._places, key=lambda other: not other.is_served)
            leader = next(other for other in queue if other.task == place.task)
            # A task takes one turn, which counts against whoever asked for it first.
            owner_of = {other.task: other.owner for other in reversed(queue[: queue.index(leader)])}
            ahead = set(owner_of.values())
            if not leader.is_served and (leader.owner in ahead or len(ahead) >= self.at_once):
                return ahead
            place.is_served = True
            return set()
