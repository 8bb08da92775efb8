"""Memory for what cannot be computed again. Unlike a cache, it turns a newcomer away when it is full."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from cachetools import TTLCache

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Holdings(Generic[K, V]):
    """A value goes only when it has been unused for `seconds`, or is `disposable` and room is needed."""

    def __init__(
        self, budget: int, seconds: float, size: Callable[[V], int], disposable: Callable[[V], bool]
    ) -> None:
        self._items: TTLCache[K, V] = TTLCache(budget, seconds, getsizeof=size)
        self._disposable = disposable
        self._lock = threading.Lock()

    def get(self, key: K) -> V | None:
        with self._lock:
            if (value := self._items.get(key)) is not None:
                self._items[key] = value  # Use puts its expiry off.
            return value

    def add(self, key: K, value: V) -> V | None:
        """What is now held under `key`: an earlier value, or else this one. None if there is no room."""
        with self._lock:
            items = self._items
            if key in items:
                return items[key]
            disposable = (other for other, held in list(items.items()) if self._disposable(held))
            while items.currsize + items.getsizeof(value) > items.maxsize:
                if (other := next(disposable, None)) is None:
                    return None
                del items[other]
            items[key] = value
            return value

    def discard(self, key: K) -> None:
        with self._lock:
            self._items.pop(key, None)

    def items(self) -> list[tuple[K, V]]:
        """From the one used longest ago."""
        with self._lock:
            self._items.expire()
            return list(self._items.items())
