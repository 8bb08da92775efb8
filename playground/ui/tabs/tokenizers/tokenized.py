"""A text through one tokenizer, kept so that turning a page of a novel does not tokenize it again."""

from dataclasses import dataclass

from playground.tokens.departure import departure
from playground.tokens.omitted import Omitted, omitted
from playground.tokens.summary import Summary, summarize
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Token, Tokens
from playground.ui.framework import tasks
from playground.ui.framework.cache import cached
from playground.ui.framework.page import Page

_LONG = 5_000
"""Characters. A shorter text is not cached: it is quick, and its tokens would keep a vocabulary in memory."""
_DEPARTING_TOKENS = 6


@dataclass(frozen=True)
class Tokenized:
    tokens: Tokens
    summary: Summary
    omitted: Omitted


@dataclass(frozen=True)
class Departure:
    """How SentencePiece itself splits a text that the `tokenizer.json` splits otherwise."""

    tokens: int
    excerpt: list[Token]
    """From the first token that differs."""


def tokenized(page: Page, name: str, text: str, *, as_library: bool) -> Tokenized:
    tokenizer = page.library.tokenizer(name)
    if len(text) < _LONG:
        return _tokenize(tokenizer, text, as_library)
    note, cost = page.t("tokenizers.working", name=page.library.title(name)), tasks.cost_of_tokenizing(text)
    return tasks.compute(page, _tokenize_long, tokenizer, text, as_library, cost=cost, note=note)


def _tokenize(tokenizer: Tokenizer, text: str, as_library: bool) -> Tokenized:
    tokens = tokenizer.tokenize(text, as_library=as_library)
    return Tokenized(tokens.compact(), summarize(tokenizer, tokens), omitted(tokenizer, text))


_tokenize_long = cached(lambda result: result.tokens.nbytes)(_tokenize)


@cached(lambda found: 2_000)
def departure_of(tokenizer: Tokenizer, tokens: Tokens) -> Departure | None:
    if (original := departure(tokenizer, tokens)) is None:
        return None
    pairs = enumerate(zip(original.ids, tokens.ids, strict=False))
    theirs, ours = original.vocabulary.data, tokens.vocabulary.data
    first = next((index for index, (one, other) in pairs if theirs[one] != ours[other]), len(tokens))
    return Departure(len(original), original[first : first + _DEPARTING_TOKENS])
