"""Keeping what has been computed, in ways that threads can share."""

import math
import threading
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

from cachetools import LRUCache, TTLCache

from playground.runtime.memory import expire_regularly
from playground.runtime.tasks import once

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
MB = 2**20


class lazy(Generic[V]):
    """A property that is computed once, however many threads ask for it at the same time.

    Python 3.11's `cached_property` holds one lock for all instances, so forty visitors asking
    for `run.logits` would queue up one by one instead of forming a batch.
    """

    def __init__(self, compute: Callable[[Any], V]) -> None:
        self._compute = compute
        self._computing: dict[int, threading.Lock] = {}
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> V:
        if instance is None:
            return self  # type: ignore[return-value]
        name, known = self._compute.__name__, vars(instance)
        with self._computing.setdefault(id(instance), threading.Lock()):
            try:
                value: V = known[name] if name in known else known.setdefault(name, self._compute(instance))
            finally:
                self._computing.pop(id(instance), None)
        return value


class Cache(Generic[K, V]):
    """Drops what was used longest ago, and whatever has gone unused for `seconds`."""

    def __init__(
        self, budget: int, size: Callable[[V], int] = lambda _: 1, seconds: float = math.inf
    ) -> None:
        self._expires = seconds < math.inf
        # A look-up in a TTLCache is ten times slower, since it reads the clock.
        self._items: LRUCache[K, V] | TTLCache[K, V] = (
            TTLCache(budget, seconds, getsizeof=size) if self._expires else LRUCache(budget, size)
        )
        self._lock = threading.Lock()
        expire_regularly(self)

    @property
    def used(self) -> int:
        """How much of the budget is taken."""
        with self._lock:
            return int(self._items.currsize)

    def get(self, key: K) -> V | None:
        with self._lock:
            value = self._items.get(key)
            if value is not None and self._expires:
                self._items[key] = value  # Use puts its expiry off.
            return value

    def put(self, key: K, value: V) -> V:
        """Keep `value`, unless it alone is over the budget."""
        with self._lock:
            if self._items.getsizeof(value) <= self._items.maxsize:
                self._items[key] = value
        return value

    def get_or_make(self, key: K, make: Callable[[], V]) -> V:
        value = self.get(key)
        return self.put(key, make()) if value is None else value

    def get_or_make_once(self, key: K, make: Callable[[], V]) -> V:
        """As `get_or_make`, but those who miss at the same time wait for one of them to make it."""
        value = self.get(key)
        return once((self, key), lambda: self.get_or_make(key, make)) if value is None else value

    def expire(self) -> None:
        if isinstance(self._items, TTLCache):
            with self._lock:
                self._items.expire()
