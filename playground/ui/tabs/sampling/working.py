"""The sampler's arithmetic as a table, a stage to a column."""

from itertools import pairwise

import numpy as np

from playground.sampling.distribution import Distribution
from playground.sampling.sampler import Sampler
from playground.sampling.stages import CUTS, PENALTIES
from playground.ui.framework.formats import precise
from playground.ui.framework.page import Page
from playground.ui.framework.scene import MAIN_SETTINGS
from playground.ui.framework.texts import Texts
from playground.ui.tabs.sampling.predictions import Prediction
from playground.ui.tabs.sampling.scene import SamplingScene
from playground.ui.widgets.sampler import stage_name
from playground.ui.widgets.strip import label_html


def render(page: Page, scene: SamplingScene, prediction: Prediction | None) -> None:
    steps = _steps(scene.sampler)
    page.render("formulas", "sampling.formulas", steps=steps)
    if prediction is None:
        page.clear("working", "working_verdict")
        return
    d = prediction.origin.distribution(scene.sampler)
    shown = min(page.display.rows(scene.bars), d.possible)
    # Past the first rows, tokens are summed; but the last that each cut keeps has a row of its own.
    lasts = set(d.left.values()) - {d.possible}
    edges = sorted({*range(shown + 1), *lasts, *(last - 1 for last in lasts), d.possible})
    columns = _columns(scene, prediction, d, is_narrow=page.display.narrow)
    page.text("working_verdict", _verdict(page.t, d))
    page.render(
        "working",
        "sampling.working",
        columns=columns,
        steps=steps,
        rows=[_row(prediction, d, start, end) for start, end in pairwise(edges)],
        awaits_tokens=bool(scene.presence_penalty or scene.frequency_penalty),
        is_greedy=not d.temperature,
        logits_are_logarithms="logit" in columns and scene.entry(scene.side).kind == "probabilities",
    )
    page.facts(
        top_k_size=f"{d.top_k_size:,}", nucleus_size=f"{d.nucleus_size:,}", final_size=f"{d.final_size:,}"
    )


def _steps(sampler: Sampler) -> dict[str, str]:
    """Each step that has a formula on show, with the number that also heads its column."""
    on = sampler.in_force((*PENALTIES, *CUTS))
    penalties = [stage.name for stage in PENALTIES if stage in on]
    cuts = [stage.name for stage in CUTS if stage in on or stage.name in MAIN_SETTINGS]
    first, last = ("softmax", "final") if sampler.cuts_see_temperature else ("softmax_at_1", "final_at_t")
    numbers = {name: chr(ord("①") + n) for n, name in enumerate([first, *cuts, last])}
    return dict.fromkeys(penalties, "") | numbers


def _cuts(d: Distribution) -> dict[str, int]:
    """Top-k is no cut if there are no more than k tokens."""
    cuts = {cut.name: d.left[cut.name] for cut in CUTS if cut.name in d.left}
    if d.top_k_size == d.possible:
        cuts.pop("top_k", None)
    return cuts


def _columns(scene: SamplingScene, prediction: Prediction, d: Distribution, *, is_narrow: bool) -> list[str]:
    """A stage that changes nothing has no column. A phone has only those that the last one needs."""
    kind, sampler, cuts = scene.entry(scene.side).kind, scene.sampler, _cuts(d)
    columns = ["token"] if is_narrow else ["token", "rank"]
    if kind != "probabilities" or d.temperature != 1:
        columns.append("logit")
    if not np.array_equal(d.logits, prediction.origin.logits):
        columns.append("penalised")
    scaled = [] if d.temperature in (0, 1) else ["scaled"]
    columns += [*scaled, "softmax"] if sampler.cuts_see_temperature else ["softmax_at_1"]
    if "top_p" in cuts and not (is_narrow and "top_k" in cuts):
        columns.append("running")
    for name in cuts:
        columns += ["running_in_top_k", name] if name == "top_p" and "top_k" in cuts else [name]
    if not sampler.cuts_see_temperature:
        return [*columns, *([] if is_narrow else scaled), "final_at_t"]
    return [*columns, "final"] if d.final_size < d.possible else columns


def _verdict(t: Texts, d: Distribution) -> str:
    left = _cuts(d) | {name: size for name, size in d.left.items() if name == "temperature"}
    cuts = [t("working.leaves", stage=stage_name(t, name), n=size) for name, size in left.items()]
    if not cuts:
        return t("working.uncut")
    return t("working.verdict", n=d.final_size, all=d.possible, cuts=t("working.then").join(cuts))


def _row(prediction: Prediction, d: Distribution, start: int, end: int) -> dict[str, object]:
    """The cells of the ranks after `start`, up to `end`. A cut's cell is whether it keeps them."""
    probability, chance = (precise(float(p[start:end].sum())) for p in (d.before_cuts, d.chances))
    running, in_top_k = (float(d.before_cuts[:size].sum()) for size in (end, d.top_k_size))
    row: dict[str, object] = {
        **dict.fromkeys(("softmax", "softmax_at_1"), probability),
        "running": precise(running),
        "running_in_top_k": precise(running / in_top_k) if end <= d.top_k_size else "",
        **{name: end <= size for name, size in d.left.items()},
        **dict.fromkeys(("final", "final_at_t"), chance),
        "is_drawable": end <= d.final_size,
    }
    if end - start > 1:
        label = prediction.t("chart.others" if end == d.possible else "chart.more", n=end - start)
        return row | {"token": label, "rank": f"{start + 1:,}–{end:,}"}
    token_id = int(d.order[start])
    logit = float(d.logits[token_id])
    return row | {
        "token": label_html(prediction.label(token_id)),
        "rank": f"{end:,}",
        "logit": _signed(float(prediction.origin.logits[token_id])),
        "penalised": _signed(logit),
        "scaled": _signed(logit / d.temperature) if d.temperature else "",
    }


def _signed(z: float) -> str:
    return (f"{z:z.3f}" if abs(z) < 1e7 else f"{z:.3e}").replace("-", "−").replace("inf", "∞")
