"""Draw a Generate scene, quickest and most wanted first."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from playground.generation.run import Run, prefetch_logits
from playground.models.kinds import registered
from playground.problems import Problem
from playground.runtime import work
from playground.runtime.store import OWN
from playground.ui.framework.library import tokens_of
from playground.ui.framework.page import Page
from playground.ui.host import limits
from playground.ui.tabs.generate import actions, chat, explaining, strip
from playground.ui.tabs.generate.distributions import distribution_of
from playground.ui.tabs.generate.lookup import render_lookup
from playground.ui.tabs.generate.prediction import bar_count, render_characters, render_prediction
from playground.ui.tabs.generate.presets import PRESETS, RECOMMENDED, UNLESS_RECOMMENDED
from playground.ui.tabs.generate.remarks import render_hints, render_remarks, why_this_model
from playground.ui.tabs.generate.scene import GenerateScene, is_finished, last_predicting
from playground.ui.tabs.generate.trace import render_trace
from playground.ui.tabs.generate.tree import render_tree
from playground.ui.tabs.generate.what_if import view as what_if
from playground.ui.tabs.generate.what_if.runs import Runs, runs_of
from playground.ui.widgets.candidates import Completions, find_completions_of, known_completions
from playground.ui.widgets.pickers import model_picker

_STEPS_AHEAD, _BARS_AHEAD = 3, 8
"""While nobody else uses the server. A pass of eight contexts costs little more than a pass of one."""


def preview(page: Page, scene: GenerateScene) -> None:
    """A tokenizer is there long before its model."""
    library = page.library
    model_picker(page, "models", scene.model)
    page.clear("written")
    name = scene.model or library.host.default_model
    if scene.mode == "chat" or name.startswith(OWN) or registered(name):  # These last two have no files.
        return
    with suppress(Problem):
        library.host.model(name, trusted=library.trusted)
        tokenizer = library.tokenizer(name)
        prompt, prefix = tokens_of(tokenizer, scene.prompt), tokenizer.prefix_ids
        outside = range(len(prefix), len(prefix) + len(prompt) - library.host.settings.window)
        strip.render_prompt(page, prompt, prefix, outside, None, range(0))


def settle(page: Page, scene: GenerateScene) -> GenerateScene:
    """Chat takes an instruct model, and the model's own preset follows a change of model."""
    if scene.wants_twin:
        scene = chat.with_twin(page, scene)
    if scene.preset != RECOMMENDED or not page.library.has_model(scene.model):
        return scene
    own = _recommended(page, scene)
    return scene.but(**UNLESS_RECOMMENDED | own) if own else scene.but(preset="")


def _recommended(page: Page, scene: GenerateScene) -> dict[str, float]:
    return scene.acceptable(page.library.model(scene.model).predictor.recommended)


def render(page: Page, scene: GenerateScene) -> None:
    model_picker(page, "models", scene.model)
    can_run = scene.mode != "chat" or page.library.model(scene.model).can_chat
    page.flags(can_run=can_run, needs_template=not can_run)
    if scene.mode == "chat":
        chat.render_conversation(page, scene)
    if scene.what_if:
        what_if.render_controls(page, scene)
    if not can_run:
        chat.render_offer(page, scene)
        return
    runs = runs_of(page, scene)
    run = runs.after
    labels = known_completions(last_predicting(run))
    _render_loop(page, scene, runs)
    page.flush()
    if scene.details:
        _render_details(page, scene, runs._replace(after=replace(run, seed=0)))
    elif scene.word:  # A lesson may quote its probability.
        render_lookup(page, replace(run, seed=0), scene.word)
    if what_if.obstacle(run):
        return
    if scene.why_open:
        with work.urgency(work.Urgency.BULK):  # The bars do not wait for the words.
            labels = _render_labels(page, scene, runs, labels)
        explaining.render_influence(page, scene, run)

    is_alone = page.is_alone
    with page.spare_time(eager=is_alone):
        _render_labels(page, scene, runs, labels)
        with suppress(Problem):  # Such as a format's dead end. It is the click's to show.
            _send_steps_ahead(page, scene, _STEPS_AHEAD if is_alone else 1)
    if is_alone and not is_finished(run):
        with page.spare_time(), suppress(Problem):  # A click on a bar then needs no pass of the model.
            prefetch_logits([run.choose(bar) for bar in _bars(page, scene, run)[:_BARS_AHEAD]])


