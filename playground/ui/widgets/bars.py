"""A ranked list of probabilities as horizontal bars, with lines or brackets where sets end.

Rows are placed by number, never by label: Plotly would merge two tokens that read alike.
Plotly has the browser measure each axis label, annotation and bar's own text, which is most of its time.
So a figure is one trace of bare bars, one trace of all text, and shapes for its lines.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from playground.ui.framework import charts
from playground.ui.framework.charts import Action, Chart, Display, Json, Table
from playground.ui.framework.formats import percent

_ROW, _CUTOFF = 23, 16
_NOTE_SIZE = 11
_SPACE = "\u2002"
_HEADING = 0.65
"""Rows."""
_COLUMNS = {
    False: {"wide": (1.34, 1.8, 2.45), "projector": (1.42, 1.9, 2.5), "narrow": (1.7, 2.25, 3.05)},
    True: {"wide": (1.9, 2.45, 3.35), "projector": (2.35, 3.05, 4.0), "narrow": (3.8, 5.0, 6.7)},
}
"""Where the two brackets and the right edge stand, in longest bars. Two percentages a row need more room."""


@dataclass(frozen=True)
class Bar:
    label: str
    """Plotly's markup, from `charts.rich` or `charts.escape`."""
    probability: float
    colour: str
    hover: str = ""
    chance: float | None = None
    action: Action | None = None
    highlighted: bool = False
    is_cut: bool = False
    """It cannot be drawn, and is pale."""
    note: str = ""
    """A few words in small print, after the percentage."""
    before: float | None = None
    """Its probability before a change, shown as a thin bar below."""
    heading: str = ""
    """Of a group of rows that starts with this one."""

    @property
    def length(self) -> float:
        return max(self.probability, self.before or 0)


@dataclass(frozen=True)
class Cutoff:
    text: str
    colour: str
    text_colour: str
    dash: str


class Bracket(NamedTuple):
    """It holds the first `rows` rows."""

    rows: int
    lines: Sequence[str]
    colour: str
    text_colour: str
    dash: str


class _Text(NamedTuple):
    x: float
    y: float
    text: str
    side: str
    size: int
    colour: str


def label_columns(display: Display) -> int:
    """How much of a label fits."""
    return 15 if display.narrow else 20


def bar_chart(
    display: Display, rows: Sequence[Bar | Cutoff], table: Table, *, room_for: tuple[int, int] = (0, 0)
) -> Chart:
    """`room_for` is the most bars and cutoffs that this chart may come to have, so its height stays put."""
    palette = display.palette
    natural = [_ROW if isinstance(row, Bar) else _CUTOFF for row in rows]
    for index in range(1, len(rows)):
        if isinstance(rows[index - 1], Cutoff) and isinstance(rows[index], Cutoff):
            natural[index] += 6  # Or the line above would strike its words through.
    room = room_for[0] * _ROW + room_for[1] * _CUTOFF
    # A few rows too many are squeezed in, so that the sliders below do not move as they are dragged.
    height = display.px(max(room, 0.8 * sum(natural)) if room else sum(natural))
    scale = min(height / sum(natural), display.px(100) / 100 * 1.3)
    # In units of the x axis, a whole bar and then its percentage.
    right = 1.34 if display.narrow else 1.22 if display.projector else 1.16

    bars: list[tuple[Bar, float]] = []
    texts: list[_Text] = []
    lines: list[Json] = []
    top, bands = 0.0, []
    for row, size in zip(rows, natural, strict=True):
        y, bottom = round(top + size * scale / 2, 1), top + size * scale
        if isinstance(row, Cutoff):
            lines.append(_line([(0, bottom - 1), (right, bottom - 1)], row.colour, row.dash))
            texts.append(_Text(right, y - 1, charts.escape(row.text), "left", 11, row.text_colour))
        else:
            bars.append((row, y))
            if row.chance is not None:
                chance = f"<b>{charts.escape(percent(row.chance))}</b>" if row.chance else "–"
                texts.append(_Text(right, y, _SPACE + chance, "right", 13, palette.ink))
            if row.action:
                bands.append((top, bottom, row.action))
        top = bottom

    unit = _ROW * scale
    data = _traces(display, bars, texts, unit, sizes=(15, 12), long=0.45)
    if drawable := [(bar.chance, y + unit * 0.4) for bar, y in bars if bar.chance]:
        data.append(_bar_trace(drawable, unit * 0.11, {"color": palette.ink}, hoverinfo="skip"))
    glow: Json = {"type": "rect", "layer": "below", "fillcolor": palette.wash, "line": {"width": 0}}
    glow |= {"xref": "paper", "x0": -9, "x1": 9}
    glows = [glow | {"y0": y - unit * 0.45, "y1": y + unit * 0.55} for bar, y in bars if bar.highlighted]
    has_chances = any(bar.chance is not None for bar, _ in bars)
    margins = 118 if display.narrow else 165, 62 if has_chances else 4
    return Chart(data, _layout(display, height, right, margins, glows + lines), table, bands)


