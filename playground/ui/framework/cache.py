"""Results that all visitors share, and that can be computed again: a long text's tokens, say."""

from collections.abc import Callable, Sequence
from functools import update_wrapper
from typing import Any, Generic, TypeVar, TypeVarTuple

from playground.runtime.cache import Cache
from playground.runtime.fingerprint import check_self_contained, fingerprint
from playground.ui.host import limits

Args = TypeVarTuple("Args")
T = TypeVar("T")
_RESULTS: Cache[str, tuple[Any, int]] = Cache(
    limits.CACHED_BYTES, lambda entry: entry[1], limits.STORED_SECONDS
)
_LONG_TEXTS: Cache[str, tuple[str]] = Cache(8, seconds=60)
"""Their fingerprints. A click on a novel asks for several results, and hashing it takes 1 ms."""


class Cached(Generic[*Args, T]):
    def __init__(self, function: Callable[[*Args], T], size: Callable[[T], int]) -> None:
        self._function, self._size = function, size
        update_wrapper(self, function)

    def __call__(self, *args: *Args) -> T:
        def compute() -> tuple[T, int]:
            value = self._function(*args)
            return value, self._size(value) + 1024

        value: T = _RESULTS.get_or_make_once(key_of(self, args), compute)[0]
        return value

    def known(self, *args: *Args) -> T | None:
        """The result, if it needs no work."""
        entry = _RESULTS.get(key_of(self, args))
        return entry[0] if entry else None


def cached(size: Callable[[Any], int]) -> Callable[[Callable[[*Args], T]], Cached[*Args, T]]:
    """Compute a function once for equal arguments, however many ask at once. `size` is of a result, in bytes.

    The arguments are not kept, so a model among them can still be unloaded.
    """
    return lambda function: Cached(function, size)


def key_of(function: Callable[..., object], args: Sequence[object]) -> str:
    """Equal only for equal calls."""
    function = getattr(function, "__wrapped__", function)
    check_self_contained(function)
    return fingerprint(function.__module__, function.__qualname__, [*map(_brief, args)])


def _brief(argument: object) -> object:
    if isinstance(argument, str) and len(argument) > limits.PROMPT_CHARACTERS:
        return _LONG_TEXTS.get_or_make(argument, lambda: (fingerprint(argument),))
    return argument
