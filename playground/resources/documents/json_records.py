"""Records from JSONL, and from JSON of any size."""

import io
import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from json_stream import load_many
from json_stream.base import StreamingJSONList, StreamingJSONObject

from playground.problems import Problem
from playground.resources.documents.records import RECORD_MARKS, Record, RecordSize

_DECODER = json.JSONDecoder()
_MARKS = ",[{"


class Member(NamedTuple):
    """A record that lies under `key` in the object that is a whole JSON file."""

    key: str
    value: Any


def jsonl_records(lines: Iterable[str], name: str) -> Iterator[Record]:
    size = RecordSize(name, _MARKS)
    for number, line in enumerate(lines, 1):
        line = line.removeprefix("\ufeff")  # Files that were joined keep their BOMs.
        try:
            if len(line) > RECORD_MARKS:
                size.start(number)
                size.add(line)
            if line and not line.isspace():
                yield number, _DECODER.decode(line)
        except (ValueError, RecursionError) as error:
            yield number, _bad_json(name, number, error)


def is_jsonl(start: str) -> bool:
    """Whether a whole value is on the first line and more follows, which no JSON file has."""
    first, _, rest = start.lstrip().partition("\n")
    return bool(rest.strip()) and not isinstance(next(jsonl_records([first], ""), (0, None))[1], Problem)


def json_records(pieces: Iterable[str], name: str) -> Iterator[Record]:
    """The items of `[...]`, or the members of `{"data": [...]}`, parsed one at a time."""
    file = _LineReader(pieces, name)
    try:
        for whole in load_many(file):
            for key, value in _parts(whole):
                line = file.line
                value = _built(value)
                yield line, value if key is None else Member(key, value)
                file.size.start(file.line)
    except (ValueError, RecursionError, OSError) as error:
        raise file.failure or _bad_json(name, file.line, error) from None


def _parts(value: Any, key: str | None = None) -> Iterator[tuple[str | None, Any]]:
    """Each record, with the outer key. Numbers for keys make an object a list, as pandas writes one."""
    if isinstance(value, StreamingJSONList):
        yield from ((key, item) for item in value)
    elif not isinstance(value, StreamingJSONObject):
        yield key, value
    else:
        record = {}
        for inner, item in value.items():
            if inner.isdecimal():
                yield key, item
            elif key is None:
                yield from _parts(item, inner)
            else:
                record[inner] = _built(item)
        if record:
            yield key, record


def _built(value: Any) -> Any:
    """By recursion, which Python's limit bounds. The library's own function would nest without end."""
    if isinstance(value, StreamingJSONObject):
        return {key: _built(item) for key, item in value.items()}
    return [_built(item) for item in value] if isinstance(value, StreamingJSONList) else value


class _LineReader(io.TextIOBase):
    """Gives the parser at most a line at a time, so that `line` is where the parser is."""

    def __init__(self, pieces: Iterable[str], name: str) -> None:
        self.line, self.size = 1, RecordSize(name, _MARKS)
        self.failure: BaseException | None = None
        """What `read` raised. The parser passes on only its text."""
        self._pieces, self._piece, self._next_line = iter(pieces), io.StringIO(), 1

    def read(self, size: int | None = -1, /) -> str:
        if not size:
            return ""
        try:
            while not (text := self._piece.readline(size)):
                if (piece := next(self._pieces, None)) is None:
                    return ""
                self._piece = io.StringIO(self.size.add(piece))
            self.line = self._next_line
            self._next_line += text.count("\n")
            return text
        except BaseException as error:
            self.failure = error
            raise


def _bad_json(name: str, line: int, error: Exception) -> Problem:
    if isinstance(error, Problem):
        return error
    cause = error.msg.removesuffix(" at") if isinstance(error, json.JSONDecodeError) else str(error)
    cause = cause.partition(" at index")[0][:100]
    message = f"{name}, line {line:,}: not valid JSON ({cause})"
    return Problem("bad_json", message, file=name, line=line, cause=cause)
