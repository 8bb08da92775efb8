"""Draw a Generate scene, quickest and most wanted first."""

from contextlib import suppress

from playground.generation.run import Run
from playground.models.kinds import registered
from playground.problems import Problem
from playground.ui.framework.library import tokens_of
from playground.ui.framework.page import Page
from playground.ui.host import limits
from playground.ui.host.store import OWN
from playground.ui.tabs.generate import actions, strip
from playground.ui.tabs.generate.lookup import draw_lookup
from playground.ui.tabs.generate.prediction import draw_characters, draw_prediction
from playground.ui.tabs.generate.presets import PRESETS
from playground.ui.tabs.generate.remarks import about_model, draw_remarks
from playground.ui.tabs.generate.scene import GenerateScene, run_of
from playground.ui.tabs.generate.trace import draw_trace
from playground.ui.tabs.generate.tree import draw_tree
from playground.ui.widgets.candidates import find_completions
from playground.ui.widgets.pickers import model_picker


def preview(page: Page, scene: GenerateScene) -> None:
    """A tokenizer is there long before its model."""
    library = page.library
    model_picker(page, "models", scene.model)
    name = scene.model or library.host.default_model
    if name.startswith(OWN) or registered(
        name
    ):  # These have no files, and the hub must not be asked for any.
        return
    with suppress(Problem):
        library.host.model(name, trusted=library.trusted)
        tokenizer = library.tokenizer(name)
        prompt = tokens_of(tokenizer, scene.prompt)
        prefix = tokenizer.prefix_ids
        outside = range(len(prefix), len(prefix) + len(prompt) - library.host.settings.window)
        strip.draw_prompt(page, tokenizer, prompt, prefix, outside)


def draw(page: Page, scene: GenerateScene) -> None:
    model_picker(page, "models", scene.model)
    run = run_of(page.library, scene)
    _draw_main(page, scene, run)
    page.flush()

    if scene.view == "character":
        draw_characters(page, run, scene.bars)
    draw_lookup(page, run, scene.word)
    if scene.tree_open:
        draw_tree(page, run, scene.branches)
    page.flush()
    if scene.trace_open:
        draw_trace(page, scene.sampler, run)
        page.flush()

    with page.spare_time():
        if scene.view == "token" and find_completions(run, run.distribution(scene.sampler), scene.bars):
            draw_prediction(page, scene, run)
            page.flush()
        if len(scene.chosen) < limits.RUN_TOKENS:  # The draw is known before the click.
            after = actions.step(page, scene)
            page.ahead("step", after, lambda sketch: _draw_main(sketch, after, run_of(page.library, after)))


def _draw_main(page: Page, scene: GenerateScene, run: Run) -> None:
    strip.draw_prompt(page, run.predictor.tokenizer, run.prompt, run.prefix, run.outside)
    draw_remarks(page, run, page.library.title(scene.model), about_model(page, scene.model))
    strip.draw_generated(page, run)
    page.render("preset", "generate.preset", preset=PRESETS.get(scene.preset))
    if not run.predictor.knows(run.context):
        page.flush()  # The strip does not wait for the model.
    draw_prediction(page, scene, run)
