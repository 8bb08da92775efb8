"""Look into one vocabulary: what it holds, a search of it, and turning ids back into text."""

from itertools import islice

from playground.problems import Problem
from playground.tokens.contents import Contents, contents
from playground.tokens.display.groups import extents
from playground.tokens.display.labels import hexadecimal
from playground.tokens.search import parse_ids, search
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Tokens
from playground.tokens.vocabulary import Vocabulary
from playground.ui.framework import tasks
from playground.ui.framework.cache import cached
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.formats import percent
from playground.ui.framework.page import Page
from playground.ui.tabs.tokenizers.compare import PAGE
from playground.ui.tabs.tokenizers.scene import TokenizersScene
from playground.ui.widgets.counts import Count, count_chart
from playground.ui.widgets.pickers import tokenizer_picker
from playground.ui.widgets.strip import clipped_cards, label_html

_FOUND = 100
_JAPANESE = ("kanji", "hiragana", "katakana")
_EXAMPLE = "Hello, 世界"
_contents = cached(lambda found: 20_000)(contents)


def render(page: Page, scene: TokenizersScene) -> None:
    tokenizer_picker(page, "examined", scene.examined)
    try:
        tokenizer = page.library.tokenizer(scene.examined)
    except Problem:
        page.clear("holds", "japanese", "found", "decoded", charts=["scripts"])
        raise
    _render_decoded(page, tokenizer, scene.ids)
    title = page.library.title(scene.examined)
    found = tasks.compute(
        page, _contents, tokenizer.vocabulary, note=page.t("vocabulary.counting", name=title)
    )
    _render_contents(page, title, tokenizer.vocabulary, found)
    _render_found(page, tokenizer, scene.query)


@part
def _render_contents(canvas: Canvas, title: str, vocabulary: Vocabulary, found: Contents) -> None:
    t, size = canvas.t, vocabulary.token_count
    # That a vocabulary has no Japanese is a finding, so those bars stay when they are empty.
    bars = [
        Count(t(f"vocabulary.script.{script}"), n, percent(n / size), is_highlighted=script in _JAPANESE)
        for script, n in found.scripts.items()
        if n or script in _JAPANESE
    ]
    head = [t("vocabulary.script_head"), t("vocabulary.axis"), t("vocabulary.share")]
    canvas.chart("scripts", count_chart(canvas.display, bars, t("vocabulary.axis"), head, thickness=22))
    headline = t("vocabulary.headline", name=title, size=size, kanji=found.with_kanji, kana=found.with_kana)
    canvas.text("holds", headline)
    longest = [label_html(vocabulary.label(token_id)) for token_id in found.longest_japanese]
    canvas.render("japanese", "vocabulary.japanese", found=found, longest=longest)
    canvas.facts(
        with_kanji=f"{found.with_kanji:,}",
        with_kana=f"{found.with_kana:,}",
        joyo=f"{len(found.joyo_whole):,}",
    )


@part
def _render_found(canvas: Canvas, tokenizer: Tokenizer, query: str) -> None:
    vocabulary = tokenizer.vocabulary
    ids = search(vocabulary, query)
    rows = [(label_html(vocabulary.label(n)), n, hexadecimal(vocabulary.data[n])) for n in ids[:_FOUND]]
    spelled = tokenizer.tokenize(query)
    cards = [] if ids else clipped_cards(canvas.t, spelled, extents(spelled))
    canvas.render(
        "found", "vocabulary.found", rows=rows, n=len(ids), size=vocabulary.token_count, cards=cards
    )
    canvas.facts(found=f"{len(ids):,}", vocabulary=f"{vocabulary.token_count:,}")


@part
def _render_decoded(canvas: Canvas, tokenizer: Tokenizer, typed: str) -> None:
    try:
        ids = parse_ids(tokenizer.vocabulary, typed)
    except Problem as problem:  # It is said here, so that the search beside it goes on working.
        canvas.render("decoded", "tokenizers.status", title="", problem=canvas.t.problem(problem))
        return
    if not ids:
        example = " ".join(map(str, tokenizer.tokenize(_EXAMPLE).ids))
        canvas.render("decoded", "vocabulary.try_ids", ids=example)
        return
    text, tokens = tokenizer.decode(ids), Tokens.spelled_by(ids, tokenizer.vocabulary, at_start=True)
    shown = list(islice(extents(tokens), PAGE))
    cards = clipped_cards(canvas.t, tokens, shown)
    canvas.render("decoded", "vocabulary.decoded", text=text, cards=cards, more=len(ids) - shown[-1].stop)
    canvas.facts(decoded=text[:PAGE])
