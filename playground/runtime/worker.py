"""A value that lives, and is used, in a process of its own.

A library's native code may keep every other thread waiting for seconds, and cannot be stopped half-way.
A process keeps nobody waiting, can be ended at any time, and its memory can be measured and limited.
`multiprocessing` would import the program's main module again in each one.
"""

import math
import os
import pickle
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, Generic, TypeVar

import psutil

from playground.runtime import work
from playground.runtime.memory import return_freed_memory

T = TypeVar("T")
R = TypeVar("R")
_CLOSE_WATCH = 0.005
_restarting = threading.Lock()
"""One at a time, since each takes a core and up to its `most_bytes`."""


class Worker(Generic[T]):
    """It holds one value, and ends when nothing refers to it. Functions, arguments and results are pickled.

    A value that takes over `most_bytes` to make is a MemoryError.
    """

    def __init__(self, make: Callable[[], T], most_bytes: float = math.inf) -> None:
        self._start = partial(_Process, make, most_bytes)
        self._process = self._start()

    @property
    def nbytes(self) -> int:
        """The memory that it takes now."""
        return self._process.nbytes

    def call(
        self, function: Callable[..., R], *args: object, meanwhile: Callable[[], None] | None = None
    ) -> R:
        """`function(value, *args)`. Calls take turns. One that has begun goes on if its caller is stopped.

        If the process has died, a new one makes the value again. If that dies too, it is a ChildProcessError.
        `meanwhile` is called every few milliseconds until the answer has come.
        """
        process = self._process
        try:
            result: R = process.ask((function, args), meanwhile=meanwhile)
        except ChildProcessError:
            self._replace(process)
            result = self._process.ask((function, args), meanwhile=meanwhile)
        return result

    def _replace(self, dead: "_Process") -> None:
        work.wait_until(lambda timeout: _restarting.acquire(timeout=timeout))
        try:
            if self._process is dead:  # Otherwise another caller has replaced it.
                self._process = self._start()
        finally:
            _restarting.release()


class _Process:
    def __init__(self, make: Callable[[], object], most_bytes: float) -> None:
        self._child = psutil.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for the parent alone.
        )
        self._thread = ThreadPoolExecutor(1, "process")
        self._processes: list[psutil.Process] = [self._child]
        """The interpreter is last. In a virtual environment on Windows, the child only launches it."""
        self._end = weakref.finalize(self, _end, self._processes, self._thread)
        try:
            self._processes.append(psutil.Process(self.ask(os.getpid)))
            self.ask(make, most_bytes)
        except BaseException:
            self._end()
            raise

    @property
    def nbytes(self) -> int:
        with suppress(psutil.NoSuchProcess):
            return int(self._processes[-1].memory_info().rss)
        return 0

    def ask(
        self, request: object, most_bytes: float = math.inf, meanwhile: Callable[[], None] | None = None
    ) -> Any:
        def check_memory() -> None:
            if self.nbytes > most_bytes:
                raise MemoryError

        answer = self._thread.submit(_exchange, self._child, request)
        try:
            work.wait_for(answer, meanwhile or check_memory, _CLOSE_WATCH if meanwhile else work.POLL)
        finally:
            answer.cancel()
        result, error = answer.result()
        if error:
            raise error
        return result


def _exchange(child: Any, request: object) -> Any:
    try:
        pickle.dump(request, child.stdin)
        child.stdin.flush()
        return pickle.load(child.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        raise ChildProcessError("the process has ended") from None


def _end(processes: list[Any], thread: ThreadPoolExecutor) -> None:
    for process in reversed(processes):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    child = processes[0]
    child.wait()
    thread.shutdown(wait=False)
    for pipe in (child.stdin, child.stdout):
        with suppress(OSError):
            pipe.close()


def serve() -> None:
    """The child's side. It ends when the parent closes the pipe, or itself ends."""
    requests, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints is no answer.
    value: object = None

    def answer(compute: Callable[[], object]) -> None:
        outcome: tuple[object, Exception | None]
        try:
            outcome = compute(), None
        except Exception as error:
            outcome = None, error
        pickle.dump(outcome, answers)
        answers.flush()

    def make() -> None:
        nonlocal value
        value = pickle.load(requests)()
        return_freed_memory()

    with suppress(EOFError, BrokenPipeError):
        answer(pickle.load(requests))  # `os.getpid`
        answer(make)
        while True:
            function, args = pickle.load(requests)
            answer(partial(function, value, *args))
