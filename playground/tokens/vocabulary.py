"""What each id stands for: its piece, as the tokenizer's file writes it, and its true bytes."""

import re
import secrets
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from numpy.typing import NDArray

from playground.problems import Problem, check_whole
from playground.runtime.cache import lazy
from playground.tokens.display.labels import Label, Span, label_after, label_bytes

# Byte-level BPE writes each byte as a printable character: printable bytes as themselves,
# and the others, in order, as U+0100 onwards. That is why 明 (E6 98 8E) appears as æĺİ.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_OTHERS = [byte for byte in range(256) if byte not in _PRINTABLE]
ALIAS_OF_BYTE = {byte: chr(byte) for byte in _PRINTABLE} | {b: chr(256 + n) for n, b in enumerate(_OTHERS)}
_LATIN1_OF_ALIAS = {ord(alias): byte for byte, alias in ALIAS_OF_BYTE.items()}
_BYTE_PIECE = re.compile(r"<0x[0-9A-F]{2}>")


@dataclass(frozen=True)
class Spelling:
    """How a family of tokenizers writes bytes as pieces."""

    byte_level: bool = False
    byte_fallback: bool = False
    """`<0xE9>` is the byte E9."""
    space: str = ""
    """What stands for a space, such as `▁`."""
    continuation: str = ""
    """What starts a piece inside a word, such as `##`."""
    word_end: str = ""
    """What ends a word's last piece, such as `</w>`."""
    drops_spaces: bool = False
    """Words are told apart, but the white space between them is in no token."""

    @property
    def has_bytes(self) -> bool:
        """A token may be only part of a character."""
        return self.byte_level or self.byte_fallback

    def is_fallback_byte(self, piece: str) -> bool:
        return self.byte_fallback and bool(_BYTE_PIECE.fullmatch(piece))

    def bytes_of(self, piece: str) -> bytes:
        if self.is_fallback_byte(piece):
            return bytes.fromhex(piece[3:5])
        piece = piece.removeprefix(self.continuation).removesuffix(self.word_end) or piece
        if self.byte_level:
            try:
                return piece.translate(_LATIN1_OF_ALIAS).encode("latin-1")
            except UnicodeEncodeError:
                return piece.encode()
        return (piece.replace(self.space, " ") if self.space else piece).encode()


@dataclass(frozen=True, eq=False)
class Vocabulary:
    pieces: Sequence[str]
    """By id. An id that no token has is an empty string."""
    data: Sequence[bytes]
    """By id. Special and unknown tokens spell nothing."""
    spelling: Spelling
    special: frozenset[int] = frozenset()
    unknown: int | None = None
    adds_space: bool = False
    """A space is put before the text, so that its first word looks like any other."""
    reuses_space: bool = False
    """It is added only to a text that does not start with one. So two spaces at the start were both typed."""

    def __len__(self) -> int:
        return len(self.pieces)

    @lazy
    def token_count(self) -> int:
        """Less than its length if some ids have no token."""
        return sum(map(bool, self.pieces))

    @lazy
    def identity(self) -> str:
        """For cache keys."""
        return secrets.token_hex(8)

    @lazy
    def continuing(self) -> list[int]:
        """The ids that start inside a character."""
        return [token_id for token_id, data in enumerate(self.data) if b"\x80" <= data[:1] < b"\xc0"]

    @lazy
    def silent(self) -> list[int]:
        """The ids that spell nothing."""
        return [token_id for token_id, data in enumerate(self.data) if not data]

    @lazy
    def joined(self) -> tuple[bytes, NDArray[np.int64]]:
        """All tokens' bytes end to end, so that a search is one scan, and the edges between them."""
        data = self.data[:]
        return b"".join(data), np.cumsum([0, *map(len, data)])

    @lazy
    def with_typed_special(self) -> "Vocabulary":
        """For a text in which special tokens were typed: each spells its name."""
        if not (typed := self.special - {self.unknown}):
            return self
        data = [self.pieces[n].encode() if n in typed else own for n, own in enumerate(self.data)]
        return replace(self, data=data)

    def check_id(self, token_id: object) -> int:
        is_plain = type(token_id) is int and 0 <= token_id < len(self.pieces)  # The full check is slow.
        number = cast(int, token_id) if is_plain else check_whole("token_id", token_id, 0)
        if number >= len(self.pieces) or not self.pieces[number]:
            message = f"no token has the id {number} in this vocabulary of {len(self):,}"
            raise Problem("no_such_token", message, value=number, size=len(self))
        return number

    def join(self, ids: Iterable[int], *, at_start: bool = True) -> bytes:
        """The bytes that `ids` spell. At the start of a text the added space is left out."""
        data = b"".join(map(self.data.__getitem__, ids))
        return self._without_added_space(data) if at_start else data

    def write(self, ids: Iterable[int], *, at_start: bool = True) -> bytes:
        """As `join`, but with a space between words if the tokens only mark where words meet."""
        data = b"".join(self.parts(ids, at_start=at_start))
        return self._without_added_space(data) if at_start else data

    def parts(self, ids: Iterable[int], *, at_start: bool, named: bool = False) -> Iterator[bytes]:
        """What each token writes, with any space before it. If `named`, a special one writes its name."""
        spelling, in_word = self.spelling, at_start
        for token_id in ids:
            piece, data = self.pieces[token_id], self.data[token_id]
            if named and not data:
                data = piece.encode()
            if spelling.drops_spaces and data:
                continues = spelling.continuation and piece.startswith(spelling.continuation)
                data = data if in_word or continues else b" " + data
                in_word = token_id not in self.special and not piece.endswith(spelling.word_end)
            yield data

    def decode(self, ids: Iterable[int]) -> str:
        """The text of `ids`. Bytes that are not UTF-8 come out as `\\xe9`, special tokens by name."""
        data = b"".join(self.parts(map(self.check_id, ids), at_start=True, named=True))
        return self._without_added_space(data).decode(errors="backslashreplace")

    def _without_added_space(self, data: bytes) -> bytes:
        is_typed = self.reuses_space and data.startswith(b"  ")
        return data.removeprefix(b" ") if self.adds_space and not is_typed else data

    def label(self, token_id: int, *, after: bytes | None = None) -> Label:
        """A token on its own, or as a candidate that follows the pending bytes `after`."""
        piece, data, spelling = self.pieces[token_id], self.data[token_id], self.spelling
        if token_id in self.special:
            return (Span("special", piece),)
        label = label_bytes(data) if after is None else label_after(after, data)
        if spelling.continuation and piece.removeprefix(spelling.continuation) not in (piece, ""):
            label = (Span("mark", spelling.continuation), *label)
        if spelling.word_end and piece.removesuffix(spelling.word_end) not in (piece, ""):
            label = (*label, Span("mark", spelling.word_end))
        return label
