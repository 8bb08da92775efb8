"""Render a Generate scene, quickest and most wanted first."""

from contextlib import suppress
from dataclasses import replace

from playground.models.kinds import registered
from playground.problems import Problem
from playground.runtime import work
from playground.runtime.store import OWN
from playground.ui.framework.library import tokens_of
from playground.ui.framework.page import Page
from playground.ui.tabs.generate import chat, explaining, strip
from playground.ui.tabs.generate.ahead import render_labels, work_ahead
from playground.ui.tabs.generate.lookup import render_lookup
from playground.ui.tabs.generate.prediction import render_characters, render_prediction
from playground.ui.tabs.generate.presets import PRESETS, RECOMMENDED, UNLESS_RECOMMENDED
from playground.ui.tabs.generate.remarks import render_hints, render_remarks, why_this_model
from playground.ui.tabs.generate.scene import GenerateScene, is_finished, last_predicting
from playground.ui.tabs.generate.trace import render_trace
from playground.ui.tabs.generate.tree import render_tree
from playground.ui.tabs.generate.what_if import view as what_if
from playground.ui.tabs.generate.what_if.runs import Runs, runs_of
from playground.ui.widgets.candidates import known_completions
from playground.ui.widgets.pickers import model_picker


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
    if not (runs := _render_quick(page, scene)):
        return
    run = runs.after
    labels = known_completions(last_predicting(run))
    page.flush()
    _render_folds(page, scene, runs._replace(after=replace(run, seed=0)))
    if what_if.obstacle(run):
        return
    if scene.why_open:
        with work.urgency(work.Urgency.BULK):  # The bars do not wait for the words.
            labels = render_labels(page, scene, runs, labels)
        explaining.render_influence(page, scene, run)
    work_ahead(page, scene, runs, labels, _render_quick)


def _render_quick(page: Page, scene: GenerateScene) -> Runs | None:
    """All that needs at most one pass of the model. There are no runs if the model cannot chat."""
    model_picker(page, "models", scene.model)
    can_run = scene.mode != "chat" or page.library.model(scene.model).can_chat
    page.flags(can_run=can_run, needs_template=not can_run, is_quick=scene.is_quick)
    if scene.mode == "chat":
        chat.render_conversation(page, scene)
    if scene.what_if:
        what_if.render_controls(page, scene)
    if not can_run:
        chat.render_offer(page, scene)
        return None
    runs = runs_of(page, scene)
    run, unseeded = runs.after, replace(runs.after, seed=0)
    what_if.render_change(page, scene, runs)
    strip.render_prompt(page, run.prompt, run.prefix, run.outside, run.chat, runs.added)
    render_remarks(page, unseeded, scene.model, page.library.title(scene.model))
    strip.render_generated(page, unseeded)
    if not run.predictor.answers_soon(run.context):
        page.flush()  # The strip does not wait for a slow model. For a quick one, a second frame costs more.
    if obstacle := what_if.obstacle(run):
        what_if.render_obstacle(page, obstacle)
    else:
        render_prediction(page, scene, runs)
    render_hints(page, scene, run)
    if scene.details:
        _render_presets(page, scene)
        if not scene.word:
            page.clear("lookup")
    return runs


def _render_presets(page: Page, scene: GenerateScene) -> None:
    own = _recommended(page, scene)
    names = [*PRESETS, *([RECOMMENDED] if own else [])]
    page.render("presets", "details.presets", names=names, chosen=scene.preset)
    shown = own if scene.preset == RECOMMENDED else {}
    page.render("preset", "details.preset", preset=PRESETS.get(scene.preset), own=shown)
    page.text("about", why_this_model(page.library, scene.model))


def _render_folds(page: Page, scene: GenerateScene, runs: Runs) -> None:
    run = runs.after
    if scene.word:  # Also in Simple, since a lesson may quote its probability.
        render_lookup(page, run, scene.word)
    if not scene.details:
        return
    if scene.view == "character" and not runs.before and not is_finished(run):
        render_characters(page, run, scene.bars)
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
