"""The band above the sentence, the finding above the chart, and how two models differ."""

from functools import partial

import numpy as np
from markupsafe import Markup

from playground.analysis.change import NOTICEABLE, aligned, divergence_bits
from playground.generation.run import Run
from playground.models.predictor import Context
from playground.models.taught import Taught
from playground.problems import Problem
from playground.sampling.distribution import Floats
from playground.sampling.sampler import Sampler
from playground.tokens.display.labels import label_text
from playground.tokens.tokens import Tokens
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.formats import decimals, percent
from playground.ui.framework.page import Page
from playground.ui.framework.texts import Texts
from playground.ui.tabs.generate.distributions import distribution_of
from playground.ui.tabs.generate.scene import GenerateScene
from playground.ui.tabs.generate.what_if import examples
from playground.ui.tabs.generate.what_if.runs import Runs
from playground.ui.widgets.changes import ChangeView, side_by_side
from playground.ui.widgets.distribution import DistributionView
from playground.ui.widgets.explanations import spoken
from playground.ui.widgets.pickers import model_picker
from playground.ui.widgets.strip import label_html

FACTS = {
    "change_finding": "With `what_if`: what the change did, in a sentence.",
    "change_token": "The token that it raised most.",
    **dict.fromkeys(("change_before", "change_after"), "That token's probability."),
    **dict.fromkeys(("loss_before", "loss_after"), 'With `what_if = "learn"`: in bits a token.'),
    "learned": 'With `"learn"`: the start of the sentence, once a step is taken.',
    **dict.fromkeys(("allowed_size", "allowed_mass"), 'With `"format"`: its tokens, and what they had.'),
    "other_model": 'With `"model"`: its name.',
}
_GREAT_FALL = 0.1
_COMPARED_TOKENS, _MARKED_TOKENS = 40, 3


def render_controls(page: Page, scene: GenerateScene) -> None:
    """Before the change is computed, so that one which fails can be mended."""
    page.render("what_if_examples", "what_if.examples", examples=examples.offered(page.t.language, scene))
    if scene.what_if == "model":
        model_picker(page, "other_models", scene.other_model, first=examples.twins(page.library, scene.model))
        page.facts(other_model=page.library.title(scene.other_model))


def render_change(page: Page, scene: GenerateScene, runs: Runs) -> None:
    """All that needs no prediction."""
    t, after, is_changed, remark = page.t, runs.after, runs.before is not None, ""
    page.flags(is_changed=is_changed, is_unchanged=not is_changed)
    page.flags(has_pairs=runs.is_paired, is_unpaired=not runs.is_paired)
    if not scene.what_if:
        return
    if isinstance(after.predictor, Taught):
        _render_learning(page, after.predictor)
        learned = scene.learn_text[:100] + ("…" if scene.learn_text[100:] else "")
        page.facts(learned=learned if scene.learn_steps else "…")
        remark = t("what_if.same_tokens")
    elif scene.what_if == "learn":
        page.clear("loss", "learned")
    if runs.added:
        own = len(after.prompt) - len(runs.added) - (after.chat.wrapping if after.chat else 0)
        remark = t("what_if.added", added=len(runs.added), own=own)
    if not runs.is_paired:
        remark = t("what_if.own_tokens", name=page.library.title(scene.other_model))
        page.text("before_title", t("what_if.before_title", name=page.library.title(scene.model)))
    page.text("change_remark", remark)


def obstacle(run: Run) -> Problem | None:
    """Why a format lets no token come next, if it does not."""
    try:
        run.allowed_logits()
    except Problem as problem:
        if problem.code in ("format_complete", "dead_end"):
            return problem
        raise
    return None


def render_obstacle(canvas: Canvas, problem: Problem) -> None:
    """In place of Predict and Draw."""
    canvas.text("finding", finding := canvas.t.problem(problem))
    canvas.facts(change_finding=finding)
    canvas.flags(can_step=False, has_pairs=False)
    canvas.clear("ruler", "survivors", "question", "side", "why", "guess", charts=("next", "cumulative"))


def render_charts(
    canvas: Canvas, scene: GenerateScene, runs: Runs, after: DistributionView, bars: int
) -> None:
    """One chart with both, if their ids are alike."""
    assert runs.before
    t, d, before = canvas.t, after.distribution, distribution_of(runs.before, scene.sampler)
    if runs.is_paired:
        view = ChangeView.of(after, before, is_masked=runs.after.format is not None)
        canvas.chart("next", view.brackets(bars))
        _render_finding(canvas, scene, view, canvas.display.rows(bars))
        return
    earlier, later = side_by_side(after, runs.before, before)
    canvas.chart("next", later.brackets(bars, beside_others=True))
    canvas.chart("before", earlier.brackets(bars, beside_others=True))
    tops = {
        "token": _quoted(t, after, int(d.order[0])),
        "after": percent(d.ranked[0]),
        "was": _quoted(t, earlier, int(before.order[0])),
        "before": percent(before.ranked[0]),
    }
    canvas.text("finding", finding := t("what_if.finding.unpaired", **tops))
    canvas.facts(change_finding=finding)


