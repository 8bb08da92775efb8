"""What each id stands for: its piece, as the tokenizer's file writes it, and its true bytes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from playground.problems import Problem, check_whole
from playground.runtime.cache import lazy
from playground.tokens.labels import Label, Span, label_after, label_bytes

# Byte-level BPE writes each byte as a printable character: printable bytes as themselves,
# and the others, in order, as U+0100 onwards. That is why 明 (E6 98 8E) appears as æĺİ.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_OTHERS = [byte for byte in range(256) if byte not in _PRINTABLE]
ALIAS_OF_BYTE = {byte: chr(byte) for byte in _PRINTABLE} | {b: chr(256 + n) for n, b in enumerate(_OTHERS)}
_LATIN1_OF_ALIAS = {ord(alias): byte for byte, alias in ALIAS_OF_BYTE.items()}
BYTE_PIECE = re.compile(r"<0x([0-9A-F]{2})>")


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

    def bytes_of(self, piece: str) -> bytes:
        if self.byte_fallback and (match := BYTE_PIECE.fullmatch(piece)):
            return bytes.fromhex(match[1])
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

    def __len__(self) -> int:
        return len(self.pieces)

    @lazy
    def continuing(self) -> list[int]:
        """The ids that start inside a character."""
        return [token_id for token_id, data in enumerate(self.data) if b"\x80" <= data[:1] < b"\xc0"]

    @lazy
    def silent(self) -> list[int]:
        """The ids that spell nothing."""
        return [token_id for token_id, data in enumerate(self.data) if not data]

    def check_id(self, token_id: object) -> int:
        number = check_whole("token_id", token_id, 0)
        if number >= len(self) or not self.pieces[number]:
            message = f"no token has the id {number} in this vocabulary of {len(self):,}"
            raise Problem("no_such_token", message, value=number, size=len(self))
        return number

    def join(self, ids: Iterable[int], *, at_start: bool = True) -> bytes:
        """The bytes that `ids` spell. At the start of a text the added space is left out."""
        data = b"".join(map(self.data.__getitem__, ids))
        return data.removeprefix(b" ") if at_start and self.adds_space else data

    def decode(self, ids: Iterable[int]) -> str:
        """The text of `ids`. Bytes that are not UTF-8 come out as `\\xe9`, special tokens by name."""
        parts: list[bytes] = []
        spelling, glued = self.spelling, True
        for token_id in map(self.check_id, ids):
            piece = self.pieces[token_id]
            continues = spelling.continuation and piece.startswith(spelling.continuation)
            if spelling.drops_spaces and not glued and not continues:
                parts.append(b" ")
            parts.append(self.data[token_id] or piece.encode())
            glued = bool(spelling.word_end) and not piece.endswith(spelling.word_end)
        text = b"".join(parts).decode(errors="backslashreplace")
        return text.removeprefix(" ") if self.adds_space else text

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
