"""Draw a Generate scene, quickest and most wanted first."""

from contextlib import suppress

from playground.generation.run import Run
from playground.models.kinds import registered
from playground.problems import Problem
from playground.ui.framework.page import Page
from playground.ui.host import limits
from playground.ui.host.store import OWN
from playground.ui.tabs.generate import actions, strip
from playground.ui.tabs.generate.lookup import draw_lookup
from playground.ui.tabs.generate.prediction import draw_characters, draw_prediction
from playground.ui.tabs.generate.presets import PRESETS
from playground.ui.tabs.generate.remarks import draw_remarks
from playground.ui.tabs.generate.scene import GenerateScene, run_of
from playground.ui.tabs.generate.trace import draw_trace
from playground.ui.tabs.generate.tree import draw_tree
from playground.ui.widgets.candidates import find_completions
from playground.ui.widgets.pickers import model_picker, pin_model


def draw(page: Page, scene: GenerateScene) -> None:
    model_picker(page, "models", scene.model)
    _draw_while_loading(page, scene)
    run = run_of(page, scene)
    scene = pin_model(page, scene)
    _draw_main(page, scene, run)
    page.flush()

    where = (run.predictor.identity, scene.prompt, scene.chosen)
    if scene.view == "character":
        page.part("next", (where, scene.bars), lambda: draw_characters(page, scene, run))
    page.part("lookup", (scene.word and where, scene.word), lambda: draw_lookup(page, run, scene.word))
    if scene.tree_open:
        page.part("tree", (where, scene.branches), lambda: draw_tree(page, scene, run))
    page.flush()
    if scene.trace_open:
        page.part("trace", (where, scene.sampler), lambda: draw_trace(page, scene, run))
        page.flush()

    with page.spare_time():
        if scene.view == "token" and find_completions(page, run, run.distribution(scene.sampler), scene.bars):
            draw_prediction(page, scene, run)
            page.flush()
        if len(scene.chosen) < limits.RUN_TOKENS:  # The draw is known before the click.
            following = actions.step(page, scene)
            page.ahead("step", lambda sketch: _sketch(sketch, following))


def _sketch(page: Page, scene: GenerateScene) -> None:
    page.scene(scene)
    _draw_main(page, scene, run_of(page, scene))


def _draw_main(page: Page, scene: GenerateScene, run: Run) -> None:
    identity = run.predictor.identity

    def draw_prompt() -> None:
        strip.draw_prompt(page, run.predictor.tokenizer, run.prompt, run.prefix, run.outside)

    def draw_rest() -> None:
        draw_remarks(page, run, scene.model)
        strip.draw_generated(page, run)

    page.part("prompt", (identity, scene.prompt, run.outside), draw_prompt)
    page.part("run", (identity, scene.prompt, scene.chosen), draw_rest)
    page.part(
        "preset",
        scene.preset,
        lambda: page.render("preset", "generate.preset", preset=PRESETS.get(scene.preset)),
    )
    if scene.view == "token":
        page.forget("next")
    if not run.predictor.knows(run.context):
        page.flush()  # The strip does not wait for the model.
    draw_prediction(page, scene, run)


def _draw_while_loading(page: Page, scene: GenerateScene) -> None:
    """A tokenizer is there long before its model."""
    if (
        scene.model.startswith(OWN)
        or (loading := page.host.model(scene.model, trusted=page.trusted)).result.done()
    ):
        return
    if registered(loading.name):  # It has no tokenizer.json, and the hub must not be asked for one.
        return
    with suppress(Problem):
        tokenizer = page.tokenizer(loading.name)
        prompt = tokenizer.tokenize(scene.prompt)
        prefix = tokenizer.prefix_ids
        outside = range(len(prefix), len(prefix) + len(prompt) - page.host.settings.window)
        page.part(
            "prompt",
            (loading.name, scene.prompt),
            lambda: strip.draw_prompt(page, tokenizer, prompt, prefix, outside),
        )
        strip.clear_generated(page)
        page.chart("next", None)
        page.forget("run", "next")
