"""Rendering: HTML, charts, facts and flags, and parts that are rendered only when their inputs change."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Concatenate, ParamSpec

from markupsafe import Markup, escape

from playground.runtime.fingerprint import check_self_contained, fingerprint
from playground.ui.framework.charts import Chart, Display
from playground.ui.framework.patch import Screen
from playground.ui.framework.texts import Texts

P = ParamSpec("P")


@dataclass
class Canvas:
    t: Texts
    display: Display
    screen: Screen

    def html(self, slot: str, content: Markup | Sequence[Markup]) -> None:
        """Fill `[data-slot=slot]`. Of a list of single elements, only the changed end is replaced."""
        self.screen.put("html", {slot: content})

    def render(self, slot: str, macro: str, /, **values: object) -> None:
        self.html(slot, self.t.render(macro, **values))

    def text(self, slot: str, text: str) -> None:
        self.html(slot, escape(text))

    def clear(self, *slots: str, charts: Sequence[str] = ()) -> None:
        self.screen.put("html", dict.fromkeys(slots, Markup()))
        for slot in charts:
            self.chart(slot, None)

    def chart(self, slot: str, chart: Chart | None, *, later: bool = False) -> None:
        """Render in `[data-chart=slot]`, or empty it. A `later` chart waits for the others to be painted."""
        self.screen.put("charts", {slot: chart and chart.as_json() | {"later": later}})

    def facts(self, **facts: str) -> None:
        """Name live figures, for lessons to quote."""
        self.screen.put("facts", facts)

    def flags(self, **flags: bool) -> None:
        """A control with `data-needs="x"` is disabled while the flag `x` is false."""
        self.screen.put("flags", flags)


def part(render: Callable[Concatenate[Canvas, P], None]) -> Callable[Concatenate[Canvas, P], None]:
    """Skip `render` while the browser shows what it rendered from the same arguments.

    It gets a bare canvas, with no way to the scene, the visitor or the host, and it may not be a closure.
    So it cannot read anything that it does not depend on.
    """
    check_self_contained(render)

    @wraps(render)
    def render_if_changed(canvas: Canvas, /, *args: P.args, **kwargs: P.kwargs) -> None:
        bare = Canvas(canvas.t, canvas.display, canvas.screen)
        inputs = fingerprint(render.__module__, bare.t, bare.display, args, kwargs)
        canvas.screen.part(render.__name__, inputs, lambda: render(bare, *args, **kwargs))

    return render_if_changed
