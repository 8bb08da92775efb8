"""Cut a text only where both a token and a visible character end, so that neither is torn.

GPT-2 spells `猫 が` as E7 | 8C | AB | 20 E3 81 | 8C. The fourth token holds the space and part
of が, so there are two groups: 猫 over three tokens, and ` が` over two.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal, NamedTuple

import regex

from playground.tokens.display.labels import (
    GRAPHEME,
    STRAY_BYTES,
    Label,
    label_bytes,
    label_text,
    split_pending,
)
from playground.tokens.tokens import Token, Tokens

Fate = Literal["kept", "changed", "dropped", "unknown", "pending", "invalid"]
_SURELY_APART = regex.compile(r"(?r)[\n\p{GCB=Other}\p{GCB=LV}\p{GCB=LVT}]{2}")
"""Searches backwards for a place to find characters from: half a flag is told only by counting from one."""


@dataclass(frozen=True)
class Group:
    text: str
    start: int
    """Where `text` starts in the whole text."""
    tokens: tuple[Token, ...]
    first: int
    """The index of its first token."""
    fate: Fate
    """Pending: it ends in the start of a character. Invalid: it has bytes that can never be UTF-8."""

    @property
    def label(self) -> Label:
        return label_bytes(self.text.encode(errors="surrogateescape"))

    @property
    def seen(self) -> Label:
        """What the model gets in place of the text."""
        data = b"".join(token.bytes for token in self.tokens)
        return label_bytes(data.strip(b" ") or data) if data else label_text("")


class Extent(NamedTuple):
    """A group before anything is made of it: `text[start:end]`, and `tokens[first:stop]`."""

    start: int
    end: int
    first: int
    stop: int


def groups(tokens: Tokens, start: int = 0) -> Iterator[Group]:
    """The groups from character `start` on, which must be where one starts. They are made on demand."""
    return (group_at(tokens, extent) for extent in extents(tokens, start))


def extents(tokens: Tokens, start: int = 0) -> Iterator[Extent]:
    starts, ends = _columns(tokens)
    # Each stray byte is a grapheme of its own, but those that start a character belong together.
    text = tokens.text
    pending = len(text) - len(split_pending(text[-3:].encode(errors="surrogateescape"))[1])
    boundaries = (m.end() for m in GRAPHEME.finditer(text, start) if not pending < m.end() < len(text))
    index, count = bisect_left(starts, start), len(tokens)
    while start < len(tokens.text) or index < count:
        first, end = index, start
        if index < count and ends[index] <= start:  # It spells nothing, like an added space.
            index += 1
        else:
            reach = start + 1
            while end < reach:
                end = next(boundaries)
                while index < count and starts[index] < end:
                    reach = max(reach, ends[index])
                    index += 1
        yield Extent(start, end, first, index)
        start = end


def extents_between(tokens: Tokens, start: int, end: float) -> list[Extent]:
    """Those that have a part in `text[start:end]`, whole."""
    return list(takewhile(lambda extent: extent.start < end, extents(tokens, group_start(tokens, start))))


def group_at(tokens: Tokens, extent: Extent) -> Group:
    text, members = tokens.text[extent.start : extent.end], tuple(tokens[extent.first : extent.stop])
    fate = _fate(text, members, tokens.lossless, is_last=extent.stop == len(tokens))
    return Group(text, extent.start, members, extent.first, fate)


def group_start(tokens: Tokens, position: int) -> int:
    """Where the group that holds character `position` starts."""
    text, (starts, ends) = tokens.text, _columns(tokens)
    position = max(0, min(position, len(text) - 1))
    boundaries = [position + 1]
    while position:
        if position < boundaries[0]:
            apart = _SURELY_APART.search(text, 0, position + 1)
            found = GRAPHEME.finditer(text, apart.end() - 1 if apart else 0, position + 1)
            boundaries = [match.start() for match in found]
        position = boundaries[bisect_right(boundaries, position) - 1]
        before = bisect_left(starts, position) - 1
        if before < 0 or ends[before] <= position:
            break
        position = starts[before]
    return position


def _columns(tokens: Tokens) -> tuple[Sequence[int], Sequence[int]]:
    """Starts and ends. A memoryview is read several times faster than an array, one number at a time."""
    return tokens.offsets[:, 0].data, tokens.offsets[:, 1].data


def _fate(text: str, members: tuple[Token, ...], lossless: bool, *, is_last: bool) -> Fate:
    if not members:
        return "dropped"
    if any(token.unknown for token in members):
        return "unknown"
    if STRAY_BYTES.search(text):
        whole, _ = split_pending(text.encode(errors="surrogateescape"))
        unfinished = is_last and not STRAY_BYTES.search(whole.decode(errors="surrogateescape"))
        return "pending" if unfinished else "invalid"
    if lossless or all(token.special for token in members):
        return "kept"
    # A space at a word's edge may be the tokenizer's own, put there to mark the word.
    data = b"".join(token.bytes for token in members)
    return "kept" if data.strip(b" ") == text.encode().strip(b" ") else "changed"
