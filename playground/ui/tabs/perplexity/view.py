"""Draw a Perplexity scene with what is known at once, then again as more of it is scored."""

import time
from itertools import zip_longest

from markupsafe import Markup, escape

from playground.problems import Problem
from playground.runtime import work
from playground.ui.framework.charts import Action
from playground.ui.framework.page import Page
from playground.ui.tabs.perplexity import along, expected, verdict, working
from playground.ui.tabs.perplexity.scene import Letter, PerplexityScene
from playground.ui.tabs.perplexity.sides import Side, page_count, second_model, sides_of
from playground.ui.widgets import score as widget
from playground.ui.widgets.pickers import model_picker, pin_model

_REDRAW = 0.5
"""Seconds between two pictures of a score that is growing."""
_URGENT_TOKENS = 64
"""So few are what a keystroke or an example adds. They do not queue behind other visitors' novels."""
_NOTHING_TO_SCORE = ("empty_text", "all_dropped")


def draw(page: Page, scene: PerplexityScene) -> None:
    _draw_pickers(page, scene)
    page.flush()  # The browser holds back further keystrokes until it has its scene.
    found = sides_of(page, scene)
    sides = [side for side in found.values() if isinstance(side, Side)]
    if sides:
        scene = pin_model(page, scene)
        _draw_pickers(page, scene)
    for letter, side in found.items():
        if isinstance(side, Problem):
            _draw_problem(page, letter, side)
    pages = page_count(sides)
    if sides and scene.page > pages:
        page.scene(scene := scene.but(page=pages))
    page.html("legend", widget.legend(page.t))
    page.html("pages", escape(page.t("perplexity.pages", n=pages) * (pages > 1)))
    page.flags(earlier=scene.page > 1, later=scene.page < pages)

    running = [side for side in sides if side.is_running]
    left = sum(len(side.score.tokens) - side.score.count for side in running)
    if left > _URGENT_TOKENS:
        _draw_scores(page, scene, sides)
        expected.draw(page, scene, sides)
    with work.urgency(work.Urgency.BULK if left > _URGENT_TOKENS else work.Urgency.NOW):
        _read(page, scene, sides, running)
    _draw_scores(page, scene, sides)
    expected.draw(page, scene, sides)
    expected.add_completions(page, scene, sides)


def _read(page: Page, scene: PerplexityScene, sides: list[Side], running: list[Side]) -> None:
    """A block of each side in turn, so that Stop leaves something of both."""
    drawn = time.monotonic()
    for _ in zip_longest(*(side.read_on() for side in running)):
        if time.monotonic() > drawn + _REDRAW:
            _draw_scores(page, scene, sides)
            drawn = time.monotonic()


def _draw_pickers(page: Page, scene: PerplexityScene) -> None:
    model_picker(page, "models", scene.model)
    if scene.compare == "models":
        model_picker(page, "models_b", second_model(page, scene))


def _draw_scores(page: Page, scene: PerplexityScene, sides: list[Side]) -> None:
    waiting = [side for side in sides if side.is_long and not side.score.complete]
    job = {
        "done": sum(side.score.count for side in waiting),
        "total": sum(len(side.score.tokens) for side in waiting),
        "is_running": any(side.is_running for side in waiting),
    }
    page.render("job", "perplexity.job", **job)  # Apart, so that Stop is not replaced under a finger.
    page.render("scored", "perplexity.progress", **job)
    chosen = expected.choice(scene, sides)
    for side in sides:
        _draw_side(page, scene, side, chosen[1] if chosen and chosen[0] is side else None, along.top(sides))
    verdict.draw(page, scene, sides)
    page.flags(scored=any(side.score.count for side in sides))
    page.flush()


def _draw_side(page: Page, scene: PerplexityScene, side: Side, chosen: int | None, top: int) -> None:
    t, score, letter, pages = page.t, side.score, side.letter, side.pages
    number = min(scene.page, pages.count)
    shown = pages.extents(number)
    scored_here = max(min(score.count, shown[-1].stop), shown[0].first)

    def draw_strip() -> None:
        cards = widget.shaded_cards(t, score, shown, lambda index: Action(f"inspect_{letter}", index), chosen)
        page.html(f"strip_{letter}", cards)

    def draw_totals() -> None:
        last = len(score.tokens) - 1
        page.render(f"head_{letter}", "perplexity.head", side=side, slides=score.seen(last) < last)
        page.html(f"totals_{letter}", widget.totals(t, score))
        facts = widget.figures(score) | {
            "model": side.title,
            "tokens": f"{len(score.tokens):,}",
            "characters": f"{len(score.tokens.text):,}",
            "bytes": f"{len(score.tokens.text.encode()):,}",
            "window": f"{score.window:,}",
        }
        page.facts(**{side.fact(name): value for name, value in facts.items()})

    state = (side.subject, score.count)
    page.part(f"strip_{letter}", (side.subject, scored_here, number, chosen), draw_strip)
    page.part(f"totals_{letter}", state, draw_totals)
    page.part(f"along_{letter}", (state, chosen, top), lambda: along.draw(page, side, chosen, top))
    page.part(f"working_{letter}", (state, side.is_running), lambda: working.draw(page, side))


def _draw_problem(page: Page, letter: Letter, problem: Problem) -> None:
    """Figures left standing would be taken for the new text's."""
    if problem.code not in _NOTHING_TO_SCORE:
        page.problem(problem)
    reason = page.t.problem(problem) if problem.code in _NOTHING_TO_SCORE else page.t("perplexity.not_scored")
    page.render(f"totals_{letter}", "perplexity.nothing", reason=reason)
    for slot in ("head", "strip", "working"):
        page.html(f"{slot}_{letter}", Markup())
    for slot in ("along", "size"):
        page.chart(f"{slot}_{letter}", None)
    page.forget(*(f"{part}_{letter}" for part in ("strip", "totals", "along", "working")))
