"""A cap on the memory and time that reading a visitor's input may take, for fuzzing parsers."""

import time
import tracemalloc
from contextlib import contextmanager

MB = 2**20


@contextmanager
def bounded(megabytes=50, seconds=2):
    """Fails if the block, whether or not it raises, passed either cap. Build the input and warm up first.

    Memory is the peak of Python's and NumPy's allocations. Time is this thread's time on the processor,
    which a busy machine does not lengthen; tracing makes it several times the usual.
    """
    tracemalloc.start()
    started = time.thread_time()
    try:
        yield
    finally:
        spent, peak = time.thread_time() - started, tracemalloc.get_traced_memory()[1] / MB
        tracemalloc.stop()
        assert peak <= megabytes, f"it took {peak:,.0f} MB, and the cap is {megabytes}"
        assert spent <= seconds, f"it took {spent:.1f} s, and the cap is {seconds}"
