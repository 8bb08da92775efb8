"""How urgent the present thread's work is, and whether anyone still wants it.

A caller sets these once, around everything that it does; the model layer reads them.
So no function in between has to pass a priority or a stop flag along.
"""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

Progress = Callable[[int, int], None]
"""Called with the bytes downloaded so far, and the bytes in all."""
POLL = 0.05
"""Seconds between a waiting thread's checks on whether its work is still wanted."""


class Urgency(IntEnum):
    NOW = 0
    """Someone is waiting for this one answer."""
    BULK = 1
    """Long work that was asked for, such as scoring a novel. It gets a share of the time."""
    SPARE = 2
    """Work that nobody has asked for yet. It yields to all else and is dropped under load."""


class Stopped(Exception):
    """The work is no longer wanted, or was spare work and the machine is busy."""


@dataclass(frozen=True, eq=False)
class Work:
    urgency: Urgency = Urgency.NOW
    stop: threading.Event = field(default_factory=threading.Event)
    owner: str | None = None
    """Whose work this is. The model layer shares its time out between owners."""
    abandoned: threading.Event = field(default_factory=threading.Event)
    """Set, with `stop`, when the visitor has left. A newer request of theirs sets only `stop`."""
    report: Callable[[float | None], None] | None = None
    """While someone waits for a slow model, it is told the share that is done, and None afterwards."""


_UNSTOPPED = Work()
_current = ContextVar("work", default=_UNSTOPPED)


def current() -> Work:
    return _current.get()


@contextmanager
def doing(work: Work) -> Iterator[None]:
    before = current()
    _current.set(work)
    try:
        yield
    finally:
        _current.set(before)


@contextmanager
def urgency(level: Urgency) -> Iterator[None]:
    """Make the work inside no more urgent than `level`."""
    with doing(replace(current(), urgency=max(level, current().urgency))):
        yield


def checkpoint(pause: float = 0) -> None:
    """Raise `Stopped` if the work is no longer wanted, now or within `pause` seconds."""
    if current().stop.wait(pause):
        raise Stopped


def wait_until(ready: Callable[[float], object], meanwhile: Callable[[], None] = lambda: None) -> None:
    """Return once `ready(timeout)` is true, or raise `Stopped` once the work is no longer wanted."""
    while not ready(POLL):
        checkpoint()
        meanwhile()


def wait_for(future: "Future[Any]", meanwhile: Callable[[], None] = lambda: None, poll: float = POLL) -> None:
    wait_until(lambda _: wait([future], poll).done, meanwhile)
