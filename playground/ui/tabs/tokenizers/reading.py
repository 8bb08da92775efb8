"""A text as one tokenizer reads it, kept so that turning a page of a novel does not tokenize it again."""

from markupsafe import Markup

from playground.tokens.summary import Summary, summarize
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Tokens
from playground.ui.framework.page import Page

_LONG = 5_000
"""Characters. A shorter text is quicker to tokenize again than is worth remembering."""


def read(page: Page, title: str, tokenizer: Tokenizer, text: str) -> tuple[Tokens, Summary]:
    def afresh() -> tuple[Tokens, Summary]:
        tokens = tokenizer.tokenize(text)
        return tokens, summarize(tokenizer, tokens)

    def compact() -> tuple[Tokens, Summary]:
        page.render("progress", "tokenizers.working", title=title)
        page.flush()
        page.html("progress", Markup())
        tokens, summary = afresh()
        return tokens.compact(), summary

    if len(text) < _LONG:
        return afresh()
    key = ("reading", tokenizer.identity, text)
    return page.remember(key, compact, lambda kept: kept[0].nbytes)
