"""What the model expected where one token stands."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from playground.analysis.scoring import Score
from playground.generation.run import Run
from playground.sampling.distribution import Distribution
from playground.tokens.display.groups import extents
from playground.tokens.display.labels import Label, Span, label_bytes, plain
from playground.ui.framework import charts
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.charts import Chart, Table
from playground.ui.framework.formats import decimals, precise, probability_of_bits
from playground.ui.framework.page import Page
from playground.ui.tabs.perplexity.scene import Letter, PerplexityScene
from playground.ui.tabs.perplexity.sides import Side
from playground.ui.widgets import candidates
from playground.ui.widgets.bars import Bar, bar_chart, label_columns
from playground.ui.widgets.distribution import Describe
from playground.ui.widgets.fragments import without_hex
from playground.ui.widgets.score import token_label
from playground.ui.widgets.strip import label_html

_BARS, _NARROW_BARS = 6, 3
_QUOTED = 24
"""Tokens of the context."""


def most_surprising(score: Score) -> int:
    """The index of that token in a complete score.

    The text's first word or character is passed over, unless it is all there is or a token is impossible:
    with none of the text before it, it is nearly always a surprise.
    """
    first = next(extent.stop for extent in extents(score.tokens) if extent.stop and extent.end)
    if score.impossible or first == score.count:
        first = 0
    return first + int(score.surprisal[first:].argmax())


def choice(scene: PerplexityScene, sides: Sequence[Side]) -> tuple[Side, int] | None:
    """The token that the visitor chose or else, once all are scored, the most surprising one."""
    for side in sorted(sides, key=lambda side: side.letter != scene.side):
        if side.letter == scene.side and 0 <= scene.token < len(side.score.tokens):
            return side, scene.token
        if side.score.complete:
            return side, most_surprising(side.score)
    return None


def render(page: Page, scene: PerplexityScene, sides: Sequence[Side]) -> None:
    """The words are rendered even while folded away, since a lesson may quote their facts."""
    if chosen := choice(scene, sides):
        side, index = chosen
        _render_words(page, side.letter, side.score, index)
    else:
        page.clear("expected")
    if chosen and scene.show_expected:
        _render_bars(page, side.score, index, _known_completions(side.score, index))
    else:
        page.chart("expected", None)
    page.flush()


def add_completions(page: Page, scene: PerplexityScene, sides: Sequence[Side]) -> None:
    """When the machine is idle, find the characters that the fragments among the bars lead to."""
    if scene.show_expected and (chosen := choice(scene, sides)):
        score, index = chosen[0].score, chosen[1]
        if _is_as_in_a_run(score, index):
            with page.spare_time():
                if candidates.find_completions(_run(score, index), score.expected(index), _BARS):
                    render(page, scene, sides)


def _known_completions(score: Score, index: int) -> candidates.Completions:
    return candidates.known_completions(_run(score, index)) if _is_as_in_a_run(score, index) else {}


@part
def _render_words(canvas: Canvas, letter: Letter, score: Score, index: int) -> None:
    t = canvas.t
    d, actual = score.expected(index), score.tokens.ids[index]
    p, context = float(d.probs[actual]), score.context(index)
    # Two passes over one context differ by rounding, which must not show as two figures.
    bits = float(score.surprisal[index]) if index < score.count else abs(math.log2(p)) if p else math.inf
    facts = {
        "token": plain(token_label(t, score.tokens, index)),
        "token_probability": probability_of_bits(bits),
        "token_bits": decimals(bits),
        "token_rank": f"{d.rank(actual):,}",
        "token_entropy": decimals(d.entropy_bits),
        "expected_token": candidates.describe_in_words(t, _run(score, index), {})(int(d.order[0])).name(t),
    }
    canvas.facts(**facts)
    canvas.render(
        "expected",
        "perplexity.expected",
        letter=letter,
        context=label_html(_quote(score, index)),
        token=label_html(token_label(t, score.tokens, index)),
        seen=score.seen(index),
        has_start=score.start_token is not None,
        place=index + 1,
        is_worst=score.complete and bits == score.surprisal.max(),
        is_possible=p > 0,
        remark=score.predictor.remark(context),
        facts=facts,
    )


@part
def _render_bars(canvas: Canvas, score: Score, index: int, known: candidates.Completions) -> None:
    t, d, run = canvas.t, score.expected(index), _run(score, index)
    came = score.tokens[index]  # If it is a fragment, the text says which character it led to.
    led_to = [(score.tokens.text[came.end - 1 : came.end], 1.0)]
    describe = candidates.describe_in_words(t, run, {**known, came.id: led_to})
    canvas.chart("expected", _bars(canvas, d, describe, came.id))


def _bars(canvas: Canvas, d: Distribution, describe: Describe, actual: int) -> Chart:
    """The likeliest tokens, the one that came, and all the others: 100% in all."""
    t, display, palette = canvas.t, canvas.display, canvas.display.palette
    count = _NARROW_BARS if display.narrow else _BARS
    shown = list(dict.fromkeys([*d.order[: min(count, d.possible)].tolist(), actual]))
    rows, cells = [], []
    for token_id in shown:
        candidate, p, came = describe(token_id), float(d.probs[token_id]), token_id == actual
        rank = f"{d.rank(token_id):,}" if p else "–"
        label = charts.rich(candidate.label, display, label_columns(display) - len(candidate.suffix))
        details = (*candidate.details, (t("chart.rank"), rank))
        hover = "<br>".join(charts.escape(f"{name}: {value}") for name, value in details)
        suffix = candidate.suffix and charts.small(candidate.suffix, display)
        label = t("fragment.between").join(filter(None, (label, suffix)))
        rows.append(Bar(label, p, palette.accent if came else palette.soft, hover, highlighted=came))
        mark = t("expected.came") if came else ""
        cells.append([candidate.name(t), precise(p), rank, str(token_id), mark])
    others = d.order[: d.possible]
    if len(others := others[~np.isin(others, shown)]):
        name, p = t("chart.others", n=len(others)), float(d.probs[others].sum())
        rows.append(
            Bar(charts.small(name, display), p, palette.neither, charts.escape(f"{name}: {precise(p)}"))
        )
        cells.append([name, precise(p), "", "", ""])
    head = [t("chart.token"), t("chart.probability"), t("chart.rank"), t("chart.id"), t("expected.in_text")]
    return bar_chart(display, rows, Table(head, cells), room_for=(count + 2, 0))


def _quote(score: Score, index: int) -> Label:
    """The end of what the model saw, after the start token. Special tokens spell nothing: they go by name."""
    vocabulary, quoted = score.tokens.vocabulary, min(score.seen(index), _QUOTED)
    spans = [span for token_id in score.predictor.start_ids for span in vocabulary.label(token_id)]
    if 0 < quoted < index:
        spans.append(Span("mark", "…"))
    for is_special, ids in groupby(score.tokens.ids[index - quoted : index], vocabulary.special.__contains__):
        if is_special:
            spans += [span for token_id in ids for span in vocabulary.label(token_id)]
        else:
            spans += label_bytes(vocabulary.join(ids, at_start=False))
    return without_hex(tuple(spans))


def _run(score: Score, index: int) -> Run:
    """The run that has written the text up to token `index`."""
    return replace(Run.start(score.predictor, "", 0), chosen=tuple(score.tokens.ids[:index]))


def _is_as_in_a_run(score: Score, index: int) -> bool:
    """Whether a run would give the model the same context. A shrunken window gives it less."""
    return _run(score, index).context == score.context(index)
