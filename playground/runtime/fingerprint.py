"""A short name for a value, equal only for equal values: what caches, parts and tasks are keyed by.

A key that is written by hand can leave something out. So a cached function is keyed by all of its
arguments, and may have nothing else to read.
"""

import hashlib
import io
import pickle
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from enum import Enum
from types import BuiltinFunctionType, FunctionType
from typing import Any

import numpy as np
from pydantic import BaseModel

_PLAIN = (str, tuple, range, Enum, np.ndarray, np.generic, np.dtype, type, FunctionType, BuiltinFunctionType)


def fingerprint(*values: object) -> str:
    """Of plain data, arrays, dataclasses, and objects that name themselves by an `identity`.

    Anything else, such as a lambda or a page, is a TypeError or a PicklingError.
    """
    file = io.BytesIO()
    pickler = _Pickler(file)
    pickler.fast = True  # Or it would tell one object used twice from two equal ones.
    pickler.dump(values)
    return hashlib.sha256(file.getbuffer()).hexdigest()[:20]


def check_self_contained(function: Callable[..., object]) -> None:
    """A closure could read values that are not among its arguments."""
    if function.__closure__:
        raise TypeError(f"{function.__qualname__} must take {function.__code__.co_freevars} as arguments")


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Pickle does not ask this about the built-in types, so long lists of ids stay quick."""
        if isinstance(value, _PLAIN):
            return NotImplemented
        if hasattr(value, "identity"):
            return str, (value.identity,)
        if isinstance(value, BaseModel):
            return type(value), (vars(value),)
        if is_dataclass(value):
            return str, (_of_dataclass(value),)
        raise TypeError(f"a {type(value).__name__} has no fingerprint")


def _of_dataclass(value: Any) -> str:
    """A frozen one keeps its fingerprint, since it may hold a whole novel's tokens."""
    known: str | None = vars(value).get("_fingerprint")
    if known is None:
        known = fingerprint(type(value), *(getattr(value, field.name) for field in fields(value)))
        if value.__dataclass_params__.frozen:
            vars(value)["_fingerprint"] = known
    return known
