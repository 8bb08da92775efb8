"""Work that takes dozens of passes waits its turn. Side by side, forty would all finish last."""

from typing import ParamSpec, TypeVar

from playground.runtime.lines import Line
from playground.ui.framework.jobs import in_turn
from playground.ui.framework.memo import Remembered
from playground.ui.framework.page import Page
from playground.ui.host import limits

P = ParamSpec("P")
T = TypeVar("T")
_LINE = Line(limits.LOOKAHEADS_AT_ONCE)


def computed(page: Page, function: Remembered[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """`function(*args)`, in a turn unless it is known."""
    if (known := function.known(*args, **kwargs)) is not None:
        return known
    with in_turn(page, _LINE, function.key(*args, **kwargs)):
        return function(*args, **kwargs)
