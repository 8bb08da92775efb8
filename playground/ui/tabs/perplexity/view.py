"""Render a Perplexity scene with what is known at once, then again as more of it is scored."""

from functools import partial

from playground.analysis.scoring import Score
from playground.problems import Problem
from playground.ui.framework import tasks
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.charts import Action
from playground.ui.framework.formats import percent, probability_of_bits
from playground.ui.framework.page import Page
from playground.ui.tabs.perplexity import along, expected, verdict
from playground.ui.tabs.perplexity.compression import render_sizes
from playground.ui.tabs.perplexity.paging import Pages
from playground.ui.tabs.perplexity.scene import Letter, PerplexityScene
from playground.ui.tabs.perplexity.sides import (
    URGENT_TOKENS,
    Side,
    fact_name,
    is_beyond_window,
    page_count,
    second_model,
    sides_of,
    visible_tokens,
)
from playground.ui.tabs.perplexity.working import render_working
from playground.ui.widgets import score as widget
from playground.ui.widgets.pickers import model_picker
from playground.ui.widgets.strip import label_html

_NOTHING_TO_SCORE = ("empty_text", "all_dropped")


def render(page: Page, scene: PerplexityScene) -> None:
    render_pickers(page, scene)
    page.flush()  # The browser holds back further keystrokes until it has its scene.
    found = sides_of(page, scene)
    sides = [side for side in found.values() if isinstance(side, Side)]
    for letter, side in found.items():
        if isinstance(side, Problem):
            _render_problem(page, letter, side)
    pages = page_count(sides)
    page.html("legend", widget.legend(page.t))
    page.text("pages", page.t("perplexity.pages", n=pages) if pages > 1 else "")
    page.flags(earlier=scene.page > 1, later=scene.page < pages)

    def catch_up() -> None:
        for side in sides:
            side.catch_up()
        _render_scores(page, scene, sides)

    for side in sides:
        if not side.has_button:
            side.start()
    if any(side.is_running and side.left > URGENT_TOKENS for side in sides):
        _render_scores(page, scene, sides)
        expected.render(page, scene, sides)
    tasks.run(page, [side.task for side in sides], catch_up)
    expected.render(page, scene, sides)
    expected.add_completions(page, scene, sides)


def render_pickers(page: Page, scene: PerplexityScene) -> None:
    model_picker(page, "models", scene.model)
    if scene.compare == "models":
        model_picker(page, "models_b", second_model(page, scene))


def _render_scores(page: Page, scene: PerplexityScene, sides: list[Side]) -> None:
    waiting = [side for side in sides if side.has_button and not side.score.complete]
    job = {
        "done": sum(side.score.count for side in waiting),
        "total": sum(len(side.score.tokens) for side in waiting),
        "is_running": any(side.is_running for side in waiting),
    }
    page.render("job", "perplexity.job", **job)  # A slot apart, so that progress never replaces Stop.
    page.render("scored", "perplexity.progress", **job)
    _render_answer(page, sides[0].score if sides and scene.compare == "none" else None)
    # In a comparison, a token is outlined only while the fold that explains it is open.
    chosen = expected.choice(scene, sides) if scene.show_expected or scene.compare == "none" else None
    for side in sides:
        index = chosen[1] if chosen and chosen[0] is side else None
        _render_side(page, scene, side, index)
        if scene.show_along:
            along.render(page, side.letter, side.score, index, along.axis_top(sides))
    verdict.render(page, scene, sides)
    page.flags(scored=any(side.score.count for side in sides))
    page.flush()


def _render_side(page: Page, scene: PerplexityScene, side: Side, chosen: int | None) -> None:
    letter, score = side.letter, side.score
    _render_strip(page, letter, score, min(scene.page, side.pages.count), chosen)
    _render_totals(page, letter, score, side.title, scene.compare)
    if scene.show_working:
        render_working(page, letter, score)
    if score.text and not side.is_running:  # Gzip is too slow on a novel to repeat while the score grows.
        render_sizes(page, letter, score, scene.show_size)
    else:
        page.chart(f"size_{letter}", None)


@part
def _render_answer(canvas: Canvas, score: Score | None) -> None:
    """What one complete score says, in a sentence."""
    if score is None or not score.complete:
        canvas.clear("answer")
        return
    index = expected.most_surprising(score)
    bits = score.surprisal[index]
    canvas.render(
        "answer",
        "perplexity.answer",
        index=index,
        token=label_html(widget.token_label(canvas.t, score.tokens, index)),
        probability=percent(2**-bits),
        is_worst=bits == score.surprisal.max(),
        perplexity=None if score.impossible else widget.figures(score)["perplexity"],
    )


@part
def _render_strip(canvas: Canvas, letter: Letter, score: Score, number: int, chosen: int | None) -> None:
    shown = Pages(score.tokens).extents(number)
    cards = widget.shaded_cards(canvas.t, score, shown, partial(Action, f"inspect_{letter}"), chosen)
    canvas.html(f"strip_{letter}", cards)


@part
def _render_totals(canvas: Canvas, letter: Letter, score: Score, title: str, compare: str) -> None:
    canvas.render(
        f"head_{letter}",
        "perplexity.head",
        compare=compare,
        title=title,
        reach=visible_tokens(score),
        slides=is_beyond_window(score),
    )
    canvas.html(f"totals_{letter}", widget.totals(canvas.t, score))
    facts = widget.figures(score) | {
        "model": title,
        "probability": probability_of_bits(score.total_bits),
        "tokens": f"{len(score.tokens):,}",
        "characters": f"{len(score.tokens.text):,}",
        "bytes": f"{len(score.tokens.text.encode()):,}",
        "window": f"{score.window:,}",
    }
    canvas.facts(**{fact_name(letter, name): value for name, value in facts.items()})


def _render_problem(page: Page, letter: Letter, problem: Problem) -> None:
    """The earlier figures are cleared, or they would be taken for those of the new text."""
    if problem.code not in _NOTHING_TO_SCORE:
        page.problem(problem)
    reason = page.t.problem(problem) if problem.code in _NOTHING_TO_SCORE else page.t("perplexity.not_scored")
    page.render(f"totals_{letter}", "perplexity.nothing", reason=reason)
    slots = (f"{slot}_{letter}" for slot in ("head", "strip", "working"))
    page.clear(*slots, charts=[f"along_{letter}", f"size_{letter}"])
