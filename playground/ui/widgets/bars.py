"""A ranked list of probabilities as horizontal bars, with lines or brackets where sets end.

Rows are placed by number, never by label: Plotly would merge two tokens that read alike.
All text is one trace, since axis labels and annotations take Plotly much longer to draw.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from playground.ui.framework import charts
from playground.ui.framework.charts import Action, Chart, Display, Json, Table
from playground.ui.framework.formats import percent

_ROW, _CUTOFF = 23, 16
_SPACE = "\u2002"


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
    is_sum: bool = False
    """It stands for many tokens, and is paler."""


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
    height = display.px(max(sum(natural), room_for[0] * _ROW + room_for[1] * _CUTOFF))
    scale = min(height / sum(natural), display.px(100) / 100 * 1.3)
    # In units of the x axis, a whole bar and then its percentage.
    right = 1.34 if display.narrow else 1.22 if display.projector else 1.16

    bars: list[tuple[Bar, float]] = []
    texts: list[_Text] = []
    lines: list[Json] = []
    bands, top = [], 0.0
    for row, size in zip(rows, natural, strict=True):
        y, bottom = round(top + size * scale / 2, 1), top + size * scale
        if isinstance(row, Cutoff):
            lines.append(_line([0, right], [round(bottom - 1, 1)] * 2, row.colour, row.dash))
            texts.append(_Text(right, y - 1, charts.escape(row.text), "left", 11, row.text_colour))
        else:
            bars.append((row, y))
            texts += _label_and_percentage(display, row, y, sizes=(15, 12))
            if row.chance is not None:
                chance = f"<b>{charts.escape(percent(row.chance))}</b>" if row.chance else "–"
                texts.append(_Text(right, y, _SPACE + chance, "right", 13, palette.ink))
            if row.action:
                bands.append((top, bottom, row.action))
        top = bottom

    unit = _ROW * scale
    drawable = [(bar.chance, y) for bar, y in bars if bar.chance]
    chances = {
        "type": "bar",
        "orientation": "h",
        "x": [chance for chance, _ in drawable],
        "y": [y + unit * 0.4 for _, y in drawable],
        "width": unit * 0.11,
        "marker": {"color": palette.ink, "line": {"width": 0}},
        "hoverinfo": "skip",
    }
    glow: Json = {"type": "rect", "layer": "below", "fillcolor": palette.wash, "line": {"width": 0}}
    glow |= {"xref": "paper", "x0": -9, "x1": 9}
    has_chances = any(bar.chance is not None for bar, _ in bars)
    layout = _layout(display, height, right, (118 if display.narrow else 165, 62 if has_chances else 4))
    layout["shapes"] = [
        glow | {"y0": y - unit * 0.45, "y1": y + unit * 0.55} for bar, y in bars if bar.highlighted
    ]
    return Chart([_bars(bars, unit), chances, _texts(display, texts), *lines], layout, table, bands)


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
    height = room_for * display.px(26 if display.narrow or room_for > 9 else 32)
    unit = height / max(room_for, len(rows))
    full = max(least, *(bar.probability for bar in rows))
    columns = (
        (1.55, 2.0, 2.45) if display.narrow else (1.42, 1.9, 2.5) if display.projector else (1.34, 1.8, 2.4)
    )
    if not any(brackets):
        columns = (columns[0],) * 3

    bars = [(bar, unit * (index + 0.5)) for index, bar in enumerate(rows)]
    sizes = (17, 14) if display.narrow else (19, 15)
    texts = [text for bar, y in bars for text in _label_and_percentage(display, bar, y, sizes=sizes)]
    lines = []
    for bracket, column in zip(brackets, columns, strict=False):
        if bracket:
            x, tip, bottom = column * full, (column - 0.04) * full, bracket.rows * unit - 2
            lines.append(_line([tip, x, x, tip], [2, 2, bottom, bottom], bracket.colour, bracket.dash))
            title, *rest = (charts.escape(line) for line in bracket.lines)
            words = "<br>".join(_SPACE + line for line in (f"<b>{title}</b>", *rest))
            size = 11 if display.narrow else 13
            y = max(bottom / 2, display.px(size) * 0.7 * len(bracket.lines))
            texts.append(_Text(x, y, words, "right", size, bracket.text_colour))
    layout = _layout(display, height, columns[-1] * full, (104 if display.narrow else 132, 0))
    if not any(bar.hover for bar in rows):
        layout["meta"] = "plain bars"  # They need nothing of Plotly but a saved picture.
    bands = [(y - unit / 2, y + unit / 2, bar.action) for bar, y in bars if bar.action]
    return Chart([_bars(bars, unit), _texts(display, texts), *lines], layout, table, bands)


def _label_and_percentage(display: Display, bar: Bar, y: float, *, sizes: tuple[int, int]) -> list[_Text]:
    percentage = _SPACE + charts.escape(percent(bar.probability))
    return [
        _Text(0, y, bar.label + _SPACE, "left", sizes[0], display.palette.ink),
        _Text(bar.probability, y, percentage, "right", sizes[1], display.palette.soft),
    ]


def _bars(bars: Sequence[tuple[Bar, float]], unit: float) -> Json:
    marker = {
        "color": [bar.colour for bar, _ in bars],
        "opacity": [0.5 if bar.is_sum else 1 for bar, _ in bars],
    }
    return {
        "type": "bar",
        "orientation": "h",
        "x": [bar.probability for bar, _ in bars],
        "y": [y for _, y in bars],
        "width": unit * 0.62,
        "marker": marker | {"cornerradius": 3, "line": {"width": 0}},
        "hovertext": [bar.hover for bar, _ in bars],
        "hoverinfo": "text" if any(bar.hover for bar, _ in bars) else "skip",
    }


def _texts(display: Display, texts: Sequence[_Text]) -> Json:
    x, y, text, sides, sizes, colours = zip(*texts, strict=True)
    font = {"size": [display.px(size) for size in sizes], "color": colours}
    return _scatter("text", x, y, text=text, textposition=[f"middle {side}" for side in sides], textfont=font)


def _line(x: Sequence[float], y: Sequence[float], colour: str, dash: str) -> Json:
    return _scatter("lines", x, y, line={"color": colour, "width": 2, "dash": dash})


def _scatter(mode: str, x: Sequence[float], y: Sequence[float], **more: object) -> Json:
    return {"type": "scatter", "mode": mode, "x": x, "y": y, "hoverinfo": "skip", "cliponaxis": False, **more}


def _layout(display: Display, height: int, right: float, margins: tuple[int, int]) -> Json:
    """The y axis is in pixels, which `bars.js` relies on."""
    return charts.layout(
        display,
        height,
        margin=(0, margins[1], 0, margins[0]),
        hovermode="y",
        barmode="overlay",
        meta="bars",
        xaxis={"visible": False, "fixedrange": True, "range": [0, right]},
        yaxis={"visible": False, "fixedrange": True, "range": [height, 0]},
    )
