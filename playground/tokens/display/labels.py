"""Show any bytes readably: whole characters as text, invisible ones as marks, the rest in hex."""

import codecs
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

import regex

Kind = Literal["text", "mark", "bytes", "invalid", "special"]


class Span(NamedTuple):
    kind: Kind
    text: str


Label = tuple[Span, ...]

_MARKS = {
    " ": "␣",
    "\n": "↵",
    "\t": "⇥",
    "\r": "⟨CR⟩",
    "\u3000": "□",
    "\u00a0": "⟨NBSP⟩",
    "\u200b": "⟨ZWSP⟩",
    "\u200c": "⟨ZWNJ⟩",
    "\u200d": "⟨ZWJ⟩",
    "\ufeff": "⟨BOM⟩",
}
# A real U+FFFD is named too, so that the glyph never appears and cannot be taken for a fault.
_INVISIBLE = regex.compile(r"[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\ufffc\ufffd]")
_EMOJI = regex.compile(r"\p{Extended_Pictographic}|[#*0-9]\ufe0f")
_SELECTOR = regex.compile(r"\p{Variation_Selector}")
_COMBINING = regex.compile(r"\p{M}")
GRAPHEME = regex.compile(r"\p{RI}{2}(?![\p{GCB=Extend}\p{GCB=ZWJ}\p{GCB=SpacingMark}])|\X")
"""A character as the reader sees it. Left to `\\X`, each flag in a row would count all those before it."""
STRAY_BYTES = regex.compile("([\udc80-\udcff]+)")
"""What the "surrogateescape" handler turns bytes into when they are not UTF-8."""


def hexadecimal(data: bytes) -> str:
    return data.hex(" ").upper()


def is_utf8(data: bytes) -> bool:
    """Whether it is whole characters and nothing else."""
    return data.isascii() or data.decode(errors="ignore").encode() == data


def plain(label: Label) -> str:
    """One string, with hex set off from its neighbours by spaces."""
    apart = any(span.kind in ("bytes", "invalid") for span in label)
    return (" " if apart else "").join(span.text for span in label)


def label_text(text: str) -> Label:
    """Text, with a mark in place of each character that could not be seen."""
    if text.isascii() and text.isalnum():
        return (Span("text", text),)
    return _merged(span for grapheme in GRAPHEME.findall(text) for span in _grapheme(grapheme))


def label_bytes(data: bytes, stray: Kind = "bytes") -> Label:
    """The whole characters of `data` as text, and what lies between them as spans of kind `stray`."""
    return _remembered_label(data, stray) if len(data) <= 32 else _label(data, stray)


def _label(data: bytes, stray: Kind) -> Label:
    spans: list[Span] = []
    for index, part in enumerate(STRAY_BYTES.split(data.decode(errors="surrogateescape"))):
        if index % 2:
            spans.append(Span(stray, hexadecimal(part.encode(errors="surrogateescape"))))
        else:
            spans.extend(label_text(part))
    return tuple(spans)


_remembered_label = lru_cache(8192)(_label)
"""The same few tokens come again and again, and labelling is most of the cost of rendering one."""


def label_after(pending: bytes, data: bytes) -> Label:
    """How `data` reads after the start of a character: B1 after E9 AC is `B1 → 鬱`."""
    whole, tail = split_pending(pending + data)
    text = whole.decode(errors="surrogateescape")
    if not pending or not whole:
        spans = label_bytes(whole, "invalid")
        tail = tail[len(pending) :]
    elif STRAY_BYTES.match(text):
        own, tail = split_pending(data)
        spans = (Span("invalid", "✕"), *label_bytes(own, "invalid"))
    else:
        completion = text[0].encode()[len(pending) :]
        spans = (Span("bytes", hexadecimal(completion)), Span("mark", "→"), *label_bytes(whole, "invalid"))
    return (*spans, Span("bytes", hexadecimal(tail))) if tail else spans


def split_pending(data: bytes) -> tuple[bytes, bytes]:
    """Split off the last bytes if they are the start of a character that may yet be finished."""
    if data[-1:] < b"\x80":
        return data, b""
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    decoder.decode(data[-3:])
    pending = decoder.getstate()[0]
    if pending[:1] == b"\xed" and pending[1:] >= b"\xa0":  # Python holds these back, but they are surrogates.
        pending = b""
    return data[: len(data) - len(pending)], pending


def _grapheme(grapheme: str) -> Iterator[Span]:
    if _EMOJI.match(grapheme) and not grapheme.endswith("\u200d"):
        yield Span("text", grapheme)  # Its joiners and tags make one glyph.
        return
    has_base = False
    for character in grapheme:
        if _INVISIBLE.match(character) and not (has_base and _SELECTOR.match(character)):
            yield Span("mark", _MARKS.get(character) or f"⟨U+{ord(character):04X}⟩")
        else:
            yield Span("text", character if has_base or not _COMBINING.match(character) else "◌" + character)
            has_base = True


def _merged(spans: Iterable[Span]) -> Label:
    runs = groupby(spans, key=lambda span: span.kind)
    return tuple(Span(kind, "".join(span.text for span in run)) for kind, run in runs)
