"""Give freed memory back to the system."""

import ctypes
import platform


def return_freed_memory() -> None:
    """glibc would otherwise sit on what heavy work has freed, hundreds of megabytes, for good."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
