"""Look into one vocabulary: search it, and turn ids back into text."""

from itertools import islice

from markupsafe import Markup

from playground.problems import Problem
from playground.tokens.groups import extents
from playground.tokens.labels import hexadecimal
from playground.tokens.search import parse_ids, search
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Tokens
from playground.ui.framework.canvas import Canvas, part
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
        tokenizer = page.library.tokenizer(scene.examined)
    except Problem:
        for slot in ("found", "decoded"):
            page.html(slot, Markup())
        raise
    _draw_found(page, tokenizer, scene.query)
    _draw_decoded(page, tokenizer, scene.ids)


@part
def _draw_found(canvas: Canvas, tokenizer: Tokenizer, query: str) -> None:
    vocabulary = tokenizer.vocabulary
    ids = search(vocabulary, query)
    rows = [(label_html(vocabulary.label(n)), n, hexadecimal(vocabulary.data[n])) for n in ids[:_FOUND]]
    spelled = tokenizer.tokenize(query)
    canvas.render(
        "found",
        "tokenizers.found",
        rows=rows,
        n=len(ids),
        size=len(vocabulary),
        cards=[] if ids else clipped_cards(canvas.t, spelled, list(extents(spelled))),
    )
    canvas.facts(found=f"{len(ids):,}", vocabulary=f"{len(vocabulary):,}")


@part
def _draw_decoded(canvas: Canvas, tokenizer: Tokenizer, typed: str) -> None:
    try:
        ids = parse_ids(tokenizer.vocabulary, typed)
    except Problem as problem:  # It is said here, so that the search beside it goes on working.
        canvas.render("decoded", "tokenizers.status", title="", problem=canvas.t.problem(problem))
        return
    if not ids:
        example = " ".join(map(str, tokenizer.tokenize(_EXAMPLE).ids))
        canvas.render("decoded", "tokenizers.try_ids", ids=example)
        return
    text, tokens = tokenizer.decode(ids), Tokens.spelled_by(ids, tokenizer.vocabulary, at_start=True)
    shown = list(islice(extents(tokens), PAGE))
    canvas.render(
        "decoded",
        "tokenizers.decoded",
        text=text,
        cards=clipped_cards(canvas.t, tokens, shown),
        more=len(ids) - shown[-1].stop,
    )
    canvas.facts(decoded=text[:PAGE])
