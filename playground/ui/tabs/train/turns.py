"""Training waits its turn."""

from typing import ParamSpec, TypeVar

from playground.runtime import work
from playground.runtime.lines import Line
from playground.ui.framework.jobs import in_turn
from playground.ui.framework.memo import Remembered
from playground.ui.framework.page import Page
from playground.ui.host import limits

P = ParamSpec("P")
T = TypeVar("T")
QUIET = 0.1
"""Seconds without a new request before training starts, so that a slider on the move trains nothing."""
HEAVY, LIGHT = Line(limits.TRAININGS_AT_ONCE), Line(limits.TRAININGS_AT_ONCE)
"""Light work has a line of its own, so it never waits for heavy work."""


def computed(page: Page, line: Line, function: Remembered[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """`function(*args)`, in a turn unless it is known."""
    if (known := function.known(*args, **kwargs)) is not None:
        return known
    page.progress(page.t("train.working"))
    work.checkpoint(QUIET)
    with in_turn(page, line, function.key(*args, **kwargs)):
        page.progress(page.t("train.working"))
        return function(*args, **kwargs)
