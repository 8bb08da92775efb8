"""Texts that take a while, and a visitor who clicks meanwhile."""

import re
import threading
from contextlib import ExitStack, contextmanager

import pytest

from playground.runtime import work
from playground.ui.framework import tasks
from playground.ui.host import limits

LONG = "a red hat ok ... 日本の首都は東京 猫が犬の鬱 " * 60


def interrupt(visitor, monkeypatch, request):
    """Make the request, and end it at the first progress that it shows, as another click would."""
    stop, apply, before = threading.Event(), visitor._apply, done(visitor)

    def apply_then_stop(patch):
        apply(patch)
        if done(visitor) > before + 100:
            stop.set()

    with monkeypatch.context() as patched, work.doing(work.Work(stop=stop)), pytest.raises(work.Stopped):
        patched.setattr(tasks, "_RENDER_EVERY", -1)
        patched.setattr(visitor, "_apply", apply_then_stop)
        request()
    return done(visitor)


def done(visitor):
    match = re.match(r"([\d,]+) of", visitor.text("scored"))
    return int(match[1].replace(",", "")) if match else 0


SMALL = "".join(f"猫が{n % 3}匹、犬が{n % 2}匹。\n" for n in range(40)).encode()


class Interrupted(Exception):
    pass


def interrupt_when(visitor, when, request):
    """End a request at the first patch for which `when` holds, as the visitor's next click would."""
    apply = visitor._apply

    def watch(patch):
        apply(patch)
        if when():
            raise Interrupted

    visitor._apply = watch
    with pytest.raises(Interrupted):
        request()
    del visitor._apply


@contextmanager
def others_at_work(cost):
    """Other visitors hold every turn of that queue."""
    with ExitStack() as others:
        for n in range(limits.STEPS_AT_ONCE):
            others.enter_context(tasks.QUEUES[cost].turn(f"other {n}", n))
        yield
