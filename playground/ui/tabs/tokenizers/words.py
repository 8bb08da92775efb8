"""Compare's row of words for a Japanese text, and how each tokenizer's tokens lie on them."""

from collections.abc import Iterator, Mapping
from itertools import chain, pairwise

import numpy as np
from markupsafe import Markup

from playground.analysis.word_fit import WordFit, word_fit
from playground.tokens.contents import KANA
from playground.tokens.display.labels import label_text
from playground.tokens.segmenting import find_words
from playground.tokens.tokens import Offsets, Tokens
from playground.ui.framework import tasks
from playground.ui.framework.cache import cached
from playground.ui.framework.page import Page
from playground.ui.host import limits
from playground.ui.widgets.strip import label_html


def render(page: Page, text: str, start: int, end: int, lanes: Mapping[int, Tokens]) -> None:
    """The row shows `text[start:end]`, and the counts are of the whole text."""
    if len(text) > limits.PROMPT_CHARACTERS:
        page.flush()  # The tokens do not wait for a novel's words.
    words = tasks.compute(page, _japanese_words, text, cost=tasks.cost_of_tokenizing(text))
    cards = list(_cards(text, words, start, end)) if len(words) else []
    page.render("words", "tokenizers.words", n=len(words), cards=cards, origin=start)
    for lane in range(limits.TOKENIZERS):
        fit = _fit_of(lanes[lane]) if len(words) and lane in lanes else None
        page.render(f"fit-{lane}", "tokenizers.fit", fit=fit, words=len(words))


@cached(lambda words: words.nbytes)
def _japanese_words(text: str) -> Offsets:
    """None of a text without kana, since kanji alone may as well be Chinese."""
    spans = find_words(text) if KANA.search(text) else ()
    return np.fromiter(chain.from_iterable(spans), np.int32).reshape(-1, 2)


@cached(lambda fit: 0)
def _fit_of(tokens: Tokens) -> WordFit:
    return word_fit(tokens.offsets, _japanese_words(tokens.text))


def _cards(text: str, words: Offsets, start: int, end: int) -> Iterator[tuple[Markup, int, bool]]:
    """The words and what stands between them, each with its length and whether it is a word."""
    shown = words[(words[:, 1] > start) & (words[:, 0] < end)].clip(start, end)
    for n, (first, stop) in enumerate(pairwise([start, *shown.ravel().tolist(), end])):
        if first < stop:
            yield label_html(label_text(text[first:stop])), stop - first, n % 2 == 1
