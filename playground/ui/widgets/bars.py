"""A ranked list of probabilities as horizontal bars, with lines where sets end."""

from collections.abc import Sequence
from dataclasses import dataclass

from playground.ui.framework import charts
from playground.ui.framework.charts import Action, Chart, Display, Json, Table
from playground.ui.framework.formats import percent

_ROW, _CUTOFF = 23, 16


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


@dataclass(frozen=True)
class Cutoff:
    text: str
    colour: str
    text_colour: str
    dash: str


def label_columns(display: Display) -> int:
    """How much of a label fits."""
    return 15 if display.narrow else 20


def bar_chart(
    display: Display, rows: Sequence[Bar | Cutoff], table: Table, *, room_for: tuple[int, int] = (0, 0)
) -> Chart:
    """`room_for` is the most bars and cuts that this chart may come to have, so that its height stays put.

    Rows are placed by number, never by label: Plotly would merge two tokens that read alike.
    All text is one trace, since axis labels and annotations take Plotly much longer to draw.
    """
    palette = display.palette
    natural = [_ROW if isinstance(row, Bar) else _CUTOFF for row in rows]
    for index in range(1, len(rows)):
        if isinstance(rows[index - 1], Cutoff) and isinstance(rows[index], Cutoff):
            natural[index] += 6  # Or the line above would strike its words through.
    height = display.px(max(sum(natural), room_for[0] * _ROW + room_for[1] * _CUTOFF))
    scale = min(height / sum(natural), display.px(100) / 100 * 1.3)
    text_width = (
        0.34 if display.narrow else 0.22 if display.projector else 0.16
    )  # Of a percentage, in units of the x axis.
    right = 1 + text_width

    bars: list[tuple[Bar, float]] = []
    texts: list[tuple[float, float, str, str, int, str]] = []
    lines: list[Json] = []
    bands, top = [], 0.0
    for row, size in zip(rows, natural, strict=True):
        y, bottom = round(top + size * scale / 2, 1), top + size * scale
        if isinstance(row, Cutoff):
            under = round(bottom - 1, 1)
            lines.append(
                _trace(
                    "lines",
                    [0, right],
                    [under, under],
                    line={"color": row.colour, "width": 2, "dash": row.dash},
                )
            )
            texts.append((right, y - 1, charts.escape(row.text), "middle left", 11, row.text_colour))
        else:
            bars.append((row, y))
            texts.append((0, y, row.label + "\u2002", "middle left", 15, palette.ink))
            texts.append(
                (
                    row.probability,
                    y,
                    "\u2002" + charts.escape(percent(row.probability)),
                    "middle right",
                    12,
                    palette.soft,
                )
            )
            if row.chance is not None:
                chance = f"<b>{charts.escape(percent(row.chance))}</b>" if row.chance else "–"
                texts.append((right, y, "\u2002" + chance, "middle right", 13, palette.ink))
            if row.action:
                bands.append((top, bottom, row.action))
        top = bottom

    unit = _ROW * scale
    glow = {
        "type": "rect",
        "layer": "below",
        "fillcolor": palette.wash,
        "line": {"width": 0},
        "xref": "paper",
        "x0": -9,
        "x1": 9,
    }
    drawable = [(bar.chance, y) for bar, y in bars if bar.chance]
    x, y_of_text, text, position, sizes, colours = zip(*texts, strict=True)
    data = [
        {
            "type": "bar",
            "orientation": "h",
            "x": [bar.probability for bar, _ in bars],
            "y": [y for _, y in bars],
            "width": unit * 0.62,
            "marker": {"color": [bar.colour for bar, _ in bars], "cornerradius": 3, "line": {"width": 0}},
            "hovertext": [bar.hover for bar, _ in bars],
            "hoverinfo": "text",
        },
        {
            "type": "bar",
            "orientation": "h",
            "x": [chance for chance, _ in drawable],
            "y": [y + unit * 0.4 for _, y in drawable],
            "width": unit * 0.11,
            "marker": {"color": palette.ink, "line": {"width": 0}},
            "hoverinfo": "skip",
        },
        _trace(
            "text",
            x,
            y_of_text,
            text=text,
            textposition=position,
            textfont={"size": [display.px(size) for size in sizes], "color": colours},
        ),
        *lines,
    ]
    has_chances = any(bar.chance is not None for bar, _ in bars)
    layout = charts.layout(
        display,
        height,
        margin=(0, 62 if has_chances else 4, 0, 118 if display.narrow else 165),
        hovermode="y",
        barmode="overlay",
        shapes=[glow | {"y0": y - unit * 0.45, "y1": y + unit * 0.55} for bar, y in bars if bar.highlighted],
        xaxis={"visible": False, "fixedrange": True, "range": [0, right]},
        yaxis={"visible": False, "fixedrange": True, "range": [height, 0]},
    )
    return Chart(data, layout, table, bands)


def _trace(mode: str, x: Sequence[float | None], y: Sequence[float], **more: object) -> Json:
    return {"type": "scatter", "mode": mode, "x": x, "y": y, "hoverinfo": "skip", "cliponaxis": False, **more}
