"""Why that token: which words led to it, and in Details the layers and attention."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from playground.analysis.influence import Influence
from playground.generation.run import Run
from playground.problems import Problem
from playground.runtime import work
from playground.sampling.sampler import Sampler
from playground.ui.framework import tasks
from playground.ui.framework.cache import cached
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.formats import percent
from playground.ui.framework.page import Page
from playground.ui.framework.texts import Texts
from playground.ui.tabs.generate.distributions import distribution_of
from playground.ui.tabs.generate.scene import GenerateScene, cut_to, is_finished
from playground.ui.widgets import explanations
from playground.ui.widgets.candidates import describe_in_words, find_completions_of, known_completions
from playground.ui.widgets.explanations import spoken

_WRITTEN = 24
"""How many of the last generated tokens the picker offers."""


def render_influence(page: Page, scene: GenerateScene, run: Run) -> None:
    t, run = page.t, replace(run, seed=0)
    why_of = scene.why_of or (f"written {last_word(run)}" if is_finished(run) else "")
    kind, _, number = why_of.partition(" ")
    if kind == "written" and int(number) < len(run.chosen):
        before, token_id = cut_to(run, int(number)), run.chosen[int(number)]
    else:
        before, token_id = run, int(number) if kind == "next" else int(run.logits.argmax())
    task = tasks.Task(page, "influence", _measure, before, token_id, nbytes=0)
    own = distribution_of(run, Sampler())
    candidates = [] if is_finished(run) else own.order[: min(scene.bars, own.possible)].tolist()

    def show(influence: Influence, *, is_final: bool) -> str:
        """Returns the token's name."""
        groups = {t("why.candidates"): list(_candidates(t, run, candidates))} if candidates else {}
        if run.chosen:
            groups[t("why.written")] = list(_written(t, run))
        page.render("why_of", "controls.option_groups", groups=groups, chosen=why_of)
        token = spoken(t, describe_in_words(t, before, known_completions(before))(token_id))
        page.html("why", explanations.influence_html(t, influence, token, is_final=is_final))
        return token

    task.start(automatic=True)
    tasks.run(page, [task], lambda: task.is_running and task.state and show(task.state, is_final=False))
    influence = task.state
    assert influence is not None
    with work.urgency(work.Urgency.BULK):
        find_completions_of(run, candidates)
        find_completions_of(before, [token_id])
    token = show(influence, is_final=True)
    word = explanations.strongest(influence)
    page.facts(
        why_token=token,
        why_probability=percent(influence.probability),
        why_word=word.text.strip() if word else "–",
        why_without=percent(word.probability if word else influence.probability),
        why_finding=explanations.finding(t, influence, token),
    )


def _candidates(t: Texts, run: Run, ids: list[int]) -> Iterator[tuple[str, str]]:
    describe = describe_in_words(t, run, known_completions(run))
    for rank, token_id in enumerate(ids):
        yield f"next {token_id}" if rank else "", t("why.question", token=spoken(t, describe(token_id)))


def _written(t: Texts, run: Run) -> Iterator[tuple[str, str]]:
    for position in _latest(run):
        yield f"written {position}", t("why.question", token=name_written(t, run, position))


def _latest(run: Run) -> range:
    return range(len(run.chosen))[-_WRITTEN:][::-1]


def last_word(run: Run) -> int:
    """The position of the last generated token that is no punctuation or end token, if one is near."""
    words = (
        n for n in _latest(run) if run.chosen[n] not in run.end_ids and _last_character(run, n).isalnum()
    )
    return next(words, len(run.chosen) - 1)


def name_written(t: Texts, run: Run, position: int) -> str:
    """A fragment is named by the character that it went on to make."""
    token_id, made = run.chosen[position], _last_character(run, position)
    describe = describe_in_words(t, cut_to(run, position), {token_id: [(made, 1.0)]} if made else {})
    return spoken(t, describe(token_id))


def _last_character(run: Run, position: int) -> str:
    token = run.continuation[position]
    return run.continuation.text[token.start : token.end][-1:].encode(errors="ignore").decode()


def _measure(so_far: Influence | None, run: Run, token_id: int) -> Iterator[Influence]:
    """Each step has more words than the last, so the first turn already gives the nearest ones."""
    for influence in run.influence_so_far(token_id):
        if len(influence) > len(so_far or ()):
            yield influence
    if not influence:
        yield influence


@part
def render_layers(canvas: Canvas, run: Run) -> None:
    try:
        with work.urgency(work.Urgency.BULK):
            layers = explanations.layers_of(run.by_layer())
            canvas.html("layers", explanations.layers_html(canvas.t, run, layers))
    except Problem as problem:
        canvas.render("layers", "details.note", text=canvas.t.problem(problem))


@part
def render_attention(canvas: Canvas, run: Run, layer: int, head: int) -> None:
    t = canvas.t
    try:
        weights = _attention(run)
    except Problem as problem:
        canvas.render("attention", "details.note", text=t.problem(problem))
        weights = np.empty((0, 0, 0))
    for slot, size, chosen in (("layer", weights.shape[0], layer), ("head", weights.shape[1], head)):
        options = [(0, t("attention.mean")), *((n, str(n)) for n in range(1, size + 1))]
        canvas.render(slot, "controls.options", options=options, chosen=chosen)
    if not weights.size:
        return
    shown, is_mean = weights, True
    for chosen in (layer, head):  # One that this model lacks is the mean, as its picker then says.
        is_one = 0 < chosen <= len(shown)
        shown, is_mean = shown[chosen - 1] if is_one else shown.mean(0), is_mean and not is_one
    example = explanations.sharpest_head_html(t, run, weights) if is_mean else ""
    canvas.html("attention", explanations.attention_html(t, run, shown) + example)


@cached(lambda weights: weights.nbytes)
def _attention(run: Run) -> NDArray[np.floating]:
    with work.urgency(work.Urgency.BULK):
        return run.attention()
