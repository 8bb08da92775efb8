"""The draw: the chances laid end to end from 0 to 1, and where the random number lands."""

from itertools import pairwise

from playground.sampling.distribution import Distribution
from playground.ui.framework.canvas import Canvas
from playground.ui.widgets.distribution import DistributionView
from playground.ui.widgets.explanations import spoken
from playground.ui.widgets.strip import label_html

_SEGMENTS = 40


def render_ruler(canvas: Canvas, view: DistributionView, number: float) -> None:
    t, d = canvas.t, view.distribution
    landing = int(d.landing(number))
    # The least share that has room for a label, and for its percentage too.
    labelled, figured = (0.05, 0.32) if canvas.display.narrow else (canvas.display.px(70) / 1000,) * 2
    segments = []
    for start, end in pairwise(
        sorted({*range(min(d.final_size, _SEGMENTS) + 1), landing, landing + 1, d.final_size})
    ):
        share, label, suffix = float(d.chances[start:end].sum()), "", ""
        if end - start > 1 and share > figured:
            suffix = t("chart.more", n=end - start)
        elif end - start == 1 and share > labelled:
            candidate = view.describe(int(d.order[start]))
            label = label_html(candidate.label)
            suffix = candidate.suffix if share > figured else ""
        shown = {"label": label, "suffix": suffix, "has_figure": share > figured}
        segments.append({"share": share, "hit": start == landing, "rest": end - start > 1, **shown})
    winner = spoken(t, view.describe(int(d.order[landing])))
    is_named = d.chances[landing] > labelled
    # Cut, not rounded: 0.9996 must not read as 1.000.
    shown_number = int(number * 1000) / 1000
    canvas.render(
        "ruler", "generate.ruler", segments=segments, number=shown_number, winner=winner, is_named=is_named
    )
    canvas.render("survivors", "generate.survivors", cuts=_cuts(d), n=d.final_size)


def _cuts(d: Distribution) -> str:
    """Which settings decide what is left."""
    if not d.temperature:
        return "greedy"
    if d.left.keys() - {"top_k", "top_p"}:
        return "several"
    return "_and_".join(d.sets) or "none"
