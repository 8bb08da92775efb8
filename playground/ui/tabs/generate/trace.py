"""How each step of the run looks under the present settings."""

from typing import NamedTuple

from playground.generation.run import Run
from playground.sampling.sampler import Sampler
from playground.tokens.display.labels import plain
from playground.ui.framework import charts
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.charts import Action, Chart, Table
from playground.ui.tabs.generate.scene import choices

STEPS = 64
"""The trace covers the last so many: their logits are still cached, so a slider needs no model."""


class Step(NamedTuple):
    position: int
    token: str
    entropy: float
    nucleus: int
    rank: int


def steps(sampler: Sampler, run: Run) -> list[Step]:
    found = []
    for before, token_id in choices(run, max(0, len(run.chosen) - STEPS)):
        d = before.distribution(sampler)
        label = plain(run.prompt.vocabulary.label(token_id, after=before.pending))
        found.append(Step(len(before.chosen) + 1, label, d.entropy_bits, d.nucleus_size, d.rank(token_id)))
    return found


@part
def render_trace(canvas: Canvas, sampler: Sampler, run: Run) -> None:
    if not run.chosen:
        canvas.chart("trace", None)
        return
    t, display, palette, found = canvas.t, canvas.display, canvas.display.palette, steps(sampler, run)
    x = [step.position for step in found]
    actions = [Action("rewind", step.position - 1) for step in found]
    names = [t("trace.entropy"), t("trace.nucleus"), t("trace.rank")]

    def line(name: str, y: list[float], colour: str, symbol: str, **more: object) -> charts.Json:
        hover = [charts.escape(f"{s.token} · {name}: {round(v, 2):,}") for s, v in zip(found, y, strict=True)]
        style = {"line": {"color": colour}, "marker": {"symbol": symbol, "size": 7}, "mode": "lines+markers"}
        return (
            {"name": name, "x": x, "y": y, "hovertext": hover, "hoverinfo": "text", "customdata": actions}
            | style
            | more
        )

    data = [
        line(names[0], [step.entropy for step in found], palette.ink, "circle", yaxis="y2"),
        line(names[1], [step.nucleus for step in found], palette.nucleus, "square"),
        line(names[2], [step.rank for step in found], palette.accent, "diamond", mode="markers"),
    ]
    if sampler.top_k:
        level = {"color": palette.top_k, "dash": "dash"}
        ends = [x[0] - 0.5, x[-1] + 0.5]
        data.append(
            {
                "name": f"k = {sampler.top_k}",
                "x": ends,
                "y": [sampler.top_k] * 2,
                "mode": "lines",
                "line": level,
            }
        )
    layout = charts.layout(
        display,
        320,
        margin=(44, 12, 40, 56),
        showlegend=True,
        xaxis=charts.axis(display, t("trace.step"), tickformat="d", dtick=-(-len(x) // 8)),
        yaxis=charts.axis(display, t("trace.tokens"), type="log", dtick=1, domain=[0, 0.56], showgrid=True),
        yaxis2=charts.axis(display, t("trace.bits"), rangemode="tozero", domain=[0.64, 1], showgrid=True),
    )
    cells = [[s.token, str(s.position), f"{s.entropy:.2f}", f"{s.nucleus:,}", f"{s.rank:,}"] for s in found]
    canvas.chart(
        "trace", Chart(data, layout, Table([t("chart.token"), t("trace.step"), *names], cells, actions))
    )
