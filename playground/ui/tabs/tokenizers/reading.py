"""A text as one tokenizer reads it, kept so that turning a page of a novel does not tokenize it again."""

from playground.tokens.summary import Summary, summarize
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Tokens
from playground.ui.framework.memo import remembered
from playground.ui.framework.page import Page

_LONG = 5_000
"""Characters. A shorter text is quicker to tokenize again than is worth remembering."""


def read(page: Page, title: str, tokenizer: Tokenizer, text: str) -> tuple[Tokens, Summary]:
    if len(text) < _LONG:
        tokens = tokenizer.tokenize(text)
        return tokens, summarize(tokenizer, tokens)
    if known := _read_long.known(tokenizer, text):
        return known
    page.progress(page.t("tokenizers.working", name=title))
    page.progress("")
    return _read_long(tokenizer, text)


@remembered(lambda result: result[0].nbytes)
def _read_long(tokenizer: Tokenizer, text: str) -> tuple[Tokens, Summary]:
    tokens = tokenizer.tokenize(text)
    return tokens.compact(), summarize(tokenizer, tokens)
