"""From files to documents. Little more than one document is in memory at a time."""

import io
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import chain, takewhile
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple, get_args

from playground.problems import Problem, check_choice
from playground.resources import aozora
from playground.resources.documents import fields, tables
from playground.resources.documents.json_records import Member, is_jsonl, json_records, jsonl_records
from playground.resources.documents.records import (
    Record,
    is_too_long,
    joined_lines,
    lines_of,
    too_long,
)
from playground.resources.files import (
    MOST_BYTES,
    TextStream,
    check_encoding,
    is_gzip,
    opened,
    reading,
    too_large,
    unpacked,
)

Format = Literal["text", "jsonl", "json", "csv", "tsv"]
Unit = Literal["line", "paragraph", "file"]
File = str | os.PathLike[str] | tuple[str, bytes | BinaryIO]
"""A path, or a name with the file's bytes or with a binary stream."""

_SUFFIXES: dict[str, Format] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "tsv",
}
_JSON_START = re.compile(
    r'\s*+(?:(?:\[\s*+)?\{\s*+"(?:[^"\\\n]|\\.)*+"\s*+:|\[\s*+"(?:[^"\\\n]|\\.)*+"\s*+,)'
)
_SAMPLE_RECORDS, _SAMPLE_CHARACTERS = 10_000, 2**18
"""The field is guessed from so much."""
_LISTED = 20
"""How many skipped rows are named, and how many fields in a message."""
FIRST_DOCUMENTS, _EXCERPT = 3, 200


class Document(NamedTuple):
    text: str
    file: str = ""
    line: int = 0
    """Where it starts, from 1."""


@dataclass(frozen=True)
class Options:
    field: str | None = None
    format: Format | None = None
    encoding: str | None = None
    unit: Unit = "line"
    header: bool = True
    skip_bad_rows: bool = False
    strip_aozora: bool = False
    all_fields: bool = False
    """Look for fields in every record, and not only in the first ones. It is slower."""

    def __post_init__(self) -> None:
        check_choice("format", self.format or "text", get_args(Format))
        check_choice("unit", self.unit, get_args(Unit))
        if self.encoding is not None:
            check_encoding(self.encoding)


class Source:
    """One file's documents. Its attributes say how it is being read, and fill in as it is."""

    def __init__(self, file: File, options: Options) -> None:
        self.name = _name(file)
        self._content = file[1] if isinstance(file, tuple) else None
        self._options = options
        self.size = self._size()
        """In bytes, or None for a stream."""
        self.format = options.format or format_by_name(self.name) or "text"
        self.encoding = options.encoding or "utf-8"
        self.field: str | None = None
        """None for plain text, and "" if each record is a string."""
        self.is_aozora = False
        """It is plain text that starts with Aozora Bunko's markup."""
        self._start_again()

    def _start_again(self) -> None:
        self.bytes_read = self.documents = self.skipped = self._characters = 0
        self.first: list[Document] = []
        """The start of each of the first few documents."""
        self.bad_rows: list[Problem] = []
        """The first few of those skipped."""
        self._sizes: Counter[str] = Counter()

    @property
    def fields(self) -> list[str]:
        """Those with text in the first records, the likeliest first."""
        return fields.ranked(self._sizes)

    @property
    def guessed(self) -> bool:
        return bool(self.field) and self.field != self._options.field

    def __iter__(self) -> Iterator[Document]:
        self._start_again()
        with self._open() as stored, unpacked(stored, self.name) as file:
            records = self._records(self._pieces(stored, TextStream(file, self.name, self._options.encoding)))
            for line, text in records if self.format == "text" else self._texts(records):
                if isinstance(text, Problem):
                    self._skip(text)
                elif is_too_long(text):
                    self._skip(too_long(self.name, line))
                elif text and not text.isspace():
                    self.documents += 1
                    if self.documents <= FIRST_DOCUMENTS:
                        self.first.append(Document(text[:_EXCERPT], self.name, line))
                    yield Document(text, self.name, line)
        if not self.documents:
            raise self._why_empty()

    def _size(self) -> int | None:
        if self._content is not None:
            return len(self._content) if isinstance(self._content, bytes) else None
        with reading(self.name):
            return Path(self.name).expanduser().stat().st_size or None

    def _open(self) -> AbstractContextManager[BinaryIO]:
        if self._content is None:
            return opened(self.name)
        return nullcontext(io.BytesIO(self._content) if isinstance(self._content, bytes) else self._content)

    def _pieces(self, stored: BinaryIO, stream: TextStream) -> Iterator[str]:
        is_packed = is_gzip(self.name) and stored.seekable()
        for piece in stream:
            self.encoding, self.bytes_read = (
                stream.encoding,
                stored.tell() if is_packed else stream.bytes_read,
            )
            self._characters += len(piece)
            yield piece

    def _records(self, pieces: Iterator[str]) -> Iterator[Record]:
        options, start = self._options, next(pieces, "")
        self.format = options.format or _format_of(self.name, start, options.field)
        pieces = chain([start], pieces)
        if self.format == "json":
            return json_records(pieces, self.name)
        self.is_aozora = self.format == "text" and aozora.has_markup(start)
        if self.is_aozora and options.strip_aozora:
            pieces = iter([aozora.work_alone(self._whole(pieces))])
        lines = lines_of(pieces, self.name)
        if self.format == "jsonl":
            return jsonl_records(lines, self.name)
        if self.format != "text":
            named = options.field if options.header else None
            separators = ",;\t|"
            if self.format == "tsv":  # Saved again by Excel, it may have no tab left.
                separators = "\t" if "\t" in start or options.format or not options.header else "\t,;"
            layout = tables.layout_of(start, separators, named)
            return tables.table_records(lines, self.name, layout, header=options.header)
        if options.unit == "line":
            return enumerate(lines, 1)
        return joined_lines(lines, self.name, end_at_blank=options.unit == "paragraph")

    def _whole(self, pieces: Iterator[str]) -> str:
        text = "".join(takewhile(lambda _: self._characters <= MOST_BYTES, pieces))
        if self._characters > MOST_BYTES:
            raise too_large(self.name, MOST_BYTES)
        return text

    def _texts(self, records: Iterator[Record]) -> Iterator[Record]:
        sample = []
        for record in records:
            fields.count_fields(self._sizes, record[1])
            if isinstance(record[1], Member) and not self._sizes:  # Such as a whole column of numbers.
                continue
            sample.append(record)
            if len(sample) == _SAMPLE_RECORDS or self._characters > _SAMPLE_CHARACTERS:
                break
        given, found = self._options.field, self.fields
        self.field = field = given if given is not None and found != [""] else next(iter(found), "")
        if not found and given is None:
            raise next((value for _, value in sample if isinstance(value, Problem)), self._why_empty())
        listed, key = ", ".join(found[:_LISTED]), None
        for number, (line, value) in enumerate(chain(sample, records)):
            if self._options.all_fields and number >= len(sample):
                fields.count_fields(self._sizes, value)
            if isinstance(value, Problem):
                yield line, value
            elif (text := fields.text_in(value, field)) is not None:
                key = value.key if isinstance(value, Member) else None
                yield line, self._checked(text, line)
            elif not isinstance(value, Member) or value.key == key:  # Other keys may hold other things.
                message = f"{self.name}, line {line:,}: no text in the field {field!r} (fields: {listed})"
                values = {"file": self.name, "line": line, "field": field, "fields": listed}
                yield line, Problem("row_without_text", message, **values)

    def _checked(self, text: str, line: int) -> str | Problem:
        try:
            text.encode("utf-16")  # It fails as UTF-8 would, and is quicker.
        except UnicodeEncodeError as error:
            point = f"\\u{ord(text[error.start]):04x}"
            message = f"{self.name}, line {line:,}: {point} is only half of a character"
            return Problem("row_with_surrogate", message, file=self.name, line=line, point=point)
        return text

    def _why_empty(self) -> Problem:
        if self.field and self.fields and self.field not in self.fields:
            listed = ", ".join(self.fields[:_LISTED])
            message = f"{self.name} has no text field {self.field!r}; it has {listed}"
            return Problem("no_such_field", message, file=self.name, field=self.field, fields=listed)
        if self.bad_rows:
            return self.bad_rows[0]
        if self.format != "text" and self._characters and not self.fields:
            return Problem("no_text_field", f"{self.name} has no field with text in it", file=self.name)
        return Problem("empty_file", f"{self.name} has no text", file=self.name)

    def _skip(self, problem: Problem) -> None:
        self.skipped += 1  # Also if it ends the reading, which tells that skipping would help.
        if not self._options.skip_bad_rows:
            raise problem
        if len(self.bad_rows) < _LISTED:
            self.bad_rows.append(problem)