def _send_steps_ahead(page: Page, scene: GenerateScene, count: int) -> None:
    """The draws are known from the seed."""
    for index in range(min(count, limits.RUN_TOKENS - len(scene.chosen))):
        before, scene = scene, actions.step(page, scene)
        if scene is before:
            return
        runs = runs_of(page, scene)
        run = last_predicting(runs.after)
        prefetch_logits([run])  # A busy server gives up here, having rendered nothing.
        labels, render_step = known_completions(run), partial(_render_loop, scene=scene, runs=runs)
        page.ahead("step", scene, render_step, index=index)
        if _find_labels(page, scene, run) != labels:
            page.ahead("step", scene, render_step, index=index)


def _render_loop(page: Page, scene: GenerateScene, runs: Runs) -> None:
    """The sentence, and Read, Predict and Draw."""
    run = runs.after
    unseeded = replace(run, seed=0)
    what_if.render_change(page, scene, runs)
    strip.render_prompt(page, run.prompt, run.prefix, run.outside, run.chat, runs.added)
    render_remarks(page, unseeded, scene.model, page.library.title(scene.model))
    strip.render_generated(page, unseeded)
    if not run.predictor.knows(run.context):
        page.flush()  # The strip does not wait for the model.
    if obstacle := what_if.obstacle(run):
        what_if.render_obstacle(page, obstacle)
    else:
        render_prediction(page, scene, runs)
    render_hints(page, scene, run)


def _render_details(page: Page, scene: GenerateScene, runs: Runs) -> None:
    run = runs.after
    own = _recommended(page, scene)
    page.render(
        "presets", "details.presets", names=[*PRESETS, *([RECOMMENDED] if own else [])], chosen=scene.preset
    )
    shown = own if scene.preset == RECOMMENDED else {}
    page.render("preset", "details.preset", preset=PRESETS.get(scene.preset), own=shown)
    page.text("about", why_this_model(page.library, scene.model))
    if scene.view == "character" and not runs.before and not is_finished(run):
        render_characters(page, run, scene.bars)
    render_lookup(page, run, scene.word)
    if scene.tree_open:
        render_tree(page, run, scene.branches)
    page.flush()
    if scene.what_if == "model" and runs.before:
        titles = page.library.title(scene.model), page.library.title(scene.other_model)
        what_if.render_difference(page, run, replace(runs.before, seed=0), runs.is_paired, titles)
    if scene.trace_open:
        render_trace(page, scene.sampler, run)
    if scene.layers_open:
        explaining.render_layers(page, last_predicting(run))
    if scene.attention_open:
        explaining.render_attention(page, last_predicting(run), scene.layer, scene.head)


def _render_labels(page: Page, scene: GenerateScene, runs: Runs, shown: Completions) -> Completions:
    """Render the bars again if more is known than `shown`, whichever view or visitor has found it."""
    if (known := _find_labels(page, scene, runs.after)) != shown:
        render_prediction(page, scene, runs)
        page.flush()
    return known


def _find_labels(page: Page, scene: GenerateScene, run: Run) -> Completions:
    """For the fragments on the chart, and the one that will be drawn."""
    if run.format:
        return {}
    run = last_predicting(run)
    drawn = distribution_of(run, scene.sampler).draw(run.random_number)
    find_completions_of(run, [*_bars(page, scene, run), drawn])
    return known_completions(run)


def _bars(page: Page, scene: GenerateScene, run: Run) -> list[int]:
    """The ids that have a bar of their own."""
    d = distribution_of(run, scene.sampler)
    ids: list[int] = d.order[: min(bar_count(scene, page.display), d.possible)].tolist()
    return ids
