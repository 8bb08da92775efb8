"""Models and tokenizers load in the background, once however many ask, and within a memory budget."""

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, TypeVar

from playground.runtime.work import Progress

T = TypeVar("T")
_RETRY_AFTER = 20.0
"""Seconds for which a failure is remembered, so that each keystroke does not try the network again."""


@dataclass
class Loading(Generic[T]):
    name: str
    result: "Future[T]" = field(default_factory=Future)
    downloaded: int = 0
    total: int = 0
    used: float = field(default_factory=time.monotonic)
    failed: float | None = None

    @property
    def ready(self) -> bool:
        return self.result.done() and self.failed is None


def in_background(function: Callable[[], object]) -> None:
    """Nobody waits for it, not even Python's exit."""
    threading.Thread(target=function, daemon=True).start()


def wait_for_any(loadings: Iterable[Loading[Any]], seconds: float) -> bool:
    """Whether one of them has loaded or failed by then."""
    return bool(wait([loading.result for loading in loadings], seconds, FIRST_COMPLETED).done)


class Loader(Generic[T]):
    def __init__(
        self,
        load: Callable[[str, Progress], T],
        size: Callable[[T], int],
        budget: int,
        *,
        shrink: Callable[[T], bool] = lambda _: True,
    ) -> None:
        """`size` is what a value takes now, which may grow as it is used.

        `shrink` empties its caches, or returns False if it is in use.
        """
        self._load, self._size, self._budget, self._shrink = load, size, budget, shrink
        self._loadings: dict[str, Loading[T]] = {}
        self._lock = threading.Lock()

    def get(self, name: str) -> Loading[T]:
        """Start loading `name` unless that has happened."""
        with self._lock:
            now = time.monotonic()
            for old in list(self._loadings.values()):
                if old.failed and now > old.failed + _RETRY_AFTER:
                    del self._loadings[old.name]
            if name not in self._loadings:
                self._loadings[name] = Loading(name)
                in_background(partial(self._run, self._loadings[name]))
            loading = self._loadings[name]
            loading.used = now
            if loading.ready:
                self._make_room(loading, loading.result.result())
            return loading

    def unload_unused(self, seconds: float) -> None:
        with self._lock:
            for loading in self._ready():
                if time.monotonic() > loading.used + seconds:
                    del self._loadings[loading.name]

    def loaded(self) -> list[T]:
        with self._lock:
            return [loading.result.result() for loading in self._ready()]

    def _ready(self) -> list[Loading[T]]:
        """From the one used longest ago."""
        return sorted((each for each in self._loadings.values() if each.ready), key=lambda each: each.used)

    def _run(self, loading: Loading[T]) -> None:
        def progress(downloaded: int, total: int) -> None:
            loading.downloaded, loading.total = downloaded, total

        try:
            value = self._load(loading.name, progress)
            with self._lock:  # A registered kind's `size` or `shrink` may raise, and those waiting must hear.
                self._make_room(loading, value)
        except Exception as error:
            loading.failed = time.monotonic()
            loading.result.set_exception(error)
        else:
            loading.result.set_result(value)

    def _make_room(self, wanted: Loading[T], value: T) -> None:
        """Shrink the others, those used longest ago first. Only if that is not enough, unload them.

        A scene that names one simply loads it again. One that is in use is left alone.
        """
        others = [other for other in self._ready() if other is not wanted]

        def is_full() -> bool:
            values = [value, *(other.result.result() for other in others)]
            return sum(map(self._size, values)) > self._budget

        idle = [other for other in others if is_full() and self._shrink(other.result.result())]
        for other in idle:
            if is_full():
                others.remove(other)
                del self._loadings[other.name]
