"""Work on the next item while the caller handles the last result."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def map_ahead(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map`, one item ahead on another thread. It pays when `function` releases the GIL.

    Unlike `Executor.map`, it takes `items` only as they are needed.
    """
    with ThreadPoolExecutor(1, "ahead") as thread:
        last: Future[R] | None = None
        for item in items:
            following = thread.submit(function, item)
            if last is not None:
                yield last.result()
            last = following
        if last is not None:
            yield last.result()
