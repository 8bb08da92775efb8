"""Draw the section that is on show, and no other."""

from typing import Any

from markupsafe import Markup, escape

from playground.generation.run import prefetch_logits
from playground.sampling.draw import new_seed
from playground.ui.framework.page import Page
from playground.ui.tabs.sampling import compare, predictions, tally, temperature, working, writing
from playground.ui.tabs.sampling.examples import draw_examples
from playground.ui.tabs.sampling.predictions import Prediction
from playground.ui.tabs.sampling.scene import SIDES, SamplingScene, Side
from playground.ui.widgets.candidates import find_completions, known_completions
from playground.ui.widgets.pickers import model_picker, pin_model

_OF_ONE_SIDE = {"working": working.draw, "temperature": temperature.draw, "draws": tally.draw}


def draw(page: Page, scene: SamplingScene) -> None:
    _draw_menus(page, scene)
    if scene.section == "continuations":
        writing.draw(page, scene)
        return
    sides = SIDES if scene.section == "compare" else (scene.side,)
    entries = {side: scene.entry(side) for side in sides}
    texts = {side: entry.text for side, entry in entries.items() if entry.kind == "text"}
    notes = {side: f"{side}_notes" if len(sides) > 1 else "notes" for side in sides}
    found = {
        side: None if side in texts else predictions.typed(page, notes[side], entry)
        for side, entry in entries.items()
    }

    if texts and not page.has_model(scene.model):  # Typed numbers neither wait for it nor fail with it.
        for side in texts:
            page.html(notes[side], Markup())
        _draw_section(page, scene, found)
        page.flush()
    runs = {side: page.start(scene.model, text, scene.seed) for side, text in texts.items()}
    if runs:
        scene = pin_model(page, scene)
    prefetch_logits(list(runs.values()))
    for side, run in runs.items():
        predictions.remark_on(page, notes[side], run)
    _draw_menus(page, scene)  # The default model may have given way to another meanwhile.

    def draw_all() -> None:
        _draw_section(
            page, scene, found | {side: predictions.predicted(page, run) for side, run in runs.items()}
        )
        has_completions = any(known_completions(page, run) for run in runs.values())
        page.html("leads", escape(page.t("chart.leads") * has_completions))

    draw_all()
    with page.spare_time():
        for run in runs.values():
            if find_completions(page, run, run.distribution(scene.sampler), scene.bars):
                draw_all()
                page.flush()


def again(page: Page, scene: SamplingScene, _: Any) -> SamplingScene:
    scene = scene.but(seed=new_seed())
    return writing.write(page, scene) if scene.section == "continuations" else scene


def _draw_menus(page: Page, scene: SamplingScene) -> None:
    model = scene.model or page.host.default_model
    model_picker(page, "models", model)
    page.part("examples", model, lambda: draw_examples(page, model))


def _draw_section(page: Page, scene: SamplingScene, found: dict[Side, Prediction | None]) -> None:
    if scene.section == "compare":
        compare.draw(page, scene, found)
    else:
        _OF_ONE_SIDE[scene.section](page, scene, found[scene.side])
