"""Give memory back to the system, even when no request comes to prompt it."""

import ctypes
import gc
import os
import platform
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol
from weakref import WeakSet

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGEST_FROM_HEAP = 32 * 2**20
"""Bytes. glibc's own thresholds rise to this and to twice this, but stand still once either has been set."""
TIDYING_SECONDS = 30


class Expiring(Protocol):
    def expire(self) -> None:
        """Drop whatever has gone unused for too long."""


_expiring: WeakSet[Expiring] = WeakSet()
_lock = threading.Lock()


def expire_regularly(holder: Expiring) -> None:
    """Have every `tidy` call its `expire`, for as long as it lives."""
    with _lock:
        _expiring.add(holder)


def exempt_from_collection() -> None:
    """Keep Python's garbage collector off all that exists now. For libraries that have just been imported.

    Walking Gradio's, torch's and transformers' objects would stop every thread for half a second at a time.
    """
    gc.freeze()


def return_freed_memory() -> None:
    """glibc would otherwise keep what heavy work has freed, hundreds of megabytes, for good."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)


def _shorten_heaps(glibc: ctypes.CDLL) -> None:
    """Threads share up to eight heaps a core, and `malloc_trim` leaves up to 64 MB at the end of each.

    Only a `free` in a heap shortens it, and new threads are given the heaps in turn. Having one heap
    would be simpler, but makes the `tokenizers` library three times slower on two cores.
    """
    count = 2 * 8 * (os.cpu_count() or 1)  # The first ones get the heaps that no thread is using.
    all_started = threading.Barrier(count, timeout=10)

    def allocate_and_free() -> None:
        bytearray(2**17)
        all_started.wait()

    glibc.mallopt(_M_TRIM_THRESHOLD, 0)
    with ThreadPoolExecutor(count) as threads:
        for _ in range(count):
            threads.submit(allocate_and_free)
    glibc.mallopt(_M_MMAP_THRESHOLD, _LARGEST_FROM_HEAP)
    glibc.mallopt(_M_TRIM_THRESHOLD, 2 * _LARGEST_FROM_HEAP)


def tidy() -> None:
    with _lock:
        holders = list(_expiring)
    for holder in holders:
        holder.expire()
    return_freed_memory()
    if _GLIBC:
        _shorten_heaps(_GLIBC)


def keep_tidy() -> None:
    """For a server's background thread. It never returns."""
    while True:
        time.sleep(TIDYING_SECONDS)
        tidy()
