"""A text's tokens, each with its place in the text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from playground.runtime.cache import lazy
from playground.tokens.display.labels import Label, plain
from playground.tokens.vocabulary import Vocabulary

Offsets = NDArray[np.signedinteger]
"""Shape (tokens, 2): each token's start and end, in characters of the text."""
Encoded = tuple[list[int], Callable[[], ArrayLike]]
"""Ids, and a way to get their character offsets, which are needed only if the ids lose something."""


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
        text = vocabulary.write(ids, at_start=at_start).decode(errors="surrogateescape")
        offsets = offsets_from_bytes(text, list(map(len, vocabulary.parts(ids, at_start=at_start))))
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
            bytes=self._first_bytes() if index % len(self) == 0 else vocabulary.data[token_id],
            start=start,
            end=end,
            spans=vocabulary.label(token_id),
            special=token_id in vocabulary.special,
            unknown=token_id == vocabulary.unknown,
        )

    def _first_bytes(self) -> bytes:
        """Whether its leading space is an added one can depend on the token after it."""
        data = self.vocabulary.join(self.ids[:2], at_start=self.at_start)
        is_stripped = data != self.vocabulary.join(self.ids[:2], at_start=False)
        return self.vocabulary.data[self.ids[0]][1 if is_stripped else 0 :]

    def __repr__(self) -> str:
        more = f" and {len(self) - 20:,} more" if len(self) > 20 else ""
        return f"Tokens({[token.label for token in self[:20]]}{more})"

    def compact(self) -> "Tokens":
        """For keeping. Equal ids share one int object, and offsets are halved: 16 bytes a token, not 56."""
        shared: dict[int, int] = {}
        ids = list(map(shared.setdefault, self.ids, self.ids))
        return replace(self, ids=ids, offsets=self.offsets.astype(np.int32))

    @property
    def nbytes(self) -> int:
        """About, once compact."""
        return 16 * len(self) + 4 * len(self.text)

    @lazy
    def unknowns(self) -> int:
        return 0 if self.vocabulary.unknown is None else self.ids.count(self.vocabulary.unknown)

    @lazy
    def split_characters(self) -> int:
        """How many characters have their bytes in more than one token."""
        if not self.vocabulary.spelling.has_bytes:
            return 0
        data = self.vocabulary.join(self.ids, at_start=False)
        lengths = byte_lengths(self.ids, self.vocabulary)
        continues = np.frombuffer(data, np.uint8) & 0xC0 == 0x80  # 10xxxxxx
        firsts = (np.cumsum(lengths) - lengths)[lengths > 0]
        characters = np.cumsum(~continues, dtype=np.int32)[firsts[continues[firsts]]]
        return int(np.count_nonzero(np.diff(characters, prepend=-1)))

    @lazy
    def dropped(self) -> int:
        return len(self.dropped_text)

    @lazy
    def dropped_text(self) -> str:
        """The characters, white space aside, that are in no token."""
        return "" if self.lossless else self._visible(~self._covered(self.offsets))

    @lazy
    def unknown_text(self) -> str:
        """The characters, white space aside, that unknown tokens stand for."""
        return self._visible(self._in_unknowns()) if self.unknowns else ""

    @lazy
    def lost_bytes(self) -> NDArray[np.int64]:
        """By token, the bytes of text that it stands for if it is unknown, and those dropped after it."""
        if self.lossless:
            return np.zeros(len(self), np.int64)
        points = code_points(self.text)
        is_dropped = ~self._covered(self.offsets) & ~np.char.isspace(points.view("U1"))
        lost = np.flatnonzero(self._in_unknowns() | is_dropped)
        owners = np.searchsorted(self.offsets[1:, 0], lost, side="right")
        return np.bincount(owners.repeat(_utf8_widths(points[lost])), minlength=len(self))

    @lazy
    def altered(self) -> bool:
        """Some text that no unknown token stands for is dropped or changed."""
        if self.lossless or not self.unknowns:
            return not self.lossless
        known = code_points(self.text)[~self._in_unknowns()].tobytes().decode("utf-32-le")
        return self.vocabulary.join(self.ids) != known.encode()

    def _in_unknowns(self) -> NDArray[np.bool_]:
        return self._covered(self.offsets[np.array(self.ids) == self.vocabulary.unknown])

    def _covered(self, offsets: Offsets) -> NDArray[np.bool_]:
        opened, closed = (np.bincount(column, minlength=len(self.text) + 1) for column in offsets.T)
        return np.cumsum(opened - closed)[:-1] > 0

    def _visible(self, chosen: NDArray[np.bool_]) -> str:
        return "".join(code_points(self.text)[chosen].tobytes().decode("utf-32-le").split())


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _utf8_widths(points: NDArray[np.uint32]) -> NDArray[np.int64]:
    return 1 + np.searchsorted([0x80, 0x800, 0x10000], points, side="right")


def offsets_from_bytes(text: str, token_lengths: ArrayLike, lacking: bytes = b"") -> Offsets:
    """Exact offsets for tokens that spell `text` less the bytes in `lacking`, after any added space."""
    points = code_points(text)
    widths = _utf8_widths(points)
    widths[(points >= 0xDC80) & (points <= 0xDCFF)] = 1
    owner = np.repeat(np.arange(len(text)), widths)  # The character that each byte belongs to.
    if lacking:
        owner = owner[~np.isin(np.frombuffer(text.encode(), np.uint8), list(lacking))]

    lengths = np.asarray(token_lengths, np.int64)
    ends = np.cumsum(lengths) - (lengths.sum() - len(owner))
    firsts, ends = np.maximum(ends - lengths, 0), np.maximum(ends, 0)
    owner = np.append(owner, len(text))
    starts = owner[firsts]
    return np.stack([starts, np.where(ends > firsts, owner[ends - 1] + 1, starts)], axis=1)


def byte_lengths(ids: Sequence[int], vocabulary: Vocabulary) -> NDArray[np.int64]:
    return np.fromiter(map(len, map(vocabulary.data.__getitem__, ids)), np.int64, len(ids))
