"""Many draws from one distribution, beside what theory expects."""

import math
from itertools import pairwise

import numpy as np

from playground.tokens.display.labels import Span, plain
from playground.ui.framework import charts
from playground.ui.framework.charts import Table
from playground.ui.framework.formats import percent
from playground.ui.framework.page import Page
from playground.ui.tabs.sampling.predictions import Prediction
from playground.ui.tabs.sampling.scene import SamplingScene
from playground.ui.widgets.bars import Bar, bar_chart, label_columns
from playground.ui.widgets.strip import label_html

_FIRST_DRAWS = 20


def render(page: Page, scene: SamplingScene, prediction: Prediction | None) -> None:
    if prediction is None:
        page.clear("tally", "tally_verdict", charts=["tally"])
        return
    t, display, n = page.t, page.display, scene.draws
    d = prediction.origin.distribution(scene.sampler)
    drawn = d.draws(n, scene.seed)
    counts = np.bincount(drawn, minlength=len(d.order))[d.order]

    bars, cells, gaps = [], [], []
    for start, end in pairwise(sorted({*range(min(scene.bars, d.final_size) + 1), d.final_size})):
        count, chance = int(counts[start:end].sum()), min(1.0, float(d.chances[start:end].sum()))
        others = (Span("text", t("chart.others", n=end - start)),)
        label = others if end - start > 1 else prediction.label(int(d.order[start]))
        # A count is binomial: its mean is nq and its standard deviation is sqrt(nq(1 - q)).
        expected = f"{n * chance:,.1f} ± {math.sqrt(n * chance * (1 - chance)):,.1f}"
        cells.append([plain(label), f"{count:,}", expected, percent(count / n), percent(chance)])
        hover = charts.escape(t("tally.hover", count=count, expected=expected))
        name = charts.rich(label, display, label_columns(display))
        bars.append(Bar(name, count / n, display.palette.accent, hover, chance))
        gaps.append(abs(count / n - chance))

    head = [t("chart.token"), t("tally.count"), t("tally.expected"), t("tally.share"), t("chart.chance")]
    page.chart("tally", bar_chart(display, bars, Table(head, cells)))
    gap, seen = f"{100 * max(gaps):.2f}", int(np.count_nonzero(counts))
    token, top_count, _, top_share, top_chance = cells[0]
    verdict = t("tally.verdict", n=n, token=token, count=top_count, share=top_share, chance=top_chance)
    page.text("tally_verdict", verdict if d.final_size > 1 else t("tally.certain"))
    page.render(
        "tally",
        "sampling.tally",
        summary=t("tally.summary", gap=gap, seen=seen, possible=d.final_size),
        first=[label_html(prediction.label(token_id)) for token_id in drawn[:_FIRST_DRAWS].tolist()],
        head=head[:3],
        rows=[row[:3] for row in cells],
    )
    page.facts(draws=f"{n:,}", draws_gap=gap, draws_top_share=top_share, draws_top_chance=top_chance)
