"""A horizontal bar for each of a few counts, with colour only for those that matter."""

import math
from dataclasses import dataclass

from playground.ui.framework import charts
from playground.ui.framework.charts import Chart, Display, Table
from playground.ui.framework.formats import decimals

_LONGEST_NAME, _LONGEST_NARROW_NAME = 40, 13


@dataclass(frozen=True)
class Count:
    name: str
    count: float
    """An infinite one has no bar."""
    note: str = ""
    is_highlighted: bool = False
    is_hatched: bool = False


def count_chart(
    display: Display, bars: list[Count], caption: str, head: list[str], *, thickness: int
) -> Chart:
    """`head` is that of its table, whose columns are the name, the count and the note."""
    palette, rows = display.palette, list(range(len(bars)))
    counts = [0 if math.isinf(bar.count) else bar.count for bar in bars]
    colours = [palette.accent if bar.is_highlighted else palette.neither for bar in bars]
    between = "<br>" if display.narrow and thickness > 30 else "  "  # A thick bar has room for two lines.
    notes = [bar.note and between + charts.small(bar.note, display) for bar in bars]
    trace = {
        "type": "bar",
        "orientation": "h",
        "y": rows,  # Two uploads may have one name.
        "x": counts,
        "text": [f"<b>{decimals(bar.count, 0)}</b>{note}" for bar, note in zip(bars, notes, strict=True)],
        "textposition": "outside",
        "constraintext": "none",
        "cliponaxis": False,
        "textfont": {"size": display.px(14), "color": palette.ink},
        "hoverinfo": "skip",
        "marker": {
            "color": colours,
            "line": {"color": colours, "width": 1},
            "pattern": {"shape": ["/" if bar.is_hatched else "" for bar in bars], "bgcolor": palette.card},
        },
    }
    longest = _LONGEST_NARROW_NAME if display.narrow else _LONGEST_NAME
    names = [bar.name if len(bar.name) <= longest else bar.name[: longest - 1] + "…" for bar in bars]
    layout = charts.layout(
        display,
        display.px(thickness * len(bars) + 36),
        margin=(4, 116 if display.narrow else 220, 32, 8),
        bargap=0.3,
        xaxis=charts.axis(display, caption, showline=False, showticklabels=False, range=[0, max(1, *counts)]),
        yaxis=charts.axis(
            display,
            showline=False,
            automargin=True,
            autorange="reversed",
            tickvals=rows,
            ticktext=[f"{charts.escape(name)}  " for name in names],
            tickfont={"size": display.px(14), "color": palette.ink},
        ),
    )
    return Chart([trace], layout, Table(head, [[bar.name, decimals(bar.count, 0), bar.note] for bar in bars]))
