"""One text through several tokenizers, a lane for each and a page at a time."""

import math
from functools import partial
from typing import Any

from markupsafe import Markup

from playground.problems import Problem
from playground.tokens.departure import is_port
from playground.tokens.display.groups import Extent, extents_between
from playground.tokens.display.labels import label_text
from playground.tokens.summary import Summary
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Tokens
from playground.ui.framework import tasks
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.loading import as_loaded
from playground.ui.framework.page import Page
from playground.ui.framework.texts import Texts
from playground.ui.host import limits
from playground.ui.tabs.tokenizers import words
from playground.ui.tabs.tokenizers.lineup import facts_at
from playground.ui.tabs.tokenizers.scene import TokenizersScene
from playground.ui.tabs.tokenizers.tokenized import Departure, Tokenized, departure_of, tokenized
from playground.ui.widgets import strip
from playground.ui.widgets.remarks import has_added_space
from playground.ui.widgets.text_file import chosen_text

PAGE = 500
"""Characters, so that every lane shows the same stretch of the text."""
_EXAMPLES = 6
"""How many characters or tokens a note quotes."""


def turn(page: Page, scene: TokenizersScene, by: Any) -> TokenizersScene:
    return scene.turned(by, _pages(chosen_text(page, scene)))


def on_page(scene: TokenizersScene, tokens: Tokens) -> list[Extent]:
    """The cards of the page on show."""
    return extents_between(tokens, *_card_span(scene, tokens.text))


def _card_span(scene: TokenizersScene, text: str) -> tuple[int, float]:
    """The last page also has what the library puts after the text."""
    start, end = _span(scene, text)
    return start, end if end < len(text) else math.inf


def render(page: Page, scene: TokenizersScene) -> None:
    try:
        text = chosen_text(page, scene)
    except Problem as problem:  # The lanes must not go on showing the text from before.
        page.problem(problem)
        text = ""
    t, pages, (start, end), size = page.t, _pages(text), _span(scene, text), len(text.encode())
    page.text("pages", t("tokenizers.stretch", pages=pages, start=start + 1, end=end) if pages > 1 else "")
    page.text("extent", f"{t('count.characters', n=len(text))} · {t('count.bytes', n=size)}")
    page.flags(earlier=scene.page > 1, later=scene.page < pages)
    page.facts(characters=f"{len(text):,}", bytes=f"{size:,}")

    for lane in range(len(scene.tokenizers), limits.TOKENIZERS):
        _render_empty_lane(page, lane, None, "", None)
    results: dict[int, Tokenized] = {}
    ports: list[int] = []
    tokenize = partial(tokenized, page, text=text, as_library=scene.as_library)
    for lane, outcome in as_loaded(page, scene.tokenizers, tokenize):
        name = scene.tokenizers[lane]
        if not isinstance(outcome, Tokenized):
            failure = t.problem(outcome) if outcome else None
            _render_empty_lane(page, lane, name, page.library.title(name), failure)
            continue
        tokenizer, results[lane] = page.library.tokenizer(name), outcome
        _render_lane(page, scene, lane, tokenizer, outcome)
        if is_port(tokenizer):
            ports.append(lane)
        else:
            _render_departure(page, lane, None)
    counts = [(page.library.title(scene.tokenizers[lane]), results[lane].summary) for lane in sorted(results)]
    page.text("counts", _headline(t, counts) if text else t("tokenizers.no_text"))
    words.render(page, text, start, end, {lane: result.tokens for lane, result in results.items()})

    for lane in ports:
        page.flush()  # SentencePiece has to load, and to read the text as well.
        name, cost = scene.tokenizers[lane], tasks.cost_of_tokenizing(text)
        plain = tokenize(name, as_library=False) if scene.as_library else results[lane]
        found = tasks.compute(page, departure_of, page.library.tokenizer(name), plain.tokens, cost=cost)
        _render_departure(page, lane, found)


def _pages(text: str) -> int:
    return max(1, math.ceil(len(text) / PAGE))


def _span(scene: TokenizersScene, text: str) -> tuple[int, int]:
    start = (min(scene.page, _pages(text)) - 1) * PAGE
    return start, min(start + PAGE, len(text))


