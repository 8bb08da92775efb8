"""The token strip: each visible character once, above the tokens that spell it."""

import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from html import escape
from typing import Any, NamedTuple

from markupsafe import Markup

from playground.runtime.cache import MB, Cache
from playground.runtime.fingerprint import fingerprint
from playground.tokens.display.groups import Extent, Group, extents_between, group_at
from playground.tokens.display.labels import Label, hexadecimal, label_bytes, plain
from playground.tokens.tokens import Token, Tokens
from playground.tokens.vocabulary import Vocabulary
from playground.ui.framework.cache import cached
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.charts import Action
from playground.ui.framework.texts import Texts

_COLOURS = 6
_FEWEST_CARDS, _MOST_CARDS = 24, 96
"""In a chunk of a long strip."""
_SENTENCE_ENDS = frozenset("。．！？.!?\n")
_LONG_TEXT = 5_000
"""Characters. A shorter text is likely being typed, so its pages are not worth caching."""
_LARGEST_GROUP = 400
_LONGEST_SPAN = 400
"""Characters. One unknown token can swallow a whole page."""


class Extra(NamedTuple):
    """What a tab adds to one token's cell."""

    note: str = ""
    """A short figure under the id."""
    hint: str = ""
    action: Action | None = None
    """Makes the cell a button. Its value must be a whole number."""
    classes: str = ""


_NOTHING = Extra()
_CARDS: Cache[Hashable, Markup] = Cache(16 * MB, lambda card: sys.getsizeof(card) + 1024)


def label_html(label: Label) -> Markup:
    return Markup("".join(_span(kind, text) for kind, text in label))


def cards(
    t: Texts,
    groups: Iterable[Group],
    extra: Callable[[int], Extra] = lambda index: _NOTHING,
    *,
    shift: int = 0,
) -> list[Markup]:
    """A card for each group. `extra` gets a token's index; `shift` carries on another strip's colours.

    Strings are joined directly because a template takes several times as long, at every keystroke.
    """
    return [_card(t, group, extra, shift) for group in groups]


def clipped_cards(
    t: Texts,
    tokens: Tokens,
    shown: Iterable[Extent],
    extra: Callable[[int], Extra] = lambda index: _NOTHING,
    *,
    shift: int = 0,
) -> list[Markup]:
    """A group can be as long as the text: one unknown token, or one letter under endless accents."""
    made = []
    for extent in shown:
        end, stop = (
            min(extent.end, extent.start + _LARGEST_GROUP),
            min(extent.stop, extent.first + _LARGEST_GROUP),
        )
        made.append(_card_at(t, tokens, Extent(extent.start, end, extent.first, stop), extra, shift))
        if (end, stop) != (extent.end, extent.stop):
            made.append(t.render("controls.clipped", characters=extent.end - end, tokens=extent.stop - stop))
    return made


def _card_at(t: Texts, tokens: Tokens, extent: Extent, extra: Callable[[int], Extra], shift: int) -> Markup:
    """Cached, since a keystroke or a step renders its whole chunk again and changes only one card."""
    start, end, first, stop = extent
    key = (
        t.language,
        tokens.vocabulary.identity,
        tokens.text[start:end],
        tuple(tokens.ids[first:stop]),
        tuple(tokens.ids[:2]) if tokens.at_start and not first else None,  # They decide on an added space.
        tokens.lossless,
        stop == len(tokens.ids),
        (first + shift) % _COLOURS,
        *map(extra, range(first, stop)),
    )
    return _CARDS.get_or_make(key, lambda: _card(t, group_at(tokens, extent), extra, shift))


def render_strip(
    canvas: Canvas,
    slot: str,
    tokens: Tokens,
    shown: Sequence[Extent],
    extra: Callable[[int], Extra] = lambda index: _NOTHING,
    *,
    head: Sequence[Markup] = (),
    shift: int | None = 0,
) -> None:
    """A long strip, in chunks, so that a keystroke or a step sends only the chunk that it changed.

    `head` goes before the cards. With no `shift`, each chunk starts the colours afresh, and so stays as it is
    when something is typed before it.
    """
    chunks = list(_chunks(tokens.text, shown))
    canvas.screen.truncate(slot, 1 + len(chunks))
    _render_head(canvas, f"{slot}/0", list(head))
    for n, chunk in enumerate(chunks, 1):
        start, first, end, stop = chunk[0].start, chunk[0].first, chunk[-1].end, chunk[-1].stop
        # With the next token, if there is one: only bytes at the very end may yet become a character.
        excerpt = replace(
            tokens,
            text=tokens.text[start:end],
            ids=tokens.ids[first : stop + 1],
            offsets=tokens.offsets[first:stop] - start,
            at_start=tokens.at_start and not first,
        )
        moved = [(e.start - start, e.end - start, e.first - first, e.stop - first) for e in chunk]
        extras = [tuple(extra(index)) for index in range(first, stop)]  # Plain tuples are hashed faster.
        _render_chunk(canvas, f"{slot}/{n}", excerpt, moved, extras, 0 if shift is None else first + shift)


