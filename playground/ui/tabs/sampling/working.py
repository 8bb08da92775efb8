"""The sampler's arithmetic as a table, a stage to a column."""

from itertools import pairwise

from markupsafe import Markup

from playground.ui.framework.page import Page
from playground.ui.tabs.sampling.predictions import Prediction
from playground.ui.tabs.sampling.scene import SamplingScene
from playground.ui.widgets.distribution import Drawing
from playground.ui.widgets.strip import label_html


def draw(page: Page, scene: SamplingScene, prediction: Prediction | None) -> None:
    if prediction is None:
        page.html("working", Markup())
        return
    drawing = prediction.drawing(scene.sampler, page.display)
    d = drawing.distribution
    shown = min(scene.bars, d.possible)
    # Past the first rows, tokens are summed; but the last that each cut keeps has a row of its own.
    lasts = {d.top_k_size, d.after_top_p, d.final_size} - {d.possible}
    edges = sorted({*range(shown + 1), *lasts, *(last - 1 for last in lasts), d.possible})
    page.render(
        "working",
        "sampling.working",
        rows=[_row(prediction, drawing, start, end) for start, end in pairwise(edges)],
        sampler=scene.sampler,
        penalised=prediction.run is not None and scene.repetition_penalty != 1,
        from_probabilities=scene.entry(scene.side).kind == "probabilities",
    )
    page.facts(
        top_k_size=f"{d.top_k_size:,}", nucleus_size=f"{d.nucleus_size:,}", final_size=f"{d.final_size:,}"
    )


def _row(prediction: Prediction, drawing: Drawing, start: int, end: int) -> dict[str, object]:
    """Of the ranks after `start`, up to `end`."""
    d = drawing.distribution
    in_top_k = end <= d.top_k_size
    row: dict[str, object] = {
        "probability": _decimal(float(d.ranked[start:end].sum())),
        "running": _decimal(d.mass(end)),
        "in_top_k": in_top_k,
        "running_in_top_k": _decimal(d.mass(end) / d.mass(d.top_k_size)) if in_top_k else "",
        "in_top_p": end <= d.after_top_p,
        "drawable": end <= d.final_size,
        "chance": _decimal(float(d.chances[start:end].sum())),
    }
    if end - start > 1:
        label = drawing.t("chart.others" if end == d.possible else "chart.more", n=end - start)
        return row | {
            "rank": f"{start + 1:,}–{end:,}",
            "label": label,
            "logit": "",
            "penalised": "",
            "scaled": "",
        }
    token_id = int(d.order[start])
    logit = float(d.logits[token_id])
    return row | {
        "rank": f"{end:,}",
        "label": label_html(prediction.label(token_id)),
        "logit": _signed(float(prediction.logits[token_id])),
        "penalised": _signed(logit),
        "scaled": _signed(logit / d.temperature) if d.temperature else "–",
    }


def _decimal(p: float) -> str:
    """Four places, but never 0 for something possible."""
    return f"{p:.4f}" if p >= 5e-5 or not p else f"{p:.1e}"


def _signed(z: float) -> str:
    return (f"{z:z.3f}" if abs(z) < 1e7 else f"{z:.3e}").replace("-", "−").replace("inf", "∞")
