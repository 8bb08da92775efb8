"""One distribution at three temperatures, and at all of them as curves."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from playground.generation.run import Run
from playground.runtime import work
from playground.sampling.distribution import Distribution, entropy_bits
from playground.sampling.sampler import Sampler, softmax
from playground.sampling.stages import Ranked, top_p
from playground.sampling.typed import Typed
from playground.tokens.display.labels import plain
from playground.ui.framework import charts
from playground.ui.framework.cache import cached
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.charts import Chart, Table
from playground.ui.framework.formats import percent, power_of_two, precise
from playground.ui.framework.page import Page
from playground.ui.framework.texts import Texts
from playground.ui.tabs.sampling.predictions import Prediction
from playground.ui.tabs.sampling.scene import SamplingScene
from playground.ui.widgets.distribution import facts_of
from playground.ui.widgets.strip import label_html

_COLUMNS = ("left", "middle", "right")
_CURVE_POINTS = 41


class Point(NamedTuple):
    temperature: float
    entropy: float
    nucleus: int


def render(page: Page, scene: SamplingScene, prediction: Prediction | None) -> None:
    if prediction is None:
        figures = (f"{column}_figures" for column in _COLUMNS)
        page.clear(*figures, "ratio", "temperature_verdict", charts=[*_COLUMNS, "entropy", "nucleus"])
        return
    temperatures = (scene.left_temperature, scene.temperature, scene.right_temperature)
    samplers = [replace(scene.sampler, temperature=temperature) for temperature in temperatures]
    for column, sampler in zip(_COLUMNS, samplers, strict=True):
        _render_column(page, column, prediction, sampler, scene.bars_beside_others(page.display))
    distributions = [prediction.origin.distribution(sampler) for sampler in samplers]
    page.text("temperature_verdict", _verdict(page.t, prediction, distributions))
    _render_ratio(page, scene, prediction, distributions)
    if not scene.curves:
        return
    page.flush()

    marked = [Point(d.temperature, d.entropy_bits, d.nucleus_size) for d in distributions]
    highest = max(2, math.ceil(max(temperatures)))
    sampler = replace(scene.sampler.only_penalties(), top_p=scene.top_p, order=scene.order)
    curve = over_temperature(prediction.origin, sampler, highest)
    curve = sorted({point.temperature: point for point in [*curve, *marked]}.values())
    for slot in ("entropy", "nucleus"):
        page.chart(slot, _curve_chart(page, slot, curve, marked), later=True)


def _verdict(t: Texts, prediction: Prediction, distributions: list[Distribution]) -> str:
    ordered = sorted(distributions, key=lambda d: d.temperature)
    low, high = ordered[0], ordered[-1]
    return t(
        "temperature.verdict",
        token=plain(prediction.label(int(low.order[0]))),
        low=low.temperature,
        high=high.temperature,
        at_low=percent(low.ranked[0]),
        at_high=percent(high.ranked[0]),
    )


@cached(lambda curve: 8192)
def over_temperature(origin: Run | Typed, sampler: Sampler, highest: float) -> list[Point]:
    """Temperature never changes the order, so one sort serves for all."""
    d = origin.distribution(sampler)
    logits, points = d.logits[d.order[: d.possible]], []
    for temperature in np.linspace(0, float(highest), _CURVE_POINTS).tolist():
        work.checkpoint()
        ranked = softmax(logits, temperature)
        nucleus = top_p(Ranked.of(ranked), sampler.top_p) if sampler.cuts_see_temperature else d.nucleus_size
        points.append(Point(float(f"{temperature:.12g}"), entropy_bits(ranked), nucleus))
    return points


@part
def _render_column(canvas: Canvas, column: str, prediction: Prediction, sampler: Sampler, bars: int) -> None:
    narrow = canvas.display.model_copy(update={"narrow": True})  # A third of a screen is as wide as a phone.
    view = prediction.view(sampler, narrow)
    d = view.distribution
    canvas.chart(column, view.brackets(bars, beside_others=True))
    canvas.render(f"{column}_figures", "sampling.figures", d=d)
    facts = facts_of(d)
    canvas.facts(
        **{f"{column}_{name}": facts[name] for name in ("top_probability", "entropy", "nucleus_size")}
    )


def _render_ratio(
    page: Page, scene: SamplingScene, prediction: Prediction, distributions: list[Distribution]
) -> None:
    d = distributions[0]
    i, j = (min(rank, d.possible) for rank in (scene.rank_i, scene.rank_j))
    ranks = range(1, min(max(scene.bars, i, j), d.possible) + 1)
    options = [(rank, f"{rank}. {plain(prediction.label(int(d.order[rank - 1])))}") for rank in ranks]
    for slot, rank in (("rank_i", i), ("rank_j", j)):
        page.render(slot, "controls.options", options=options, chosen=rank)

    ids = [int(d.order[rank - 1]) for rank in (i, j)]
    gap = float(d.logits[ids[0]] - d.logits[ids[1]])
    rows = [
        (f"{at.temperature:g}", *map(precise, at.ranked[[i - 1, j - 1]]), _ratio(gap, at.temperature))
        for at in distributions
    ]
    labels = [label_html(prediction.label(token_id)) for token_id in ids]
    page.render("ratio", "sampling.ratio", labels=labels, gap=gap, rows=rows)
    page.facts(**{f"{column}_ratio": row[-1] for column, row in zip(_COLUMNS, rows, strict=True)})


def _ratio(gap: float, temperature: float) -> str:
    """exp(gap / T), which outgrows a float long before T reaches 0."""
    if not temperature:
        return "–"
    bits = gap / temperature / math.log(2)
    if abs(bits) > 1e9:
        return "→ ∞" if gap > 0 else "→ 0"
    return f"{2**bits:.4g}" if abs(bits) < 13 else power_of_two(bits)


def _curve_chart(page: Page, name: str, curve: list[Point], marked: list[Point]) -> Chart:
    t, display = page.t, page.display
    colour = display.palette.nucleus if name == "nucleus" else display.palette.ink

    def figure(point: Point) -> str:
        return f"{point.nucleus:,}" if name == "nucleus" else f"{point.entropy:.2f}"

    def trace(points: list[Point], mode: str, **style: object) -> charts.Json:
        x, y = [p.temperature for p in points], [getattr(p, name) for p in points]
        return {"x": x, "y": y, "text": list(map(figure, points)), "mode": mode, "cliponaxis": False, **style}

    hover, dot = "T = %{x}: %{text}<extra></extra>", {"color": display.palette.accent, "size": 9}
    line = trace(curve, "lines", line={"color": colour, "width": 2}, hovertemplate=hover)
    dots = trace(marked, "markers+text", textposition="top left", marker=dot, hoverinfo="skip")
    is_wide = name == "nucleus" and curve[-1].nucleus > 50
    scale: charts.Json = {"type": "log", "dtick": 1} if is_wide else {"rangemode": "tozero"}
    if name == "nucleus" and curve[-1].nucleus <= 6:
        scale["dtick"] = 1
    layout = charts.layout(
        display,
        display.px(170),
        margin=(18, 12, 36, 40),
        hovermode="x",
        xaxis=charts.axis(display, t("field.temperature"), range=[0, curve[-1].temperature]),
        yaxis=charts.axis(display, showgrid=True, **scale),
    )
    rows = [[f"{point.temperature:g}", figure(point)] for point in curve]
    return Chart([line, dots], layout, Table([t("field.temperature"), t(f"temperature.{name}")], rows))