def bracket_chart(
    display: Display,
    rows: Sequence[Bar],
    brackets: Sequence[Bracket | None],
    table: Table,
    *,
    room_for: int,
    least: float,
) -> Chart:
    """The plain kind: one percentage a row, and up to two brackets. It is always `room_for` rows tall.

    The longest bar fills its room, unless its probability is below `least`.
    """
    has_before = rows[0].before is not None
    height = room_for * display.px(26 if display.narrow or room_for > 9 else 29 if has_before else 32)
    ends = list(accumulate(1 + (_HEADING if bar.heading else 0) for bar in rows))
    unit = height / max(room_for, ends[-1])
    lengths = [bar.length for bar in rows]
    if (
        has_before
        and any(brackets)
        and not any(bracket and bracket.rows == len(rows) for bracket in brackets)
    ):
        lengths[-1] /= 1.8  # The rest is often the longest, and has room under the brackets.
    full = max(least, *lengths)
    columns = _COLUMNS[has_before][
        "narrow" if display.narrow else "projector" if display.projector else "wide"
    ]
    if not any(brackets):
        columns = (columns[0],) * 3

    texts, lines = [], []
    for bracket, column in zip(brackets, columns, strict=False):
        if bracket:
            x, tip, bottom = column * full, (column - 0.04) * full, ends[bracket.rows - 1] * unit - 2
            lines.append(_line([(tip, 2), (x, 2), (x, bottom), (tip, bottom)], bracket.colour, bracket.dash))
            title, *rest = (charts.escape(line) for line in bracket.lines)
            words = "<br>".join(_SPACE + line for line in (f"<b>{title}</b>", *rest))
            size = 11 if display.narrow else 13
            y = max(bottom / 2, display.px(size) * 0.7 * len(bracket.lines))
            texts.append(_Text(x, y, words, "right", size, bracket.text_colour))
    bars = [(bar, unit * (end - 0.5)) for bar, end in zip(rows, ends, strict=True)]
    for bar, y in bars:
        if bar.heading:
            heading = charts.escape(bar.heading)
            texts.append(_Text(0, y - unit * (1 + _HEADING) / 2, heading, "right", 12, display.palette.soft))
    sizes = (17, 12 if has_before else 14) if display.narrow else (19, 15)
    data = _traces(display, bars, texts, unit, sizes=sizes, long=(0.2 if display.narrow else 0.55) * full)
    if has_before:
        earlier = [(bar.before or 0, y + unit * 0.42) for bar, y in bars]
        data.append(_bar_trace(earlier, unit * 0.13, {"color": display.palette.soft}, hoverinfo="skip"))
    layout = _layout(display, height, columns[-1] * full, (116 if display.narrow else 132, 0), lines)
    bands = [(y - unit / 2, y + unit / 2, bar.action) for bar, y in bars if bar.action]
    return Chart(data, layout, table, bands)


def _traces(
    display: Display,
    bars: Sequence[tuple[Bar, float]],
    texts: Sequence[_Text],
    unit: float,
    *,
    sizes: tuple[int, int],
    long: float,
) -> list[Json]:
    """The bars, each with its y, and then their labels with the other `texts`.

    `sizes` are those of a label and a percentage. A bar longer than `long` leaves no room for a note
    after its end, so its percentage and note are written over it.
    """
    palette, labels, figures = display.palette, [], []
    for bar, y in bars:
        ink = palette.soft if bar.is_cut else palette.ink
        labels.append(_Text(0, y + 2, bar.label + _SPACE, "left", sizes[0], ink))
        figure, x, ink = charts.escape(percent(bar.probability)), bar.length, palette.soft
        if bar.note:
            note = _SPACE + charts.escape(bar.note)
            figure += f'<span style="font-size:{display.px(_NOTE_SIZE)}px">{note}</span>'
            if bar.length > long:
                x, ink = 0, palette.ink
        if bar.before is not None:
            was = f'<span style="color:{palette.soft}">{charts.escape(percent(bar.before))} →</span>'
            figure, ink = f"{was} {figure}", palette.ink
        figures.append(_Text(x, y + 1, f"\u00a0{figure}", "right", sizes[1], ink))
    marker = {
        "color": [bar.colour for bar, _ in bars],
        "opacity": [0.45 if bar.is_cut else 1 for bar, _ in bars],
        "cornerradius": 3,
    }
    points, hovers = [(bar.probability, y) for bar, y in bars], [bar.hover for bar, _ in bars]
    trace = _bar_trace(points, unit * 0.62, marker, hovertext=hovers, hoverinfo="text")
    return [trace, _text_trace(display, [*labels, *figures, *texts])]


def _bar_trace(points: Sequence[tuple[float, float]], width: float, marker: Json, **more: object) -> Json:
    x, y = zip(*points, strict=True)
    marker = marker | {"line": {"width": 0}}
    return {"type": "bar", "orientation": "h", "x": x, "y": y, "width": width, "marker": marker, **more}


def _text_trace(display: Display, texts: Sequence[_Text]) -> Json:
    x, y, text, sides, sizes, colours = zip(*texts, strict=True)
    return {
        "type": "scatter",
        "mode": "text",
        "x": x,
        "y": y,
        "text": text,
        "textposition": [f"middle {side}" for side in sides],
        "textfont": {"size": [display.px(size) for size in sizes], "color": colours},
        "hoverinfo": "skip",
        "cliponaxis": False,
    }


def _line(points: Sequence[tuple[float, float]], colour: str, dash: str) -> Json:
    path = "M" + "L".join(f"{x:.5f},{y:.1f}" for x, y in points)
    return {"type": "path", "path": path, "line": {"color": colour, "width": 2, "dash": dash}}


def _layout(
    display: Display, height: int, right: float, margins: tuple[int, int], shapes: list[Json]
) -> Json:
    """The y axis is in pixels, which `bars.js` relies on."""
    return charts.layout(
        display,
        height,
        margin=(0, margins[1], 0, margins[0]),
        hovermode="y",
        barmode="overlay",
        meta="bars",
        shapes=shapes,
        xaxis={"visible": False, "fixedrange": True, "range": [0, right]},
        yaxis={"visible": False, "fixedrange": True, "range": [height, 0]},
    )
