"""What this tab's charts share."""

from collections.abc import Sequence

from playground.ui.framework.charts import Display, Json, escape


def chart_height(display: Display) -> int:
    return 260 if display.narrow else 380


def line(name: str, y: Sequence[float], colour: str, dash: str = "solid") -> Json:
    return {
        "name": escape(name),
        "y": y,
        "mode": "lines",
        "line": {"color": colour, "dash": dash, "width": 2.5},
        "marker": {"size": 7},
        "hovertemplate": f"{escape(name)}: %{{y:.3f}}<extra></extra>",
    }


def ring(display: Display, x: float, y: float) -> Json:
    """Marks one point of a line."""
    marker = {
        "symbol": "circle-open",
        "size": display.px(15),
        "color": display.palette.ink,
        "line": {"width": 2},
    }
    return {"x": [x], "y": [y], "mode": "markers", "marker": marker, "hoverinfo": "skip", "showlegend": False}
