"""Look into one vocabulary: search it, and turn ids back into text."""

from itertools import islice

from markupsafe import Markup

from playground.problems import Problem
from playground.tokens.groups import extents
from playground.tokens.labels import hexadecimal
from playground.tokens.search import parse_ids, search
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Tokens
from playground.ui.framework.page import Page
from playground.ui.tabs.tokenizers.compare import PAGE
from playground.ui.tabs.tokenizers.scene import TokenizersScene
from playground.ui.widgets.pickers import tokenizer_picker
from playground.ui.widgets.strip import clipped_cards, label_html

_FOUND = 100
_EXAMPLE = "Hello, 世界"


def draw(page: Page, scene: TokenizersScene) -> None:
    tokenizer_picker(page, "examined", scene.examined)
    try:
        tokenizer = page.tokenizer(scene.examined)
    except Problem:
        for slot in ("found", "decoded"):
            page.html(slot, Markup())
            page.forget(slot)
        raise
    page.part("found", (tokenizer.identity, scene.query), lambda: _draw_found(page, tokenizer, scene.query))
    page.part("decoded", (tokenizer.identity, scene.ids), lambda: _draw_decoded(page, tokenizer, scene.ids))


def _draw_found(page: Page, tokenizer: Tokenizer, query: str) -> None:
    vocabulary = tokenizer.vocabulary
    ids = search(vocabulary, query)
    rows = [(label_html(vocabulary.label(n)), n, hexadecimal(vocabulary.data[n])) for n in ids[:_FOUND]]
    spelled = tokenizer.tokenize(query)
    page.render(
        "found",
        "tokenizers.found",
        rows=rows,
        n=len(ids),
        size=len(vocabulary),
        cards=[] if ids else clipped_cards(page.t, spelled, list(extents(spelled))),
    )
    page.facts(found=f"{len(ids):,}", vocabulary=f"{len(vocabulary):,}")


def _draw_decoded(page: Page, tokenizer: Tokenizer, typed: str) -> None:
    try:
        ids = parse_ids(tokenizer.vocabulary, typed)
    except Problem as problem:  # It is said here, so that the search beside it goes on working.
        page.render("decoded", "tokenizers.status", title="", problem=page.t.problem(problem))
        return
    if not ids:
        example = " ".join(map(str, tokenizer.tokenize(_EXAMPLE).ids))
        page.render("decoded", "tokenizers.try_ids", ids=example)
        return
    text, tokens = tokenizer.decode(ids), Tokens.spelled_by(ids, tokenizer.vocabulary, at_start=True)
    shown = list(islice(extents(tokens), PAGE))
    page.render(
        "decoded",
        "tokenizers.decoded",
        text=text,
        cards=clipped_cards(page.t, tokens, shown),
        more=len(ids) - shown[-1].stop,
    )
    page.facts(decoded=text[:PAGE])
