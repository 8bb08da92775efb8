"""The sampler's arithmetic as a table, a stage to a column."""

from itertools import pairwise

from markupsafe import Markup, escape

from playground.sampling.distribution import Distribution
from playground.ui.framework.formats import precise
from playground.ui.framework.page import Page
from playground.ui.framework.texts import Texts
from playground.ui.tabs.sampling.predictions import Prediction
from playground.ui.tabs.sampling.scene import SamplingScene
from playground.ui.widgets.strip import label_html


def render(page: Page, scene: SamplingScene, prediction: Prediction | None) -> None:
    if prediction is None:
        page.html("working", Markup())
        page.html("working_verdict", Markup())
        return
    d = prediction.distribution(scene.sampler)
    shown = min(page.display.rows(scene.bars), d.possible)
    # Past the first rows, tokens are summed; but the last that each cut keeps has a row of its own.
    lasts = {d.top_k_size, d.after_top_p, d.final_size} - {d.possible}
    edges = sorted({*range(shown + 1), *lasts, *(last - 1 for last in lasts), d.possible})
    columns = _columns(scene, d, is_narrow=page.display.narrow)
    page.html("working_verdict", escape(_verdict(page.t, scene, d)))
    page.render(
        "working",
        "sampling.working",
        columns=columns,
        rows=[_row(prediction, d, start, end) for start, end in pairwise(edges)],
        is_greedy=not d.temperature,
        logits_are_logarithms="logit" in columns and scene.entry(scene.side).kind == "probabilities",
    )
    page.facts(
        top_k_size=f"{d.top_k_size:,}", nucleus_size=f"{d.nucleus_size:,}", final_size=f"{d.final_size:,}"
    )


def _columns(scene: SamplingScene, d: Distribution, *, is_narrow: bool) -> list[str]:
    """A stage that changes nothing has no column. A phone has only those that the last one needs."""
    kind = scene.entry(scene.side).kind
    has_top_k, has_top_p = d.top_k_size < d.possible, scene.top_p < 1
    is_shown = {
        "token": True,
        "rank": not is_narrow,
        "logit": kind != "probabilities" or d.temperature != 1,
        "penalised": kind == "text" and scene.repetition_penalty != 1,
        "scaled": d.temperature not in (0, 1),
        "softmax": True,
        "running": has_top_p and not (is_narrow and has_top_k),
        "top_k": has_top_k,
        "running_in_top_k": has_top_k and has_top_p,
        "top_p": has_top_p,
        "min_p": scene.min_p > 0,
        "final": d.final_size < d.possible,
    }
    return [column for column, shown in is_shown.items() if shown]


def _verdict(t: Texts, scene: SamplingScene, d: Distribution) -> str:
    cuts = [
        t(f"working.leaves.{name}", n=size)
        for name, size, is_on in (
            ("top_k", d.top_k_size, d.top_k_size < d.possible),
            ("top_p", d.after_top_p, scene.top_p < 1),
            ("min_p", d.final_size, scene.min_p > 0),
        )
        if is_on
    ]
    if not cuts:
        return t("working.uncut")
    return t("working.verdict", n=d.final_size, all=d.possible, cuts=t("working.then").join(cuts))


def _row(prediction: Prediction, d: Distribution, start: int, end: int) -> dict[str, object]:
    """The cells of the ranks after `start`, up to `end`. A cut's cell is whether it keeps them."""
    in_top_k = end <= d.top_k_size
    row: dict[str, object] = {
        "softmax": precise(float(d.ranked[start:end].sum())),
        "running": precise(d.mass(end)),
        "top_k": in_top_k,
        "running_in_top_k": precise(d.mass(end) / d.mass(d.top_k_size)) if in_top_k else "",
        "top_p": end <= d.after_top_p,
        "min_p": end <= d.final_size,
        "final": precise(float(d.chances[start:end].sum())),
    }
    if end - start > 1:
        label = prediction.t("chart.others" if end == d.possible else "chart.more", n=end - start)
        return row | {"token": label, "rank": f"{start + 1:,}–{end:,}"}
    token_id = int(d.order[start])
    logit = float(d.logits[token_id])
    return row | {
        "token": label_html(prediction.label(token_id)),
        "rank": f"{end:,}",
        "logit": _signed(float(prediction.logits[token_id])),
        "penalised": _signed(logit),
        "scaled": _signed(logit / d.temperature) if d.temperature else "",
    }


def _signed(z: float) -> str:
    return (f"{z:z.3f}" if abs(z) < 1e7 else f"{z:.3e}").replace("-", "−").replace("inf", "∞")
