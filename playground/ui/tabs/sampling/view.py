"""Render the section that is on show, and no other."""

from typing import Any

from playground.generation.run import prefetch_logits
from playground.sampling.draw import new_seed
from playground.ui.framework.page import Page
from playground.ui.tabs.sampling import compare, predictions, tally, temperature, working, writing
from playground.ui.tabs.sampling.examples import render_examples
from playground.ui.tabs.sampling.predictions import Prediction
from playground.ui.tabs.sampling.scene import SamplingScene, Side
from playground.ui.widgets.candidates import find_completions, known_completions
from playground.ui.widgets.pickers import model_picker
from playground.ui.widgets.sampler import rarer_in_force, render_calls

_OF_ONE_SIDE = {"working": working.render, "temperature": temperature.render, "draws": tally.render}


def preview(page: Page, scene: SamplingScene) -> None:
    """Typed numbers neither wait for the model nor fail with it."""
    _render_menus(page, scene)
    if scene.section == "compare":
        compare.render(page, scene, _typed_sides(page, scene))


def render(page: Page, scene: SamplingScene) -> None:
    _render_menus(page, scene)
    if scene.section == "continuations":
        writing.render(page, scene)
        return
    typed = _typed_sides(page, scene)
    texts = {side: entry.text for side in typed if (entry := scene.entry(side)).kind == "text"}
    runs = {side: page.library.start(scene.model, text, seed=0) for side, text in texts.items()}
    prefetch_logits(list(runs.values()))
    for side, run in runs.items():
        predictions.remark_on(page, _notes_slot(scene, side), run)

    def render_all() -> None:
        predicted = {side: Prediction(page.t, run, known_completions(run)) for side, run in runs.items()}
        found = typed | predicted
        if scene.section == "compare":
            compare.render(page, scene, found)
        else:
            _OF_ONE_SIDE[scene.section](page, scene, found[scene.side])

    render_all()
    with page.spare_time():
        for run in runs.values():
            if find_completions(run, run.distribution(scene.sampler), scene.bars):
                render_all()
                page.flush()


def again(page: Page, scene: SamplingScene, _: Any) -> SamplingScene:
    scene = scene.but(seed=new_seed())
    return writing.write(page, scene) if scene.section == "continuations" else scene


def _render_menus(page: Page, scene: SamplingScene) -> None:
    model = scene.model or page.library.host.default_model
    model_picker(page, "models", model)
    render_examples(page, model, page.library.title(model))
    rarer = rarer_in_force(page.t, scene.sampler)
    page.text("extras", rarer and page.t("sampling.extras", settings=rarer))
    render_calls(page, scene.sampler)


def _typed_sides(page: Page, scene: SamplingScene) -> dict[Side, Prediction | None]:
    """Each side on show. One that holds a text, or numbers that cannot be read, is None."""
    found: dict[Side, Prediction | None] = dict.fromkeys(scene.shown_sides)
    for side in found:
        if (entry := scene.entry(side)).kind == "text":
            page.clear(_notes_slot(scene, side))
        else:
            found[side] = predictions.read_typed(page, _notes_slot(scene, side), entry)
    return found


def _notes_slot(scene: SamplingScene, side: Side) -> str:
    return f"{side}_notes" if scene.section == "compare" else "notes"