def render_page(canvas: Canvas, slot: str, tokens: Tokens, start: int, end: float) -> list[Extent]:
    """The strip of `text[start:end]`, whose extents it returns. A long text's is cached for all visitors."""
    if len(tokens.text) < _LONG_TEXT:
        shown = extents_between(tokens, start, end)
        render_strip(canvas, slot, tokens, shown, shift=None)
        return shown
    shown, chunks = _page(canvas.t, tokens, start, end)
    canvas.screen.truncate(slot, 1 + len(chunks))
    canvas.clear(f"{slot}/0")
    for n, chunk in enumerate(chunks, 1):
        _render_ready(canvas, f"{slot}/{n}", chunk)
    return shown


class _ReadyChunk:
    def __init__(self, cards: list[Markup]) -> None:
        self.cards, self.identity = cards, fingerprint("".join(cards))


@cached(lambda page: sum(sys.getsizeof(card) + 300 for chunk in page[1] for card in chunk.cards))
def _page(t: Texts, tokens: Tokens, start: int, end: float) -> tuple[list[Extent], list[_ReadyChunk]]:
    shown = extents_between(tokens, start, end)
    chunks = _chunks(tokens.text, shown)
    return shown, [_ReadyChunk(clipped_cards(t, tokens, chunk, shift=-chunk[0].first)) for chunk in chunks]


@part
def _render_ready(canvas: Canvas, slot: str, chunk: _ReadyChunk) -> None:
    canvas.html(slot, chunk.cards)


def _chunks(text: str, shown: Sequence[Extent]) -> Iterator[list[Extent]]:
    """They end where sentences do, so that an edit moves no later boundary."""
    chunk: list[Extent] = []
    for extent in shown:
        chunk.append(extent)
        ends_sentence = text[extent.end - 1 : extent.end] in _SENTENCE_ENDS
        if len(chunk) >= (_FEWEST_CARDS if ends_sentence else _MOST_CARDS):
            yield chunk
            chunk = []
    if chunk:
        yield chunk


@part
def _render_head(canvas: Canvas, slot: str, head: list[Markup]) -> None:
    canvas.html(slot, head)


@part
def _render_chunk(
    canvas: Canvas,
    slot: str,
    tokens: Tokens,
    shown: list[tuple[int, int, int, int]],
    extras: list[tuple[Any, ...]],
    shift: int,
) -> None:
    extents, extra = map(Extent._make, shown), [*map(Extra._make, extras)].__getitem__
    canvas.html(slot, clipped_cards(canvas.t, tokens, extents, extra, shift=shift))


def special_card(t: Texts, vocabulary: Vocabulary, token_id: int, extra: Extra = _NOTHING) -> Markup:
    """A token that the visitor did not type, such as BOS."""
    token = Token(token_id, b"", 0, 0, vocabulary.label(token_id), special=True, unknown=False)
    return _card(t, Group("", 0, (token,), 0, "kept"), lambda _: extra, 0)


def _card(t: Texts, group: Group, extra: Callable[[int], Extra], shift: int) -> Markup:
    tokens, fate = group.tokens, group.fate
    alone = len(tokens) == 1
    if alone and fate == "kept" and (not group.text or tokens[0].bytes == group.text.encode()):
        glyph, is_own_label = tokens[0].spans, True  # With the ## or the added space that it has.
    else:
        glyph, is_own_label = group.label, alone and fate in ("pending", "invalid")
        if fate == "invalid":
            glyph = label_bytes(group.text.encode(errors="surrogateescape"), "invalid")

    # It holds its length rather than its offset, so that it stays the same when text is typed before it.
    size = f'data-length="{len(group.text)}"'
    remark = ""
    if fate == "changed":
        remark = f'<span class="remark">→ {label_html(group.seen)}</span>'
    elif fate == "dropped" and group.text.isspace():
        return Markup(f'<span class="card gap" {size}><span class="glyph">{label_html(glyph)}</span></span>')
    elif fate != "kept":
        remark = f'<span class="remark">{escape(t(f"strip.{fate}"))}</span>'

    cells = "".join(
        _cell(token, extra(index), (index + shift) % _COLOURS, show_piece=not is_own_label)
        for index, token in enumerate(tokens, group.first)
    )
    tint = f" alone c{(group.first + shift) % _COLOURS}" if alone else ""
    return Markup(
        f'<span class="card {fate}{tint}" {size}>'
        f'<span class="glyph">{label_html(glyph)}{remark}</span><span class="cells">{cells}</span></span>'
    )


def _cell(token: Token, extra: Extra, colour: int, *, show_piece: bool) -> str:
    hint = "\n".join(filter(None, (plain(token.spans), hexadecimal(token.bytes[:48]), extra.hint)))
    attributes = f'class="cell c{colour} {extra.classes}" data-token-id="{token.id}" title="{escape(hint)}"'
    piece = ""
    if show_piece:
        is_fragment = any(span.kind == "bytes" for span in token.spans)
        piece = hexadecimal(token.bytes) if is_fragment else label_html(token.spans)
        piece = f'<span class="piece">{piece}</span>'
    note = f'<span class="note">{escape(extra.note)}</span>' if extra.note else ""
    inner = f'{piece}<span class="id">{token.id}</span>{note}'
    if action := extra.action:
        return (
            f'<button {attributes} data-action="{action.name}" data-value="{action.value:d}">{inner}</button>'
        )
    return f"<span {attributes}>{inner}</span>"


def _span(kind: str, text: str) -> str:
    if len(text) > _LONGEST_SPAN:
        text = f"{text[:_LONGEST_SPAN]}… (+{len(text) - _LONGEST_SPAN:,})"
    return escape(text) if kind == "text" else f'<span class="{kind}">{escape(text)}</span>'
