"""A text's tokens, each with its place in the text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import overload

import numpy as np
from numpy.typing import NDArray

from playground.cache import lazy
from playground.tokens.labels import Label, plain
from playground.tokens.vocabulary import Vocabulary

Offsets = NDArray[np.int64]
"""Shape (tokens, 2): each token's start and end, in characters of the text."""


@dataclass(frozen=True)
class Token:
    id: int
    bytes: bytes
    start: int
    end: int
    """`text[start:end]` is every character that the token has a part in."""
    spans: Label
    special: bool
    unknown: bool

    @property
    def label(self) -> str:
        return plain(self.spans)


@dataclass(frozen=True, eq=False, repr=False)
class Tokens(Sequence[Token]):
    """Held as arrays, so that a novel costs no object per token until one is looked at."""

    text: str
    ids: list[int]
    offsets: Offsets
    vocabulary: Vocabulary
    lossless: bool
    """The ids spell the text exactly."""
    at_start: bool = True
    """False for a continuation, whose leading space is a real one."""

    @classmethod
    def spelled_by(cls, ids: Sequence[int], vocabulary: Vocabulary, *, at_start: bool) -> "Tokens":
        """Tokens that a model wrote. Bytes that are not UTF-8 stay in the text as surrogate escapes."""
        text = vocabulary.join(ids, at_start=at_start).decode(errors="surrogateescape")
        offsets = offsets_from_bytes(text, ids, vocabulary)
        return cls(text, list(ids), offsets, vocabulary, lossless=True, at_start=at_start)

    def __len__(self) -> int:
        return len(self.ids)

    @overload
    def __getitem__(self, index: int) -> Token: ...
    @overload
    def __getitem__(self, index: slice) -> list[Token]: ...
    def __getitem__(self, index: int | slice) -> Token | list[Token]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        token_id, vocabulary = self.ids[index], self.vocabulary
        start, end = self.offsets[index].tolist()
        return Token(
            id=token_id,
            bytes=vocabulary.join([token_id], at_start=self.at_start and index % len(self) == 0),
            start=start,
            end=end,
            spans=vocabulary.label(token_id),
            special=token_id in vocabulary.special,
            unknown=token_id == vocabulary.unknown,
        )

    def __repr__(self) -> str:
        more = f" and {len(self) - 20:,} more" if len(self) > 20 else ""
        return f"Tokens({[token.label for token in self[:20]]}{more})"

    @lazy
    def unknowns(self) -> int:
        return 0 if self.vocabulary.unknown is None else self.ids.count(self.vocabulary.unknown)

    @lazy
    def split_characters(self) -> int:
        """How many characters have their bytes in more than one token."""
        data = self.vocabulary.data
        inside = [token_id for token_id in set(self.ids) if b"\x80" <= data[token_id][:1] < b"\xc0"]
        return len(np.unique(self.offsets[np.isin(self.ids, inside), 0]))

    @lazy
    def dropped(self) -> int:
        """How many characters, white space aside, are in no token."""
        if self.lossless:
            return 0
        edges = [np.bincount(column, minlength=len(self.text) + 1) for column in self.offsets.T]
        uncovered = np.flatnonzero(np.cumsum(edges[0] - edges[1])[:-1] == 0)
        return sum(not self.text[index].isspace() for index in uncovered.tolist())


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def offsets_from_bytes(
    text: str, ids: Sequence[int], vocabulary: Vocabulary, lacking: bytes = b""
) -> Offsets:
    """Exact offsets for ids that spell `text`, less any bytes in `lacking`, after an added space or none."""
    points = code_points(text)
    widths = 1 + np.searchsorted([0x80, 0x800, 0x10000], points, side="right")
    widths[(points >= 0xDC80) & (points <= 0xDCFF)] = 1
    owner = np.repeat(np.arange(len(text)), widths)  # The character that each byte belongs to.
    if lacking:
        owner = owner[~np.isin(np.frombuffer(text.encode(), np.uint8), list(lacking))]

    lengths = np.fromiter(map(len, map(vocabulary.data.__getitem__, ids)), np.int64, len(ids))
    ends = np.cumsum(lengths) - (lengths.sum() - len(owner))
    firsts, ends = np.maximum(ends - lengths, 0), np.maximum(ends, 0)
    owner = np.append(owner, len(text))
    starts = owner[firsts]
    return np.stack([starts, np.where(ends > firsts, owner[ends - 1] + 1, starts)], axis=1)