def _headline(t: Texts, counts: list[tuple[str, Summary]]) -> str:
    """A count that is low because text was lost is passed over."""
    if not counts:
        return ""
    fair = [count for count in counts if not count[1].flattered] or counts
    passed_over = [t("tokenizers.passed_over")] if len(fair) < len(counts) else []
    return t.sentences([_fewest_and_most(t, fair), *passed_over])


def _fewest_and_most(t: Texts, counts: list[tuple[str, Summary]]) -> str:
    (low_name, low), (high_name, high) = (pick(counts, key=lambda c: c[1].tokens) for pick in (min, max))
    text, tokens = t("count.characters", n=low.characters), t("count.tokens", n=low.tokens)
    if low.tokens == high.tokens:
        names = t("picker.and").join(name for name, _ in counts)
        return t("tokenizers.one_count", names=names, text=text, tokens=tokens)
    most = t("count.tokens", n=high.tokens)
    return t("tokenizers.two_counts", text=text, low=low_name, fewest=tokens, high=high_name, most=most)


def _render_lane(
    page: Page, scene: TokenizersScene, lane: int, tokenizer: Tokenizer, result: Tokenized
) -> None:
    name, tokens, summary = scene.tokenizers[lane], result.tokens, result.summary
    title = page.library.title(name)
    shown = strip.render_page(page, f"strip-{lane}", tokens, *_card_span(scene, tokens.text))
    page.text(f"origin-{lane}", str(shown[0].start if shown else 0))
    page.render(f"about-{lane}", "tokenizers.about", title=title, summary=summary)
    ids = tokens.ids[shown[0].first : shown[-1].stop] if shown else []
    page.render(
        f"tools-{lane}",
        "tokenizers.tools",
        name=name,
        title=title,
        tokenizer=tokenizer,
        ids=ids,
        is_whole=len(ids) == len(tokens),
    )
    page.render(f"notes-{lane}", "tokenizers.notes", **_notes(result, scene.as_library))
    facts_at(
        page,
        lane,
        name=title,
        tokens=f"{summary.tokens:,}",
        per_token=f"{summary.characters_per_token:.2f}",
        split=f"{summary.split_characters:,}",
        unknowns=f"{summary.unknowns:,}",
        vocabulary=f"{tokenizer.vocabulary.token_count:,}",
    )


def _notes(result: Tokenized, as_library: bool) -> dict[str, object]:
    def html(text: str) -> Markup:
        return strip.label_html(label_text(text))

    def left_out(ids: tuple[int, ...]) -> list[str]:
        return [] if as_library else [result.tokens.vocabulary.pieces[n] for n in ids[:_EXAMPLES]]

    summary, omitted = result.summary, result.omitted
    return {
        "summary": summary,
        "has_added_space": has_added_space(result.tokens),
        "changes": [(html(change.typed), html(change.seen)) for change in summary.changes[:_EXAMPLES]],
        "dropped": [html(character) for character, _ in summary.dropped.most_common(_EXAMPLES)],
        "around": left_out(omitted.before + omitted.after),
        "typed": left_out(omitted.typed),
    }


@part
def _render_departure(canvas: Canvas, lane: int, departure: Departure | None) -> None:
    if departure is None:
        canvas.clear(f"departure-{lane}")
        return
    labels = [strip.label_html(token.spans) for token in departure.excerpt]
    canvas.render(f"departure-{lane}", "tokenizers.departure", n=departure.tokens, labels=labels)


@part
def _render_empty_lane(canvas: Canvas, lane: int, name: str | None, title: str, problem: str | None) -> None:
    """A lane that is unused, loading or failed."""
    canvas.render(f"about-{lane}", "tokenizers.about", title=title, summary=None)
    canvas.render(f"tools-{lane}", "tokenizers.remove_button", name=name, title=title)
    canvas.render(f"notes-{lane}", "tokenizers.status", title=title, problem=problem)
    canvas.clear(f"departure-{lane}")
    canvas.screen.truncate(f"strip-{lane}", 0)
