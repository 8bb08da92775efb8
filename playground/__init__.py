"""See how a language model reads and writes.

The names are those of `public.py`. It is imported at first use, since a worker process needs none of them.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from playground.public import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        return getattr(import_module("playground.public"), name)

    def __dir__() -> list[str]:
        return __getattr__("__all__")
