"""The one kind of error that users are meant to see, and the checks that raise it."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import TypeVar

T = TypeVar("T")


class Problem(ValueError):
    """Something the user can put right.

    The message is for Python callers. The page words `code` and `values` in the visitor's language.
    """

    def __init__(self, code: str, message: str, /, **values: object) -> None:
        super().__init__(message)
        self.code = code
        self.values = values

    def __reduce__(self) -> tuple[object, ...]:
        """So that it can come back from another process."""
        return type(self), (self.code, str(self)), vars(self)


def check_number(name: str, value: object, low: float, high: float = math.inf) -> float:
    """Return `value` if it is a finite number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not abs(value) < 1e300:  # type: ignore[operator]
        raise Problem("not_a_number", f"{name} must be a number, not {value!r}", name=name, value=value)
    if float(value) < low:
        message = f"{name} must be at least {low}, not {value}"
        raise Problem("too_small", message, name=name, value=value, limit=low)
    if float(value) > high:
        message = f"{name} must be at most {high}, not {value}"
        raise Problem("too_large", message, name=name, value=value, limit=high)
    return float(value)


def check_whole(name: str, value: object, low: int, high: float = math.inf) -> int:
    """Return `value` if it is a whole number from `low` to `high`."""
    number = check_number(name, value, low, high)
    if not number.is_integer():
        raise Problem("not_whole", f"{name} must be a whole number, not {value}", name=name, value=value)
    return int(value if isinstance(value, Integral) else number)


def check_choice(name: str, value: object, allowed: Sequence[T]) -> T:
    """Return `value` if it is one of `allowed`."""
    if value not in allowed:
        message = f"{name} must be one of {', '.join(map(str, allowed))}, not {value!r}"
        raise Problem("bad_value", message, name=name, value=value)
    return allowed[allowed.index(value)]


def check_text(text: object) -> bytes:
    """Return the UTF-8 of `text`, which half of a surrogate pair does not have."""
    if not isinstance(text, str):
        kind = type(text).__name__
        raise Problem("not_text", f"text must be a str, not {kind}", kind=kind)
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        point, position = f"U+{ord(text[error.start]):04X}", error.start + 1
        message = f"character {position} of the text is a lone surrogate ({point})"
        raise Problem("lone_surrogate", message, point=point, position=position) from None
