"""What the readers of all formats share: lines in, and records out."""

from collections.abc import Iterable, Iterator
from typing import Any

from playground.problems import Problem
from playground.runtime.cache import MB

DOCUMENT_MB = 4
"""As UTF-8. A tokenizer takes a document whole, and needs about 150 times its size in memory."""
RECORD_CHARACTERS = 4 * DOCUMENT_MB * MB
"""As written in the file, with escapes and other fields."""

Record = tuple[int, Any]
"""The line where it starts, and its value. A bad row's value is a `Problem`, so that reading can go on."""


def lines_of(pieces: Iterable[str], name: str) -> Iterator[str]:
    """Without their ends. Only `\\n` ends a line: U+2028 and the like may stand inside a JSON string."""
    unfinished, count = "", 0
    for piece in pieces:
        *lines, unfinished = (unfinished + piece).split("\n")
        yield from lines
        count += len(lines)
        if len(unfinished) > RECORD_CHARACTERS:
            raise too_long(name, count + 1)
    if unfinished:
        yield unfinished


def joined_lines(lines: Iterable[str], name: str, *, end_at_blank: bool) -> Iterator[Record]:
    """Paragraphs, or else the whole file, without the last line's end."""
    held: list[str] = []
    start, size = 1, 0
    for number, line in enumerate(lines, 1):
        if end_at_blank and not line.strip():
            if held:
                yield start, "\n".join(held)
            held, start, size = [], number + 1, 0
        else:
            held.append(line)
            size += len(line) + 1
            if size > RECORD_CHARACTERS:
                raise too_long(name, start)
    if held:
        yield start, "\n".join(held)


def is_too_long(text: str) -> bool:
    most = DOCUMENT_MB * MB
    return 4 * len(text) > most and len(text.encode()) > most  # No character takes more than four bytes.


def too_long(name: str, line: int) -> Problem:
    message = f"{name}, line {line:,}: a document is larger than {DOCUMENT_MB} MB"
    return Problem("document_too_long", message, file=name, line=line, limit=DOCUMENT_MB)