@part
def _render_learning(canvas: Canvas, taught: Taught) -> None:
    first = Taught(taught.base, taught.ids, 0).step
    before, after = (f"{step.bits_per_token:.1f}" for step in (first, taught.step))
    canvas.text("loss", canvas.t("what_if.loss", before=before, after=after))
    canvas.facts(loss_before=before, loss_after=after)
    tokens = Tokens.spelled_by(taught.ids, taught.tokenizer.vocabulary, at_start=True)
    canvas.html("learned", _token_row(canvas.t, tokens, first.probabilities, taught.step.probabilities))


def _render_finding(canvas: Canvas, scene: GenerateScene, view: ChangeView, bars: int) -> None:
    """It names the token on the chart that rose most, or else the one off it."""
    t, before, d = canvas.t, view.before, view.distribution
    gains, shown, likeliest = d.probs - before, d.order[:bars], int(before.argmax())
    risen = int(shown[gains[shown].argmax()] if gains[shown].max() >= NOTICEABLE else gains.argmax())
    name = partial(_quoted, t, view)
    rise = {"token": name(risen), "before": percent(before[risen]), "after": percent(d.probs[risen])}
    if view.is_masked:
        mass = percent(before[d.order[: d.possible]].sum())
        finding = t("what_if.finding.format", n=d.possible, size=np.count_nonzero(before), mass=mass)
        canvas.facts(allowed_size=f"{d.possible:,}", allowed_mass=mass)
    else:
        lead = t(f"what_if.finding.{scene.what_if}", n=scene.learn_steps)
        if scene.what_if == "learn" and not scene.learn_steps:
            finding = t("what_if.finding.untaught")
        elif np.abs(gains).max() < NOTICEABLE:
            finding = t("what_if.finding.none", lead=lead)
        elif before[likeliest] - d.probs[likeliest] > _GREAT_FALL:
            now = percent(d.probs[likeliest])
            finding = t("what_if.finding.both", lead=lead, **rise, fallen=name(likeliest), now=now)
        else:
            finding = t("what_if.finding.rise", lead=lead, **rise)
    canvas.text("finding", finding)
    canvas.facts(change_finding=finding, **{f"change_{key}": value for key, value in rise.items()})


def _quoted(t: Texts, view: DistributionView, token_id: int) -> str:
    return spoken(t, view.describe(token_id))


@part
def render_difference(
    canvas: Canvas, after: Run, before: Run, is_paired: bool, titles: tuple[str, str]
) -> None:
    """Of the two models' own probabilities, whatever the sliders say."""
    probs = [distribution_of(run, Sampler()).probs for run in (before, after)]
    endings = [percent(p[list(run.end_ids)].sum()) for run, p in zip((before, after), probs, strict=True)]
    divergence, row = "", Markup()
    if is_paired:
        divergence = decimals(divergence_bits(probs[1], aligned(probs[0], len(probs[1]))))
        if ids := _shared_end(before.context, after.context)[-_COMPARED_TOKENS:]:
            was, now = (_surprisals(run, len(ids)) for run in (before, after))
            with np.errstate(invalid="ignore"):  # Both may find a token impossible.
                gaps = np.nan_to_num(np.abs(was - now))
            marked = {int(n) for n in np.argsort(-gaps)[:_MARKED_TOKENS] if gaps[n] > 0.1}
            tokens = Tokens.spelled_by(ids, after.prompt.vocabulary, at_start=False)
            row = _token_row(canvas.t, tokens, 2**-was, 2**-now, frozenset(marked))
    ends = zip(titles, endings, strict=True)
    canvas.render("difference", "what_if.difference", divergence=divergence, row=row, endings=list(ends))


def _shared_end(one: Context, other: Context) -> Context:
    """The last ids that both have predicted. Two chat templates may wrap a message differently."""
    pairs = list(zip(one[:0:-1], other[:0:-1], strict=False))
    count = next((n for n, (a, b) in enumerate(pairs) if a != b), len(pairs))
    return one[len(one) - count :]


def _surprisals(run: Run, count: int) -> Floats:
    blocks = run.predictor.read_all(run.ids, len(run.ids) - count)
    return np.concatenate([block.surprisal for block in blocks])


def _token_row(
    t: Texts, tokens: Tokens, before: Floats, after: Floats, marked: frozenset[int] = frozenset()
) -> Markup:
    """Each token with its probability before and after. Those at the start may have none."""
    skipped, cells = len(tokens) - len(before), []
    for n, token in enumerate(tokens):
        label = tokens.vocabulary.label(token.id)
        characters = tokens.text[token.start : token.end]
        is_part = bool(characters) and any(span.kind == "bytes" for span in label)
        figures = (percent(before[n - skipped]), percent(after[n - skipped])) if n >= skipped else None
        cells.append(
            (label_html(label_text(characters) if is_part else label), is_part, figures, n in marked)
        )
    return t.render("what_if.token_row", cells=cells)
