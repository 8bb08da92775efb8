"""Surprisal and entropy along the text: a bar for each token, or in a long text for each bin of them."""

import math
from collections.abc import Sequence
from itertools import islice

import numpy as np

from playground.analysis.scoring import Score
from playground.sampling.distribution import Floats
from playground.tokens.display.groups import extents
from playground.tokens.display.labels import label_text, plain
from playground.ui.framework import charts
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.charts import Action, Chart, Json, Table
from playground.ui.framework.formats import decimals
from playground.ui.tabs.perplexity.scene import Letter
from playground.ui.tabs.perplexity.sides import Side
from playground.ui.widgets.score import token_label

_MOST_BARS = 120
_MOST_LABELS = 40


def axis_top(sides: Sequence[Side]) -> int:
    """The end of the axis, which both sides share. An infinite bar reaches it."""
    bars = [_means(side.score, row) for side in sides for row in (side.score.surprisal, side.score.entropy)]
    return math.ceil(1.15 * max((row[np.isfinite(row)].max(initial=1) for row in bars), default=1))


@part
def render(canvas: Canvas, letter: Letter, score: Score, chosen: int | None, top: int) -> None:
    t, display, palette = canvas.t, canvas.display, canvas.display.palette
    size, length = _bin_size(score), len(score.tokens)
    starts = range(0, score.count, size)
    surprisal, entropy = (_means(score, row).tolist() for row in (score.surprisal, score.entropy))
    worst = [start + int(score.surprisal[start : start + size].argmax()) for start in starts]
    actions = [Action(f"inspect_{letter}", index) for index in worst]

    names = [t("along.surprisal"), t("along.entropy")]
    head = [t("along.place"), t("chart.token" if size == 1 else "along.worst"), *names]
    places = [f"{n + 1:,}–{min(n + size, score.count):,}" if size > 1 else f"{n + 1:,}" for n in starts]
    cells = [
        [place, plain(token_label(t, score.tokens, index)), decimals(bits), decimals(uncertainty)]
        for place, index, bits, uncertainty in zip(places, worst, surprisal, entropy, strict=True)
    ]
    x = [start + (size + 1) / 2 for start in starts]
    colours = [palette.ink if math.isinf(bits) else palette.series[5] for bits in surprisal]
    if chosen is not None and chosen < score.count:
        colours[chosen // size] = palette.accent
    bars = {
        "type": "bar",
        "x": x,
        "y": [round(min(bits, top), 3) for bits in surprisal],
        "width": size * 0.8,
        "marker": {"color": colours, "line": {"width": 0}},
        "text": ["∞" if math.isinf(bits) else "" for bits in surprisal],
        "textposition": "inside",
        "textangle": 0,
        "hovertext": [
            "<br>".join(charts.escape(f"{name}: {cell}") for name, cell in zip(head, row, strict=True))
            for row in cells
        ],
        "hoverinfo": "text",
        "customdata": actions,
        "showlegend": False,
    }
    legend_key = {
        "type": "bar",
        "name": names[0],
        "x": [None],
        "y": [None],
        "marker": {"color": palette.series[5]},
    }
    line = {
        "name": names[1],
        "x": x,
        "y": [round(bits, 3) for bits in entropy],
        "mode": "lines+markers" if length <= _MOST_LABELS else "lines",
        "line": {"color": palette.ink, "width": 1.5},
        "hoverinfo": "skip",
    }
    layout = charts.layout(
        display,
        display.px(220 if display.narrow else 262),
        margin=(28, 8, 40, 42),
        showlegend=True,
        hovermode="x",
        barmode="overlay",
        xaxis=charts.axis(display, range=[0.4, max(length, 6) + 0.6], **_ticks(canvas, score)),
        yaxis=charts.axis(display, t("along.bits"), range=[0, top], showgrid=True),
    )
    layout["legend"] |= {"itemclick": False, "itemdoubleclick": False}
    chart = Chart([bars, legend_key, line], layout, Table(head, cells, actions))
    canvas.chart(f"along_{letter}", chart, later=True)


def _ticks(canvas: Canvas, score: Score) -> Json:
    tokens, size = score.tokens, _bin_size(score)
    if len(tokens) > _MOST_LABELS:
        title = canvas.t("along.place" if size == 1 else "along.binned", n=size)
        return {"title": title, "tickformat": ",d"}
    spelled = [extent for extent in islice(extents(tokens), 4 * _MOST_LABELS) if extent.stop > extent.first]
    # A space that the tokenizer adds is in no part of the text, and goes by its own label.
    labels = [
        label_text(tokens.text[start:end][:20]) or tokens[first].spans for start, end, first, _ in spelled
    ]
    return {
        "tickvals": [(extent.first + extent.stop + 1) / 2 for extent in spelled],
        "ticktext": [charts.rich(label, canvas.display, 10) for label in labels],
        "automargin": True,
    }


def _bin_size(score: Score) -> int:
    """Tokens to a bar. It depends on the whole length, so that bars stay put while more are added."""
    return math.ceil(len(score.tokens) / _MOST_BARS)


def _means(score: Score, values: Floats) -> Floats:
    starts = np.arange(0, score.count, _bin_size(score))
    means: Floats = np.add.reduceat(values, starts) / np.diff(starts, append=score.count)
    return means