@dataclass(frozen=True)
class Documents:
    """The documents of several files, in order. Each pass reads the files again."""

    sources: tuple[Source, ...]

    def __iter__(self) -> Iterator[Document]:
        return chain.from_iterable(self.sources)

    @property
    def size(self) -> int | None:
        """In bytes, or None if one of the files is a stream."""
        sizes = [source.size for source in self.sources]
        return None if None in sizes else sum(filter(None, sizes))

    @property
    def bytes_read(self) -> int:
        return sum(source.bytes_read for source in self.sources)

    def preview(self) -> list[Document]:
        """Each file's first document. `sources` then have their format and fields. A stream is used up."""
        return [next(iter(source)) for source in self.sources]


def read_documents(
    *files: File,
    field: str | None = None,
    format: Format | None = None,
    encoding: str | None = None,
    unit: Unit = "line",
    header: bool = True,
    skip_bad_rows: bool = False,
    strip_aozora: bool = False,
) -> Documents:
    """A document is a record's `field`, or a `unit` of plain text. A blank one is left out.

    The format goes by each file's name, and field and encoding are guessed, unless given. A bad row raises a
    `Problem` with its line, unless `skip_bad_rows`. Without a `header`, a table's fields are "1", "2"...
    `strip_aozora` leaves out the ruby, notes, header and footer of files from Aozora Bunko.
    """
    options = Options(field, format, encoding, unit, header, skip_bad_rows, strip_aozora)
    if field and files and all((format or format_by_name(_name(file))) == "text" for file in files):
        name = _name(files[0])
        message = f"{name} is read as plain text, which has no field {field!r}; give its format"
        raise Problem("field_of_text", message, file=name, field=field)
    return Documents(tuple(Source(file, options) for file in files))


def format_by_name(name: str) -> Format | None:
    """None if the name has no suffix, as standard input's has not."""
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    return _SUFFIXES.get(suffix, "text") if suffix else None


def _format_of(name: str, start: str, field: str | None) -> Format:
    named = format_by_name(name)
    if named is None and not _JSON_START.match(start):
        return "csv" if field else "text"
    if named not in (None, "json", "jsonl"):
        return named
    # Programs save JSON and JSONL under each other's suffix, and their syntax tells them apart.
    return "jsonl" if is_jsonl(start) or (named == "jsonl" and not start.lstrip().startswith("[")) else "json"


def _name(file: File) -> str:
    return file[0] if isinstance(file, tuple) else os.fspath(file)
