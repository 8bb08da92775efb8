"""What this tab's charts share."""

from collections.abc import Sequence

from playground.ui.framework.canvas import Canvas
from playground.ui.framework.charts import Display, Json, escape


def line(name: str, x: Sequence[float], y: Sequence[float], **style: object) -> Json:
    hover = f"{escape(name)}: %{{y:.3f}}<extra></extra>"
    return {"name": escape(name), "x": x, "y": y, "mode": "lines", "line": style, "hovertemplate": hover}


def curves(canvas: Canvas, x: list[int], held_out: list[float], training: list[float]) -> list[Json]:
    """One measure, on the held-out text and on the training text."""
    t, palette = canvas.t, canvas.display.palette
    return [
        line(t("train.held_out"), x, held_out, color=palette.accent, width=2.5),
        line(t("train.training"), x, training, color=palette.soft, width=2.5, dash="dot"),
    ]


def ring(display: Display, x: float, y: float) -> Json:
    """Marks one point of a line."""
    size, colour = display.px(15), display.palette.ink
    marker = {"symbol": "circle-open", "size": size, "color": colour, "line": {"width": 2}}
    return {"x": [x], "y": [y], "mode": "markers", "marker": marker, "hoverinfo": "skip", "showlegend": False}
