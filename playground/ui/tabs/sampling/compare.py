"""Two distributions under one set of sliders."""

from playground.sampling.distribution import Distribution
from playground.tokens.display.labels import plain
from playground.ui.framework.formats import percent
from playground.ui.framework.page import Page
from playground.ui.framework.texts import Texts
from playground.ui.tabs.sampling.predictions import Prediction
from playground.ui.tabs.sampling.scene import SamplingScene, Side
from playground.ui.widgets.distribution import facts_of


def render(page: Page, scene: SamplingScene, found: dict[Side, Prediction | None]) -> None:
    distributions = []
    for side, prediction in found.items():
        if prediction is None:
            page.clear(f"{side}_figures", charts=[side])
            continue
        view = prediction.view(scene.sampler, page.display)
        distributions.append(d := view.distribution)
        page.chart(side, view.brackets(scene.bars_beside_others(page.display), beside_others=True))
        page.render(f"{side}_figures", "sampling.figures", d=d)
        facts = facts_of(d) | {"top_token": plain(prediction.label(int(d.order[0])))}
        page.facts(**{f"{side}_{name}": value for name, value in facts.items()})
    verdict = _verdict(page.t, scene, *distributions) if len(distributions) == 2 else {}
    page.render("verdict", "sampling.verdict", sentences=verdict)
    page.facts(verdict=page.t.sentences(verdict.values()))


def _verdict(t: Texts, scene: SamplingScene, a: Distribution, b: Distribution) -> dict[str, str]:
    """Sentences by their subject, worded from the figures: the side meant to be the surer need not be."""
    gap = round(b.entropy_bits, 2) - round(a.entropy_bits, 2)
    sentences = {"entropy": t("compare.surer", side="A" if gap > 0 else "B") if gap else t("compare.as_sure")}
    if scene.top_k:
        masses = {"a_mass": percent(a.mass(a.top_k_size)), "b_mass": percent(b.mass(b.top_k_size))}
        key = "compare.top_k_same" if a.top_k_size == b.top_k_size else "compare.top_k_short"
        sentences["top-k"] = t(key, a=a.top_k_size, b=b.top_k_size, **masses)
    if scene.top_p < 1:
        key = "compare.nucleus_same" if a.nucleus_size == b.nucleus_size else "compare.nucleus_differs"
        sentences["top-p"] = t(key, a=a.nucleus_size, b=b.nucleus_size)
    return sentences
