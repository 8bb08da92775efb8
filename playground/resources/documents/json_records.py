"""Records from JSONL, and from JSON of any size."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from playground.problems import Problem
from playground.resources.documents.records import RECORD_CHARACTERS, Record, too_long

_DECODER = json.JSONDecoder()
_NOT_SPACE = re.compile(r"\S")
_MARGIN = 32
"""A value that ends or fails this near the end of what has been read may only be cut short."""


class Member(NamedTuple):
    """A value of the object that is a whole JSON file, or an item of that value if it is a list."""

    key: str
    value: Any


def jsonl_records(lines: Iterable[str], name: str) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if line and not line.isspace():
            try:
                yield number, _DECODER.decode(line)
            except (ValueError, RecursionError) as error:
                yield number, _bad_json(name, number, error)


def is_jsonl(start: str) -> bool:
    """Whether a whole value is on the first line and more follows. JSONL is often named .json."""
    first, _, rest = start.lstrip().partition("\n")
    try:
        _DECODER.decode(first)
    except (ValueError, RecursionError):
        return False
    return bool(rest.strip())


def json_records(pieces: Iterable[str], name: str) -> Iterator[Record]:
    """The items of `[...]`, or the members of `{"data": [...]}`, parsed one at a time.

    An object whose keys are numbers counts as a list, since pandas writes its rows so.
    """
    scanner = _Scanner(iter(pieces), name)
    while scanner.peek():
        if scanner.peek() != "{":
            yield from _items(scanner)
            continue
        for _ in scanner.entries("{", "}"):
            key = str(scanner.value()[1])
            scanner.expect(":")
            for line, value in _items(scanner):
                if key.isdecimal():
                    yield line, value
                elif isinstance(value, dict) and all(map(str.isdecimal, value)):
                    yield from ((line, Member(key, item)) for item in value.values())
                else:
                    yield line, Member(key, value)


def _items(scanner: "_Scanner") -> Iterator[Record]:
    if scanner.peek() == "[":
        for _ in scanner.entries("[", "]"):
            yield scanner.value()
    else:
        yield scanner.value()


class _Scanner:
    """Steps over the outer brackets and commas, leaves each value to `json`, and counts lines."""

    def __init__(self, pieces: Iterator[str], name: str) -> None:
        self._pieces, self._name = pieces, name
        self._text, self._position, self._line = "", 0, 1

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while not (found := _NOT_SPACE.search(self._text, self._position)):
            self._move(len(self._text))
            if not self._read_more():
                return ""
        self._move(found.start())
        return found[0]

    def expect(self, character: str) -> None:
        if self.peek() != character:
            raise _bad_json(self._name, self._line, f"Expecting {character!r}")
        self._move(self._position + 1)

    def entries(self, opening: str, closing: str) -> Iterator[None]:
        """Stops before each entry, for the caller to read it."""
        self.expect(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self.expect(",")
        self.expect(closing)

    def value(self) -> Record:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._position)
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - _MARGIN
                if is_cut and self._read_more():
                    continue
                line = self._line + self._text.count("\n", self._position, error.pos)
                raise _bad_json(self._name, line, error) from None
            except (ValueError, RecursionError) as error:
                raise _bad_json(self._name, self._line, error) from None
            if end <= len(self._text) - _MARGIN or not self._read_more():
                line = self._line
                self._move(end)
                return line, value

    def _move(self, position: int) -> None:
        self._line += self._text.count("\n", self._position, position)
        self._position = position

    def _read_more(self) -> bool:
        if len(self._text) - self._position > RECORD_CHARACTERS:
            raise too_long(self._name, self._line)
        piece = next(self._pieces, None)
        if piece is not None:
            self._text, self._position = self._text[self._position :] + piece, 0
        return piece is not None


def _bad_json(name: str, line: int, error: object) -> Problem:
    cause = error.msg.removesuffix(" at") if isinstance(error, json.JSONDecodeError) else str(error)
    message = f"{name}, line {line:,}: not valid JSON ({cause})"
    return Problem("bad_json", message, file=name, line=line, cause=cause)
