"""The chart of what each language costs."""

from dataclasses import dataclass

from playground.tokens.costs import Cost
from playground.ui.framework import charts
from playground.ui.framework.charts import Action, Chart, Json, Table
from playground.ui.framework.page import Page


@dataclass(frozen=True)
class Series:
    place: int
    title: str
    costs: dict[str, Cost]
    """By language code."""


def _ratio(cost: Cost) -> str:
    return f"{cost.ratio:.2f}×{'†' if cost.flattered else ''}"


def _counted(cost: Cost) -> str:
    return f"{_ratio(cost)} ({cost.text.tokens:,} / {cost.reference.tokens:,})"


def cost_chart(page: Page, languages: dict[str, str], chosen: str, series: list[Series]) -> Chart:
    """Bars stand side by side on a wide screen, and lie down on a phone or for one pair of texts.

    Only the chosen language has its figures and its full colour.
    """
    t, display, codes, names = page.t, page.display, list(languages), list(languages.values())
    lying = display.narrow or len(codes) == 1
    along, across = ("x", "y") if lying else ("y", "x")

    def trace(one: Series) -> Json:
        found = [one.costs[code] for code in codes]
        hints = [f"{name} · {one.title}: {_counted(cost)}" for name, cost in zip(names, found, strict=True)]
        colour = display.palette.series[one.place]
        return {
            "type": "bar",
            "name": charts.escape(one.title),
            "orientation": "h" if lying else "v",
            across: names,
            along: [cost.ratio for cost in found],
            "text": [_ratio(one.costs[code]) if code == chosen else "" for code in codes],
            "textposition": "outside",
            "textangle": 0 if lying or len(series) < 3 else -90,
            "constraintext": "none",
            "cliponaxis": False,
            "textfont": {"size": display.px(13), "color": display.palette.ink},
            "hovertext": list(map(charts.escape, hints)),
            "hoverinfo": "text",
            "customdata": [code and Action("language", code) for code in codes],
            "marker": {
                "color": colour,
                "opacity": [1 if code == chosen else 0.45 for code in codes],
                "line": {"color": colour, "width": 1},
                "pattern": {
                    "shape": ["/" if cost.flattered else "" for cost in found],
                    "bgcolor": display.palette.card,
                },
            },
        }

    longest = max(1, *(cost.ratio for one in series for cost in one.costs.values()))
    bar = 14 if len(codes) > 1 else 30
    height = (
        len(codes) * (bar * len(series) + 12) + (70 + 20 * len(series) if display.narrow else 90)
        if lying
        else 340
    )
    english: Json = {
        "type": "line",
        "layer": "below",
        "line": {"color": display.palette.soft, "width": 1, "dash": "dot"},
    }
    english |= {f"{along}0": 1, f"{along}1": 1, f"{across}ref": "paper", f"{across}0": 0, f"{across}1": 1}
    title = t("costs.axis_own" if len(codes) == 1 else "costs.axis")
    axes: Json = {
        f"{along}axis": charts.axis(display, title, showgrid=True, ticksuffix="×", range=[0, longest * 1.2]),
        f"{across}axis": charts.axis(display, automargin=True, autorange="reversed" if lying else True),
    }
    layout = charts.layout(
        display, display.px(height), showlegend=True, shapes=[english], bargap=0.18, **axes
    )
    rows = [[name, *(_counted(one.costs[code]) for one in series)] for code, name in languages.items()]
    table = Table([t("costs.language_head"), *(one.title for one in series)], rows)
    return Chart(list(map(trace, series)), layout, table)
