"""What the readers of all formats share: lines in, records out, and the limits on one record."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

from playground.problems import Problem
from playground.runtime.cache import MB

DOCUMENT_MB = 4
"""As UTF-8. A tokenizer takes a document whole, and needs about 150 times its size in memory."""
RECORD_CHARACTERS = 4 * DOCUMENT_MB * MB
"""As written in the file, with escapes and other fields."""
RECORD_MARKS = 500_000
"""Of the separators and brackets that start a value. Parsed, each may take a hundred bytes."""

Record = tuple[int, Any]
"""The line where it starts, and its value. A bad row's value is a `Problem`, so that reading can go on."""


class RecordSize:
    """Measures a record's text on its way to a parser, so that too large a one is never built."""

    def __init__(self, name: str, marks: str) -> None:
        self._name, self._marks = name, marks
        self.start(1)

    def start(self, line: int) -> None:
        self._line, self._characters, self._count = line, 0, 0

    def add(self, text: str) -> str:
        self._characters += len(text)
        self._count += sum(map(text.count, self._marks))
        if self._characters > RECORD_CHARACTERS:
            raise too_long(self._name, self._line)
        if self._count > RECORD_MARKS:
            message = f"{self._name}, line {self._line:,}: a record has over {RECORD_MARKS:,} values"
            raise Problem("record_too_large", message, file=self._name, line=self._line, limit=RECORD_MARKS)
        return text


def lines_of(pieces: Iterable[str], name: str) -> Iterator[str]:
    """Without their ends. Only `\\n` ends a line: U+2028 and the like may stand inside a JSON string."""
    unfinished, count = "", 0
    for piece in pieces:
        first, *lines = piece.split("\n")
        unfinished += first
        if len(unfinished) > RECORD_CHARACTERS:
            raise too_long(name, count + 1)
        if lines:
            yield unfinished
            yield from lines[:-1]
            unfinished, count = lines[-1], count + len(lines)
    if unfinished:
        yield unfinished


def joined_lines(lines: Iterable[str], name: str, *, end_at_blank: bool) -> Iterator[Record]:
    """Paragraphs, or else the whole file, without the last line's end."""
    held, start = io.StringIO(), 1
    for number, line in enumerate(lines, 1):
        if end_at_blank and not line.strip():
            yield start, held.getvalue()[:-1]
            held, start = io.StringIO(), number + 1
        else:
            held.write(line + "\n")
            if held.tell() > RECORD_CHARACTERS:
                raise too_long(name, start)
    yield start, held.getvalue()[:-1]


def is_too_long(text: str) -> bool:
    most = DOCUMENT_MB * MB
    return 4 * len(text) > most and len(text.encode()) > most  # No character takes more than four bytes.


def too_long(name: str, line: int) -> Problem:
    message = f"{name}, line {line:,}: a document is larger than {DOCUMENT_MB} MB"
    return Problem("document_too_long", message, file=name, line=line, limit=DOCUMENT_MB)
