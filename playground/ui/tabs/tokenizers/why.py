"""Why this split? A replay of one tokenizer's decisions on a word."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from playground.problems import check_choice, check_whole
from playground.tokens.display.groups import groups
from playground.tokens.display.labels import Span, label_bytes
from playground.tokens.summary import summarize
from playground.tokens.vocabulary import Vocabulary
from playground.tokens.why import Explanation, Matches, Merges, Segmentations, explain
from playground.ui.framework.page import Page
from playground.ui.tabs.tokenizers.compare import on_page
from playground.ui.tabs.tokenizers.scene import ALL_STEPS, TokenizersScene
from playground.ui.tabs.tokenizers.tokenized import tokenized
from playground.ui.tabs.tokenizers.word_choice import most_split_word
from playground.ui.widgets import strip
from playground.ui.widgets.fragments import characters_of, is_fragment
from playground.ui.widgets.pickers import tokenizer_picker
from playground.ui.widgets.remarks import has_added_space
from playground.ui.widgets.text_file import chosen_text

_MACROS = {Merges: "merges", Matches: "matches", Segmentations: "segmentations"}


@dataclass(frozen=True)
class _Labels:
    """How a replay's templates write tokens."""

    vocabulary: Vocabulary

    def token(self, token_id: int) -> Markup:
        return strip.label_html(self.vocabulary.label(token_id))

    def word(self, ids: Sequence[int]) -> list[tuple[Markup, str]]:
        """Each token and, for a fragment, the characters that its bytes are from."""
        return [
            (self.token(token_id), characters if is_fragment(self.vocabulary.label(token_id)) else "")
            for token_id, characters in zip(ids, characters_of(self.vocabulary, ids), strict=True)
        ]

    def part(self, ids: Sequence[int]) -> Markup:
        """Of a Unigram split: one token, or the bytes of characters that have none."""
        label = self.vocabulary.label(ids[0])
        return strip.label_html(label_bytes(self.vocabulary.join(ids, at_start=False)) if ids[1:] else label)

    def piece(self, written: str) -> Markup:
        """One that the vocabulary lacks, and so has no id."""
        spelling = self.vocabulary.spelling
        mark = spelling.continuation
        marks = (Span("mark", mark),) if mark and written.startswith(mark) else ()
        return strip.label_html((*marks, *label_bytes(spelling.bytes_of(written))))


def open_on_a_word(page: Page, scene: TokenizersScene, name: Any) -> TokenizersScene:
    """From a lane: explain the word on show there that is split the most."""
    name = check_choice("tokenizers", name, scene.tokenizers)
    tokens = tokenized(page, name, chosen_text(page, scene), as_library=False).tokens
    word = most_split_word(page.library.tokenizer(name), tokens, on_page(scene, tokens))
    return scene.but(view="why", tokenizer=name, word=word or scene.word, steps=ALL_STEPS)


def step(page: Page, scene: TokenizersScene, by: Any) -> TokenizersScene:
    last = _length(explain(page.library.tokenizer(scene.examined), scene.word))
    return scene.but(steps=max(0, min(min(scene.steps, last) + check_whole("steps", by, -1, 1), ALL_STEPS)))


def render(page: Page, scene: TokenizersScene) -> None:
    tokenizer_picker(page, "examined", scene.examined)
    page.clear("split", "replay", "result")  # In case the tokenizer or the word is refused.
    page.flags(replayed=False, to_replay=False)
    tokenizer = page.library.tokenizer(scene.examined)
    explanation = explain(tokenizer, scene.word)
    tokens, last = tokenizer.tokenize(scene.word), _length(explanation)

    macro = _MACROS[type(explanation)] if explanation else "no_choice"
    if scene.word:
        labels = _Labels(tokenizer.vocabulary)
        page.render("replay", f"why.{macro}", it=explanation, steps=scene.steps, labels=labels)
    is_over = bool(scene.word) and scene.steps >= last
    cards = strip.cards(page.t, groups(tokens)) if is_over else []
    page.render("result", "why.result", cards=cards, has_added_space=has_added_space(tokens))
    page.render(
        "split",
        "why.headline",
        title=page.library.title(scene.examined),
        word=scene.word.strip() or scene.word,
        n=len(tokens),
        unknowns=tokens.unknowns,
        dropped=summarize(tokenizer, tokens).dropped.total(),
        step=scene.steps,
        last=last,
    )
    page.flags(replayed=min(scene.steps, last) > 0, to_replay=scene.steps < last)
    page.facts(
        why_name=page.library.title(scene.examined),
        why_tokens=" | ".join(token.label for token in tokens),
        why_steps=f"{last:,}",
    )


def _length(explanation: Explanation | None) -> int:
    return len(explanation.steps) if isinstance(explanation, Merges | Matches) else 0
