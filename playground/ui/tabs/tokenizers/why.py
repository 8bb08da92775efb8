"""Why this split? A replay of one tokenizer's decisions on a word."""

from functools import cache
from typing import Any

from markupsafe import Markup

from playground.problems import Problem, check_whole
from playground.tokens.groups import groups
from playground.tokens.labels import Span, label_bytes
from playground.tokens.why import Explanation, Matches, Merges, Segmentations, explain
from playground.ui.framework.page import Page
from playground.ui.tabs.tokenizers.scene import ALL_STEPS, TokenizersScene
from playground.ui.widgets import strip
from playground.ui.widgets.pickers import tokenizer_picker

_MACROS = {Merges: "merges", Matches: "matches", Segmentations: "segmentations"}


def step(page: Page, scene: TokenizersScene, by: Any) -> TokenizersScene:
    last = _length(explain(page.library.tokenizer(scene.examined), scene.word))
    return scene.but(steps=max(0, min(min(scene.steps, last) + check_whole("steps", by, -1, 1), ALL_STEPS)))


def draw(page: Page, scene: TokenizersScene) -> None:
    tokenizer_picker(page, "examined", scene.examined)
    try:
        _draw(page, scene)
    except Problem:
        page.html("replay", Markup())
        page.html("result", Markup())
        page.flags(replayed=False, to_replay=False)
        raise


def _draw(page: Page, scene: TokenizersScene) -> None:
    tokenizer = page.library.tokenizer(scene.examined)
    vocabulary, explanation = tokenizer.vocabulary, explain(tokenizer, scene.word)
    tokens, last = tokenizer.tokenize(scene.word), _length(explanation)

    @cache
    def token(token_id: int) -> Markup:
        return strip.label_html(vocabulary.label(token_id))

    def piece(written: str) -> Markup:
        """One that the vocabulary lacks."""
        mark = vocabulary.spelling.continuation
        marks = (Span("mark", mark),) if mark and written.startswith(mark) else ()
        return strip.label_html((*marks, *label_bytes(vocabulary.spelling.bytes_of(written))))

    macro = _MACROS[type(explanation)] if explanation else "no_choice"
    if scene.word:
        page.render("replay", f"why.{macro}", it=explanation, steps=scene.steps, token=token, piece=piece)
    else:
        page.html("replay", Markup())
    is_over = bool(scene.word) and scene.steps >= last
    cards = strip.cards(page.t, groups(tokens)) if is_over else []
    page.render("result", "why.result", title=page.library.title(scene.examined), cards=cards, n=len(tokens))
    page.flags(replayed=min(scene.steps, last) > 0, to_replay=scene.steps < last)
    page.facts(
        why_name=page.library.title(scene.examined),
        why_tokens=" | ".join(token.label for token in tokens),
        why_steps=f"{last:,}",
    )


def _length(explanation: Explanation | None) -> int:
    return len(explanation.steps) if isinstance(explanation, Merges | Matches) else 0
