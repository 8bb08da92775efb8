"""The two tokenizers that learn nothing: one token a character, and one token a byte."""

import sys
from collections.abc import Callable, Sequence
from typing import TypeVar, overload

from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Encoded
from playground.tokens.vocabulary import Spelling, Vocabulary

T = TypeVar("T")


class Bytes(Tokenizer):
    """A token's id is a byte of the text's UTF-8."""

    algorithm = "bytes"

    def __init__(self, name: str) -> None:
        self.name = name
        pieces = [f"<0x{byte:02X}>" for byte in range(256)]
        self.vocabulary = Vocabulary(pieces, [bytes([n]) for n in range(256)], Spelling(byte_fallback=True))

    def encode(self, text: str) -> Encoded:
        return list(text.encode()), list  # Nothing is ever lost, so nobody asks for offsets.


class Characters(Tokenizer):
    """A token's id is a Unicode code point."""

    algorithm = "characters"

    def __init__(self, name: str) -> None:
        self.name = name
        data = _ByCodePoint(lambda point: _character(point).encode())
        self.vocabulary = Vocabulary(_ByCodePoint(_character), data, Spelling())

    def encode(self, text: str) -> Encoded:
        return list(map(ord, text)), list


def _character(point: int) -> str:
    return "" if 0xD800 <= point <= 0xDFFF else chr(point)  # Surrogates are not characters.


class _ByCodePoint(Sequence[T]):
    """Made on demand: as lists, the 1,114,112 entries would take 130 MB."""

    _POINTS = range(sys.maxunicode + 1)

    def __init__(self, make: Callable[[int], T]) -> None:
        self._make = make

    def __len__(self) -> int:
        return len(self._POINTS)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        points = self._POINTS[index]
        return list(map(self._make, points)) if isinstance(points, range) else self._make(points)
