"""Whether something that threads share is in use, so that its caches are emptied only when it is idle."""

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary


class Usage:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._calls = 0
        self._last_used = time.monotonic()
        self._locks: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()

    @contextmanager
    def call(self) -> Iterator[None]:
        with self._lock:
            self._calls += 1
        try:
            yield
        finally:
            with self._lock:
                self._calls -= 1
                self._last_used = time.monotonic()

    def lock_for(self, key: Hashable) -> threading.Lock:
        """The same lock for equal keys, for as long as anyone refers to it."""
        with self._lock:
            return self._locks.setdefault(key, threading.Lock())

    def if_idle(self, seconds: float, function: Callable[[], None]) -> bool:
        """Run `function` unless there has been a call within `seconds`. No call starts until it returns."""
        with self._lock:
            is_idle = not self._calls and time.monotonic() >= self._last_used + seconds
            if is_idle:
                function()
            return is_idle
