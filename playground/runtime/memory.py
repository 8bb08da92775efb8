"""Give memory back to the system, even when no request comes to prompt it."""

import ctypes
import gc
import logging
import platform
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol
from weakref import WeakSet

import psutil

from playground.runtime.cores import usable_cores

_log = logging.getLogger(__name__)
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8
TIDYING_SECONDS = 30


class Expiring(Protocol):
    def expire(self) -> None:
        """Drop whatever has gone unused for too long."""


_expiring: WeakSet[Expiring] = WeakSet()
_lock = threading.Lock()


def usable_memory() -> int:
    """In bytes: the machine's, or its cgroup's limit if that is less."""
    total = int(psutil.virtual_memory().total)
    with suppress(OSError, ValueError):  # Without a limit, the file says "max".
        return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total


def expire_regularly(holder: Expiring) -> None:
    """Have every `tidy` call its `expire`, for as long as it lives."""
    with _lock:
        _expiring.add(holder)


@contextmanager
def exempt_from_collection() -> Iterator[None]:
    """For importing libraries: keep Python's garbage collector off all that exists by the end of the block.

    Walking Gradio's, torch's and transformers' objects would add a tenth to start-up, and later stop
    every thread for half a second at a time.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def return_freed_memory() -> None:
    """glibc would otherwise keep what heavy work has freed, hundreds of megabytes, for good."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)


def limit_heaps() -> None:
    """Apply glibc's limit of eight heaps a core to the usable cores, and not to the host's.

    `malloc_trim` leaves up to 64 MB at the end of each heap. With only one heap, `tokenizers` would be
    three times slower on two cores.
    """
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 8 * usable_cores())


def tidy() -> None:
    with _lock:
        holders = list(_expiring)
    for holder in holders:
        try:
            holder.expire()
        except Exception:  # A registered kind's `clear_caches` may raise anything.
            _log.exception("Could not tidy a %s", type(holder).__name__)
    return_freed_memory()


def keep_tidy() -> None:
    """For a server's background thread. It never returns."""
    while True:
        time.sleep(TIDYING_SECONDS)
        tidy()
