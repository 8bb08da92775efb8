"""Plotly figures as plain data. Building `go.Figure` objects would cost more than all else in a rerender."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from playground.tokens.display.labels import Label
from playground.ui.framework.theme import PALETTES, Palette

Json = dict[str, Any]
SANS = (
    '-apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, "Noto Sans CJK JP", "Noto Sans JP", '
    '"Hiragino Sans", "Yu Gothic UI", Meiryo, sans-serif'
)
MONO = "ui-monospace, Menlo, Consolas, monospace"


class Display(BaseModel, frozen=True):
    """How the browser is showing the page."""

    theme: Literal["light", "dark"] = "light"
    narrow: bool = False
    projector: bool = False

    @property
    def palette(self) -> Palette:
        return PALETTES[self.theme]

    def px(self, size: float) -> int:
        """A length that grows on a projector."""
        return round(size * 1.35 if self.projector and not self.narrow else size)

    def rows(self, count: int) -> int:
        """How many of `count` rows fit the same height in a projector's larger type."""
        return round(count * 0.7) if self.projector and not self.narrow else count


class Action(NamedTuple):
    """What a click asks of the tab."""

    name: str
    value: Any = None


@dataclass(frozen=True)
class Table:
    """A chart's figures as plain text, for whoever cannot hover over it or see it."""

    head: Sequence[str]
    rows: Sequence[Sequence[str]]
    actions: Sequence[Action | None] = ()
    """What choosing each row does."""


@dataclass(frozen=True)
class Chart:
    data: list[Json]
    layout: Json
    table: Table
    bands: list[tuple[float, float, Action]] = field(default_factory=list)
    """Click targets across the whole width: top and bottom in pixels, and the action.

    A chart may instead give each point an action as its `customdata`.
    """

    def as_json(self) -> Json:
        return {"data": self.data, "layout": self.layout, "table": vars(self.table), "bands": self.bands}


def layout(
    display: Display, height: int, *, margin: tuple[int, int, int, int] = (8, 12, 40, 48), **more: Any
) -> Json:
    """What all charts share. `margin` is top, right, bottom and left."""
    palette = display.palette
    return {
        "height": height,
        "margin": dict(zip("trbl", map(display.px, margin), strict=True)),
        "paper_bgcolor": palette.card,
        "plot_bgcolor": palette.card,
        "font": {"family": SANS, "size": display.px(12), "color": palette.soft},
        "hoverlabel": {
            "bgcolor": palette.card,
            "bordercolor": palette.soft,
            "align": "left",
            "font": {"family": SANS, "size": display.px(13), "color": palette.ink},
        },
        "colorway": palette.series,
        "showlegend": False,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "dragmode": False,
        **more,
    }


def axis(display: Display, title: str = "", **more: Any) -> Json:
    return {
        "title": {"text": escape(title), "standoff": 6},
        "fixedrange": True,
        "showgrid": False,
        "zeroline": False,
        "showline": True,
        "linecolor": display.palette.line,
        "gridcolor": display.palette.wash,
        **more,
    }


def escape(text: str) -> str:
    """Plotly reads tags in labels, and `%{}` in templates."""
    return html.escape(text, quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def small(text: str, display: Display) -> str:
    return f'<span style="font-size:{display.px(12)}px;color:{display.palette.soft}">{escape(text)}</span>'


@lru_cache(8192)
def rich(label: Label, display: Display, most: int = 1000) -> str:
    """A token's label for Plotly, with bytes and marks set off from text, cut to about `most` columns."""
    palette, parts = display.palette, []
    mono = f"font-family:{MONO};font-size:{display.px(11)}px"
    styles = {
        "mark": f"color:{palette.soft}",
        "bytes": f"{mono};color:{palette.soft}",
        "invalid": f"{mono};color:{palette.warning}",
        "special": f"{mono};color:{palette.accent}",
    }
    for kind, text in label:
        shown, most = (
            _clipped(text, most * 1.25 if kind in ("bytes", "special") else most),
            most - _columns(text),
        )
        parts.append(
            f'<span style="{styles[kind]}">{escape(shown)}</span>' if kind in styles else escape(shown)
        )
        if most <= 0:
            break
    return (" " if any(span.kind in ("bytes", "invalid") for span in label) else "").join(parts)


def _columns(text: str) -> int:
    return sum(1 if character < "\u2e80" else 2 for character in text)


def _clipped(text: str, most: float) -> str:
    if _columns(text) <= most:
        return text
    while text and _columns(text) > most - 1:
        text = text[:-1]
    return text + "…"
