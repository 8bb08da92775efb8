"""Results that all visitors share, and that can be computed again: a long text's tokens, say."""

from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeVar

from playground.runtime.cache import Cache
from playground.runtime.fingerprint import check_self_contained, fingerprint
from playground.ui.host import limits

P = ParamSpec("P")
T = TypeVar("T")
_RESULTS: Cache[str, tuple[Any, int]] = Cache(
    limits.REMEMBERED_BYTES, lambda entry: entry[1], limits.STORED_SECONDS
)
_LONG_TEXTS: Cache[str, tuple[str]] = Cache(8, seconds=60)
"""Their fingerprints. A click on a novel asks for several results, and hashing it takes 1 ms."""


class Remembered(Generic[P, T]):
    def __init__(self, function: Callable[P, T], size: Callable[[T], int]) -> None:
        check_self_contained(function)
        self._function, self._size = function, size

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T:
        def compute() -> tuple[T, int]:
            value = self._function(*args, **kwargs)
            return value, self._size(value) + 1024

        value: T = _RESULTS.get_or_make_once(self.key(*args, **kwargs), compute)[0]
        return value

    def known(self, *args: P.args, **kwargs: P.kwargs) -> T | None:
        """The result, if it needs no work."""
        entry = _RESULTS.get(self.key(*args, **kwargs))
        return entry[0] if entry else None

    def key(self, *args: P.args, **kwargs: P.kwargs) -> str:
        return fingerprint(self._function.__module__, self._function.__name__, [*map(_brief, args)], kwargs)


def _brief(argument: object) -> object:
    if isinstance(argument, str) and len(argument) > limits.PROMPT_CHARACTERS:
        return _LONG_TEXTS.get_or_make(argument, lambda: (fingerprint(argument),))
    return argument


def remembered(size: Callable[[Any], int]) -> Callable[[Callable[P, T]], Remembered[P, T]]:
    """Compute a function once for equal arguments, however many ask at once. `size` is of a result, in bytes.

    The arguments are not kept, so a model among them can still be unloaded.
    """
    return lambda function: Remembered(function, size)
