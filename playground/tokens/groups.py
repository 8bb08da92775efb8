"""Cut a text only where both a token and a visible character end, so that neither is torn.

GPT-2 spells `猫 が` as E7 | 8C | AB | 20 E3 81 | 8C. The fourth token holds the space and part
of が, so there are two groups: 猫 over three tokens, and ` が` over two.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from playground.tokens.labels import GRAPHEME, STRAY_BYTES, Label, label_bytes, label_text, split_pending
from playground.tokens.tokens import Token, Tokens

Fate = Literal["kept", "changed", "dropped", "unknown", "pending", "invalid"]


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


def groups(tokens: Tokens, start: int = 0) -> Iterator[Group]:
    """The groups from character `start` on, which must be where one starts. They are made on demand."""
    text, starts, ends = tokens.text, tokens.offsets[:, 0], tokens.offsets[:, 1]
    boundaries = (match.end() for match in GRAPHEME.finditer(text, start))
    index = int(np.searchsorted(starts, start))
    while start < len(text) or index < len(tokens):
        first, end = index, start
        if index < len(tokens) and ends[index] <= start:  # It spells nothing, like an added space.
            index += 1
        else:
            reach = start + 1
            while end < reach:
                end = next(boundaries)
                while index < len(tokens) and starts[index] < end:
                    reach = max(reach, int(ends[index]))
                    index += 1
        members = tuple(tokens[first:index])
        fate = _fate(text[start:end], members, tokens.lossless, is_last=index == len(tokens))
        yield Group(text[start:end], start, members, first, fate)
        start = end


def group_start(tokens: Tokens, position: int) -> int:
    """Where the group that holds character `position` starts."""
    starts, ends = tokens.offsets[:, 0], tokens.offsets[:, 1]
    position = max(0, min(position, len(tokens.text) - 1))
    while position:
        before = int(np.searchsorted(starts, position)) - 1
        if before >= 0 and ends[before] > position:
            position = int(starts[before])
        elif _inside_grapheme(tokens.text, position):
            position -= 1
        else:
            break
    return position


def _inside_grapheme(text: str, position: int) -> bool:
    line = max(text.rfind("\n", 0, position) + 1, position - 256)
    return line < position and all(m.end() != position for m in GRAPHEME.finditer(text, line, position + 1))


def _fate(text: str, members: tuple[Token, ...], lossless: bool, *, is_last: bool) -> Fate:
    if not members:
        return "dropped"
    if any(token.unknown for token in members):
        return "unknown"
    if STRAY_BYTES.search(text):
        whole, _ = split_pending(text.encode(errors="surrogateescape"))
        unfinished = is_last and not STRAY_BYTES.search(whole.decode(errors="surrogateescape"))
        return "pending" if unfinished else "invalid"
    if lossless:
        return "kept"
    # A space at a word's edge may be the tokenizer's own, put there to mark the word.
    data = b"".join(token.bytes for token in members)
    return "kept" if data.strip(b" ") == text.encode().strip(b" ") else "changed"
