"""Memory for what cannot be computed again. Unlike a cache, it turns a newcomer away when it is full."""

import math
import threading
from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeVar

from cachetools import TTLCache

from playground.runtime.memory import expire_regularly

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Holdings(Generic[K, V]):
    """A value goes only when it has been unused for `seconds`, or is `disposable` and room is needed.

    `size` is of several values together, which may share their memory.
    """

    def __init__(
        self, budget: int, seconds: float, size: Callable[[list[V]], int], disposable: Callable[[V], bool]
    ) -> None:
        self._items: TTLCache[K, V] = TTLCache(math.inf, seconds)
        self._budget, self._size, self._disposable = budget, size, disposable
        self._lock = threading.Lock()
        expire_regularly(self)

    def get(self, key: K) -> V | None:
        with self._lock:
            if (value := self._items.get(key)) is not None:
                self._items[key] = value  # Use puts its expiry off.
            return value

    def add(
        self, key: K, value: V, adapt: Callable[[V, Iterable[V]], V] = lambda value, _: value
    ) -> V | None:
        """What is now held under `key`: an earlier value, or else this one. None if there is no room.

        `adapt` lets the value share memory with those that are held.
        """
        with self._lock, self._items.timer:  # The clock stands still, so nothing expires meanwhile.
            held = dict(self._items.items())
            if key in held:
                return held[key]
            value = adapt(value, held.values())
            disposable = [other for other in held if self._disposable(held[other])]
            dropped = []
            while self._size([value, *held.values()]) > self._budget:
                if not disposable:
                    return None
                dropped.append(disposable.pop(0))
                del held[dropped[-1]]
            for other in dropped:
                del self._items[other]
            self._items[key] = value
            return value

    def discard(self, key: K) -> None:
        with self._lock:
            self._items.pop(key, None)

    def items(self, wanted: Callable[[K], bool] = lambda key: True) -> list[tuple[K, V]]:
        """From the one used longest ago."""
        with self._lock, self._items.timer:
            self._items.expire()
            return [(key, self._items[key]) for key in self._items if wanted(key)]

    def expire(self) -> None:
        with self._lock:
            self._items.expire()
