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
    def __init__(self, load: Callable[[str, Progress], T], size: Callable[[T], int], budget: int) -> None:
        self._load, self._size, self._budget = load, size, budget
        self._loadings: dict[str, Loading[T]] = {}
        self._lock = threading.Lock()

    def get(self, name: str) -> Loading[T]:
        """Start loading `name` unless that has happened."""
        with self._lock:
            now = time.monotonic()
            for old in [
                old for old in self._loadings.values() if old.failed and now > old.failed + _RETRY_AFTER
            ]:
                del self._loadings[old.name]
            if name not in self._loadings:
                self._loadings[name] = Loading(name)
                in_background(partial(self._run, self._loadings[name]))
            self._loadings[name].used = now
            return self._loadings[name]

    def _run(self, loading: Loading[T]) -> None:
        def progress(downloaded: int, total: int) -> None:
            loading.downloaded, loading.total = downloaded, total

        try:
            value = self._load(loading.name, progress)
        except Exception as error:
            loading.failed = time.monotonic()
            loading.result.set_exception(error)
        else:
            self._make_room(self._size(value))
            loading.result.set_result(value)

    def _make_room(self, needed: int) -> None:
        """Let go of those used longest ago. A scene that names one simply loads it again."""
        with self._lock:
            loaded = sorted((old for old in self._loadings.values() if old.ready), key=lambda old: old.used)
            while loaded and needed + sum(self._size(old.result.result()) for old in loaded) > self._budget:
                del self._loadings[loaded.pop(0).name]
