"""A waiting line for heavy work, served in order of arrival."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from playground.runtime import work


@dataclass(eq=False)
class _Place:
    owner: str
    task: Hashable


class Line:
    """So many owners work at once, each on one task. All who want the same task share its turn."""

    def __init__(self, at_once: int) -> None:
        self.at_once = at_once
        self._places: list[_Place] = []
        self._lock = threading.Lock()

    @contextmanager
    def turn(self, owner: str, task: Hashable, waiting: Callable[[int], None]) -> Iterator[None]:
        """`waiting` is told how many other owners are ahead, whenever that changes."""
        place, announced = _Place(owner, task), 0
        with self._lock:
            self._places.append(place)
        try:
            while ahead := self._blocking(place):
                if (others := len(ahead - {owner})) not in (0, announced):
                    waiting(announced := others)
                work.checkpoint(0.05)
            yield
        finally:
            with self._lock:
                self._places.remove(place)

    def _blocking(self, place: _Place) -> set[str]:
        """The owners that `place` must wait behind."""
        first_owners: dict[Hashable, str] = {}
        with self._lock:
            for other in self._places:
                if other.task == place.task:
                    break
                first_owners.setdefault(other.task, other.owner)
        ahead = set(first_owners.values())
        return ahead if other.owner in ahead or len(ahead) >= self.at_once else set()
