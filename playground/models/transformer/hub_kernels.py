"""Keep transformers from downloading and running compiled kernels while it loads a model for us.

Merely importing its GPT-Neo does that, whatever `USE_HUB_KERNELS` says. Every route ends in one function of
the `kernels` package, so that is wrapped. Other code in the same process can still use it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import kernels
from transformers.integrations import hub_kernels

_refusing = ContextVar("refusing_hub_kernels", default=False)
_get_kernel = kernels.get_kernel


@contextmanager
def without_hub_kernels() -> Iterator[None]:
    token = _refusing.set(True)
    try:
        yield
    finally:
        _refusing.reset(token)


def _guarded(name: str, *arguments: Any, **options: Any) -> Any:
    if _refusing.get():
        raise FileNotFoundError(f"the kernel {name} is remote code, which is never run")
    return _get_kernel(name, *arguments, **options)


vars(kernels)["get_kernel"] = vars(hub_kernels)["get_kernel_hub"] = _guarded
