"""One text through several tokenizers, a lane for each and a page at a time."""

import math
from functools import partial
from typing import Any

from markupsafe import Markup, escape

from playground.problems import Problem
from playground.tokens.groups import Extent, extents_between
from playground.tokens.labels import label_text
from playground.tokens.summary import Summary
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Tokens
from playground.ui.framework.page import Page
from playground.ui.host import limits
from playground.ui.tabs.tokenizers.lineup import as_loaded
from playground.ui.tabs.tokenizers.reading import read
from playground.ui.tabs.tokenizers.scene import TokenizersScene
from playground.ui.widgets import strip
from playground.ui.widgets.text_file import chosen_text

PAGE = 500
"""Characters, so that every lane shows the same stretch of the text."""
_CHUNKS = 16
_FEWEST_CARDS, _MOST_CARDS = 20, 80
_SENTENCE_ENDS = frozenset("。．！？.!?\n")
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
    if scene.page > pages:
        page.scene(scene := scene.but(page=pages))
    start = (scene.page - 1) * PAGE
    end = min(start + PAGE, len(text))
    page.render("extent", "tokenizers.extent", characters=len(text), size=len(text.encode()))
    page.render("pages", "tokenizers.pages", pages=pages, start=start, end=end)
    page.flags(earlier=scene.page > 1, later=scene.page < pages)
    page.facts(characters=f"{len(text):,}", bytes=f"{len(text.encode()):,}")

    page.html("progress", Markup())  # Of a request that this one has stopped.
    for lane in range(len(scene.tokenizers), limits.TOKENIZERS):
        _draw_without_tokens(page, lane, None, None)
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
    tokens, summary = read(page, page.title(name), tokenizer, text)
    shown = extents_between(tokens, *span)
    _draw_strip(page, lane, tokenizer.identity, tokens, shown)
    ids = tokens.ids[shown[0].first : shown[-1].stop] if shown else []
    title = page.title(name)
    page.forget(f"lane-{lane}")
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


def _draw_strip(page: Page, lane: int, identity: str, tokens: Tokens, shown: list[Extent]) -> None:
    def draw_chunk(slot: str, chunk: list[Extent]) -> None:
        page.html(slot, strip.clipped_cards(page.t, tokens, chunk, shift=-chunk[0].first) if chunk else [])

    page.html(f"origin-{lane}", escape(shown[0].start if shown else 0))
    for n, chunk in enumerate(_chunks(tokens.text, shown)):
        inputs = chunk and (
            (identity, tokens.lossless, chunk[0].first == 0),
            [(extent.end - extent.start, extent.stop - extent.first) for extent in chunk],
            tokens.text[chunk[0].start : chunk[-1].end],
            tokens.ids[chunk[0].first : chunk[-1].stop],
        )
        page.part(f"strip-{lane}-{n}", inputs, partial(draw_chunk, f"strip-{lane}-{n}", chunk))


def _chunks(text: str, shown: list[Extent]) -> list[list[Extent]]:
    """They end where sentences do, so a keystroke anywhere changes one and the others are not drawn again."""
    chunks: list[list[Extent]] = [[] for _ in range(_CHUNKS)]
    n = 0
    for extent in shown:
        chunks[n].append(extent)
        enough = _FEWEST_CARDS if text[extent.end - 1] in _SENTENCE_ENDS else _MOST_CARDS
        if len(chunks[n]) >= enough and n + 1 < _CHUNKS:
            n += 1
    return chunks


def _draw_without_tokens(page: Page, lane: int, name: str | None, problem: Problem | None) -> None:
    """A lane that is unused, loading or failed."""
    said = problem and page.t.problem(problem)

    def draw_lane() -> None:
        title = name and page.title(name)
        if name is None:
            page.html(f"about-{lane}", Markup())
        else:
            page.render(f"about-{lane}", "tokenizers.name", name=name, title=title)
        page.render(f"notes-{lane}", "tokenizers.status", title=title, problem=said)
        for slot in (f"strip-{lane}-{n}" for n in range(_CHUNKS)):
            if page.shown.get(slot):
                page.html(slot, [])
                page.forget(slot)

    page.part(f"lane-{lane}", (name, said), draw_lane)
