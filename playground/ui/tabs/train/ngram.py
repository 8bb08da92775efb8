"""An n-gram model: the counts behind one prediction, and how each order does on the held-out text."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from playground.api import Model
from playground.generation.run import Run
from playground.models.ngram.model import Ngram, Smoothing
from playground.runtime.fingerprint import fingerprint
from playground.tokens.display.groups import groups
from playground.tokens.display.labels import label_bytes, label_text, plain
from playground.tokens.tokens import Tokens
from playground.tokens.vocabulary import Vocabulary
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.formats import large, percent, power_of_two
from playground.ui.framework.page import Page
from playground.ui.framework.texts import Texts
from playground.ui.tabs.train.dataset import keep_unless_kept
from playground.ui.tabs.train.ngram_counts import (
    CountedText,
    counted_of,
    held_out_scores,
    model_title,
    open_model,
)
from playground.ui.tabs.train.scene import TrainScene
from playground.ui.widgets import strip
from playground.ui.widgets.candidates import describe_in_words, find_completions_of, known_completions
from playground.ui.widgets.choices import after_choice, choosing, context_name
from playground.ui.widgets.fragments import is_fragment, with_suffix
from playground.ui.widgets.score import token_label

_CANDIDATES = 7
_CHARACTERS_BEFORE = 12
"""Shown before the first token that got probability 0."""


def choose(page: Page, scene: TrainScene, value: object) -> TrainScene:
    run = Run.start(_model(scene, counted_of(page, scene)[1]), scene.context, 0).choose(*scene.chosen)
    return scene.but(chosen=after_choice(run, value).chosen)


def use(page: Page, scene: TrainScene, where: object) -> TrainScene:
    _, counted = counted_of(page, scene)
    model = _model(scene, counted)
    k = scene.smoothing == "add_k" and scene.add_k
    smoothing = f"add-{k:g}" if k else page.t(f"train.smoothing.{scene.smoothing}")
    title = model_title(page, scene, f"{scene.order}-gram {smoothing}")

    def named(title: str) -> tuple[Model, int]:
        model.name = title
        return Model(model), model.nbytes

    key = fingerprint(counted, scene.order, scene.smoothing, k)
    return open_model(page, scene, where, keep_unless_kept(page, "model", title, key, named))


def render(page: Page, scene: TrainScene) -> None:
    _, counted = counted_of(page, scene)
    model = _model(scene, counted)
    run = Run.start(model, scene.context, 0).choose(*scene.chosen)
    _render_context(page, run)
    _render_counts(page, model, run, smoothing_shown=scene.smoothing_shown)
    page.flush()
    _render_held_out(page, counted, scene.order, scene.smoothing, scene.add_k)


def _model(scene: TrainScene, counted: CountedText) -> Ngram:
    return Ngram(counted.counts, scene.order, scene.smoothing, k=scene.add_k)


def _render_context(page: Page, run: Run) -> None:
    inside = len(run.prompt) + len(run.chosen) - run.predictor.window

    def cards(tokens: Tokens, shift: int) -> list[Markup]:
        def extra(index: int) -> strip.Extra:
            return strip.Extra(classes="outside" if index + shift < inside else "")

        return strip.cards(page.t, groups(tokens), extra, shift=shift)

    start = strip.Extra(page.t("strip.start"))
    shown = cards(run.prompt, 0) + cards(run.continuation, len(run.prompt))
    page.html(
        "context", shown or [strip.special_card(page.t, run.prompt.vocabulary, run.predictor.empty_id, start)]
    )
    page.flags(chosen=bool(run.chosen))


def _render_counts(page: Page, model: Ngram, run: Run, *, smoothing_shown: bool) -> None:
    vocabulary, d, context = run.prompt.vocabulary, run.distribution(), model.context(run.ids)
    evidence = model.evidence(context)
    if not smoothing_shown:  # The contexts down to the longest that occurred.
        evidence = evidence[: next((n for n, e in enumerate(evidence, 1) if len(e.tokens)), 1)]
    counted = [dict(zip(e.tokens.tolist(), e.counts.tolist(), strict=True)) for e in evidence]
    ids = d.order[: min(_CANDIDATES, d.possible)].tolist()
    if smoothing_shown and vocabulary.unknown is not None and vocabulary.unknown not in ids:
        ids.append(vocabulary.unknown)
    find_completions_of(run, ids)
    describe = describe_in_words(page.t, run, known_completions(run))
    labels = [with_suffix(page.t, each.label, each.suffix) for each in map(describe, ids)]
    rows = [
        {
            "choice": choosing(context_name(run), [token_id]),
            "label": strip.label_html(label),
            "counts": [counts.get(token_id, 0) for counts in counted],
            "p": float(d.probs[token_id]),
        }
        for token_id, label in zip(ids, labels, strict=True)
    ]
    rest = {
        "n": model.training_data.vocab_size - len(ids),
        "counts": [sum(counts.values()) - sum(counts.get(i, 0) for i in ids) for counts in counted],
        "p": float(np.delete(d.probs, ids).sum()),
    }
    top = plain(labels[0])
    verdict = _verdict(page.t, model, run, top, counted[0].get(ids[0], 0), sum(counted[0].values()))
    heads = [_context_in_words(page.t, vocabulary, e.context) for e in evidence]
    values = {"rows": rows, "rest": rest, "heads": heads, "evidence": evidence, "model": model}
    page.render("counts", "train_models.counts", verdict=verdict, smoothing_shown=smoothing_shown, **values)
    page.facts(
        top_token=top,
        top_probability=percent(d.ranked[0]),
        context_count=f"{int(evidence[0].counts.sum()):,}",
    )


def _verdict(t: Texts, model: Ngram, run: Run, token: str, count: int, total: int) -> str:
    """`token` is the likeliest. It followed the context `count` times, of `total`."""
    context, probability = model.context(run.ids), percent(run.distribution().ranked[0])
    remark = model.remark(context)
    if remark == "unseen_context":
        return t(f"remark.{remark}")
    if remark:
        return t.sentences([t(f"remark.{remark}"), t("train.ngram.likeliest", token=token, p=probability)])
    after = _context_in_words(t, run.prompt.vocabulary, model.evidence(context)[0].context)
    return t("train.ngram.verdict", context=after, token=token, count=count, n=total, p=probability)


def _context_in_words(t: Texts, vocabulary: Vocabulary, ids: Sequence[int]) -> str:
    """In quotation marks or, if it starts or ends inside a character, by its length. Empty for none."""
    label = label_bytes(b"".join(vocabulary.data[i] or vocabulary.pieces[i].encode() for i in ids))
    if is_fragment(label):
        return t("train.ngram.last_tokens", n=len(ids))
    return t("train.quoted", text=plain(label)) if label else ""


@part
def _render_held_out(
    canvas: Canvas, counted: CountedText, order: int, smoothing: Smoothing, k: float
) -> None:
    found, tokens = held_out_scores(counted, smoothing, k), counted.held_out
    result, sparse = found[order - 1], counted.sparsity[order - 1]
    best = min(found, key=lambda result: result.bits)
    impossible = None
    if result.first_impossible is not None:
        token = tokens[result.first_impossible]
        before = tokens.text[max(0, token.start - _CHARACTERS_BEFORE) : token.start]
        parts = label_text(before), token_label(canvas.t, tokens, result.first_impossible)
        impossible = dict(zip(("before", "token"), map(strip.label_html, parts), strict=True))
    canvas.render("held-out", "train_models.held_out", result=result, impossible=impossible)
    rows = list(zip(counted.sparsity, found, strict=True))
    canvas.render("orders", "train_models.orders", rows=rows, order=order, best=best, counted=counted)
    canvas.facts(
        order=str(order),
        perplexity=power_of_two(result.bits),
        best_order="–" if best.impossible else str(best.order),
        seen=f"{sparse.seen:,}",
        possible=large(sparse.possible),
        unseen_share=percent(sparse.unseen_share),
    )
