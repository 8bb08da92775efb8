"""Predict and Draw: what comes next, by token or by character."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from playground.generation.lookahead import NextCharacters
from playground.generation.run import Run
from playground.tokens.display.labels import label_text, plain
from playground.ui.framework import charts, tasks
from playground.ui.framework.cache import cached
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.charts import Action, Chart, Display, Table
from playground.ui.framework.formats import percent, precise
from playground.ui.framework.page import Page
from playground.ui.framework.texts import Texts
from playground.ui.tabs.generate.distributions import distribution_of
from playground.ui.tabs.generate.explaining import last_word, name_written
from playground.ui.tabs.generate.guess import render_guess
from playground.ui.tabs.generate.ruler import render_ruler
from playground.ui.tabs.generate.scene import SIMPLE_BARS, GenerateScene, cut_to, is_finished, last_predicting
from playground.ui.tabs.generate.what_if import view as what_if
from playground.ui.tabs.generate.what_if.runs import Runs
from playground.ui.widgets.bars import Bar, bar_chart
from playground.ui.widgets.candidates import describe_in_words, describe_next, known_completions
from playground.ui.widgets.choices import choosing, context_name
from playground.ui.widgets.distribution import DistributionView, facts_of
from playground.ui.widgets.explanations import spoken
from playground.ui.widgets.sampler import rarer_in_force, render_calls

_FEW_BARS = 5
"""On a phone, under a conversation, or above the tokens that a change has lowered."""


def bar_count(scene: GenerateScene, display: Display) -> int:
    if scene.details:
        return scene.bars
    is_cramped = display.narrow or scene.what_if or scene.mode == "chat"
    return min(scene.bars, _FEW_BARS if is_cramped else SIMPLE_BARS)


def render_prediction(canvas: Canvas, scene: GenerateScene, runs: Runs) -> None:
    """After the end of a reply, the prediction that ended it: there is no next token to choose or draw."""
    whole, is_over = runs.after, is_finished(runs.after)
    run = last_predicting(whole)
    if is_over:
        before = cut_to(runs.before, len(run.chosen)) if runs.before and runs.is_paired else runs.before
        runs = runs._replace(after=run, before=before)
    t, sampler, known, context = canvas.t, scene.sampler, known_completions(run), context_name(run)
    d = distribution_of(run, sampler)

    def choose(token_id: int) -> Action | None:
        return None if is_over else choosing(context, [token_id])

    in_words = DistributionView(t, canvas.display, d, describe_in_words(t, run, known, choose))
    if runs.before:
        what_if.render_charts(canvas, scene, runs, in_words, bar_count(scene, canvas.display))
    elif not scene.details:
        canvas.chart("next", in_words.brackets(bar_count(scene, canvas.display)))
    if scene.details:
        in_hex = replace(in_words, describe=describe_next(t, run, known, choose))
        if (scene.view == "token" or is_over) and not runs.before:
            landing = None if is_over else int(d.landing(run.random_number))
            canvas.chart("next", in_hex.bars(scene.bars, landing=landing))
        canvas.render("side", "details.side", d=d, sampler=sampler, tighter=in_hex.tighter())
        render_calls(canvas, sampler)
        canvas.chart("cumulative", in_hex.cumulative(150), later=True)
    if is_over:
        canvas.clear("survivors")
        canvas.render("ruler", "details.note", text=t("generate.nothing_left"))
        canvas.render("candidates", "generate.last_candidates", token=name_written(t, whole, len(run.chosen)))
        asked_about = name_written(t, whole, last_word(whole))
    else:
        render_ruler(canvas, in_words, run.random_number)
        canvas.render("candidates", "generate.candidates", n=d.possible)
        asked_about = spoken(t, in_words.describe(int(run.logits.argmax())))
    canvas.render("question", "generate.question", token=asked_about)
    canvas.text("rarer", rarer_in_force(t, sampler))
    render_guess(canvas, scene, run)
    canvas.facts(
        top_token=spoken(t, in_words.describe(int(d.order[0]))), vocabulary=f"{d.possible:,}", **facts_of(d)
    )


def render_characters(page: Page, run: Run, bars: int) -> None:
    tasks.compute(page, _next_characters, run)
    _render_characters(page, run, bars)


@part
def _render_characters(canvas: Canvas, run: Run, bars: int) -> None:
    chart, facts = _character_chart(canvas.t, canvas.display, run, bars)
    canvas.chart("next", chart)
    canvas.facts(**facts)


@cached(lambda drawn: 2_000 * len(drawn[0].table.rows))
def _character_chart(t: Texts, display: Display, run: Run, bars: int) -> tuple[Chart, dict[str, str]]:
    found, choose, palette = _next_characters(run), partial(choosing, context_name(run)), display.palette
    rows, cells = [], []
    for character, p in islice(found.probs.items(), display.rows(bars)):
        path: Sequence[int] = found.paths.get(character, ())
        shown, writes = label_text(character), plain(label_text(found.texts.get(character, character)))
        cells.append([plain(shown), precise(p), writes, " ".join(map(str, path))])
        label = charts.rich(shown, display)
        if writes != plain(shown):  # A bar writes what it shows.
            label += " " + charts.small(
                t("characters.writes", text=writes[:14] + ("…" if writes[14:] else "")), display
            )
        hover = t(
            "characters.hover", character=plain(shown), probability=precise(p), text=writes, ids=cells[-1][3]
        )
        rows.append(Bar(label, p, palette.soft, charts.escape(hover), action=choose(path) if path else None))
    rest = list(found.probs.values())[len(rows) :]
    for text, p, colour in (
        (t("characters.others", n=len(rest)), sum(rest), palette.neither),
        (t("characters.end"), found.end, palette.neither),
        (t("characters.invalid"), found.invalid, palette.warning),
        (t("characters.unexplored"), found.unexplored, palette.soft),
    ):
        cells.append([text, precise(p), "", ""])
        rows.append(Bar(charts.small(text, display), p, colour, charts.escape(f"{text}: {precise(p)}")))
    head = [t("characters.character"), t("chart.own"), t("characters.text"), t("characters.path")]
    top = {"top_character": cells[0][0], "top_character_probability": percent(rows[0].probability)}
    chart = bar_chart(display, rows, Table(head, cells, [row.action for row in rows]))
    return chart, top if found.probs else {}


@cached(lambda found: 400 * len(found.probs))
def _next_characters(run: Run) -> NextCharacters:
    return run.next_characters()
