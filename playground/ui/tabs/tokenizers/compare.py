"""One text through several tokenizers, a lane for each and a page at a time."""

import math
from typing import Any

from markupsafe import Markup, escape

from playground.problems import Problem
from playground.tokens.groups import extents_between
from playground.tokens.labels import label_text
from playground.tokens.summary import Summary
from playground.tokens.tokenizer import Tokenizer
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.page import Page
from playground.ui.host import limits
from playground.ui.tabs.tokenizers.lineup import as_loaded
from playground.ui.tabs.tokenizers.reading import read
from playground.ui.tabs.tokenizers.scene import TokenizersScene
from playground.ui.widgets import strip
from playground.ui.widgets.text_file import chosen_text

PAGE = 500
"""Characters, so that every lane shows the same stretch of the text."""
_EXAMPLES = 6


def turn(page: Page, scene: TokenizersScene, by: Any) -> TokenizersScene:
    return scene.turned(by, _pages(chosen_text(page, scene)))


def draw(page: Page, scene: TokenizersScene) -> None:
    try:
        text = chosen_text(page, scene)
    except Problem as problem:  # The lanes must not go on showing the text from before.
        page.problem(problem)
        text = ""
    pages = _pages(text)
    start = (min(scene.page, pages) - 1) * PAGE
    end = min(start + PAGE, len(text))
    page.render("extent", "tokenizers.extent", characters=len(text), size=len(text.encode()))
    page.render("pages", "tokenizers.pages", pages=pages, start=start, end=end)
    page.flags(earlier=scene.page > 1, later=scene.page < pages)
    page.facts(characters=f"{len(text):,}", bytes=f"{len(text.encode()):,}")

    for lane in range(len(scene.tokenizers), limits.TOKENIZERS):
        _draw_empty_lane(page, lane, None, "", None)
    for lane, outcome in as_loaded(page, scene.tokenizers):
        name = scene.tokenizers[lane]
        if not isinstance(outcome, Tokenizer):
            _draw_without_tokens(page, lane, name, outcome)
            continue
        try:
            _draw_lane(page, lane, name, outcome, text, (start, end if scene.page < pages else math.inf))
        except Problem as problem:
            _draw_without_tokens(page, lane, name, problem)


def _pages(text: str) -> int:
    return max(1, math.ceil(len(text) / PAGE))


def _draw_lane(
    page: Page, lane: int, name: str, tokenizer: Tokenizer, text: str, span: tuple[int, float]
) -> None:
    tokens, summary = read(page, page.library.title(name), tokenizer, text)
    shown = extents_between(tokens, *span)
    page.html(f"origin-{lane}", escape(shown[0].start if shown else 0))
    strip.draw_strip(page, f"strip-{lane}", tokens, shown, shift=None)
    ids = tokens.ids[shown[0].first : shown[-1].stop] if shown else []
    title = page.library.title(name)
    page.render(
        f"about-{lane}", "tokenizers.about", name=name, title=title, tokenizer=tokenizer, summary=summary
    )
    page.render(
        f"notes-{lane}",
        "tokenizers.notes",
        name=name,
        ids=ids,
        is_whole=len(ids) == len(tokens),
        summary=summary,
        **_examples(summary),
    )
    figures = {
        "name": title,
        "tokens": f"{summary.tokens:,}",
        "per_token": f"{summary.characters_per_token:.2f}",
        "split": f"{summary.split_characters:,}",
        "unknowns": f"{summary.unknowns:,}",
        "vocabulary": f"{tokenizer.vocab_size:,}",
    }
    page.facts(**{f"{fact}_{lane + 1}": value for fact, value in figures.items()})


def _examples(summary: Summary) -> dict[str, object]:
    def html(text: str) -> Markup:
        return strip.label_html(label_text(text))

    return {
        "changes": [(html(change.typed), html(change.seen)) for change in summary.changes[:_EXAMPLES]],
        "dropped": [html(character) for character, _ in summary.dropped.most_common(_EXAMPLES)],
    }


def _draw_without_tokens(page: Page, lane: int, name: str, problem: Problem | None) -> None:
    _draw_empty_lane(page, lane, name, page.library.title(name), page.t.problem(problem) if problem else None)


@part
def _draw_empty_lane(canvas: Canvas, lane: int, name: str | None, title: str, problem: str | None) -> None:
    """A lane that is unused, loading or failed."""
    heading = Markup() if name is None else canvas.t.render("tokenizers.name", name=name, title=title)
    canvas.html(f"about-{lane}", heading)
    canvas.render(f"notes-{lane}", "tokenizers.status", title=title, problem=problem)
    canvas.screen.truncate(f"strip-{lane}", 0)
