"""From files to documents. Little more than one document is in memory at a time."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple, get_args

from playground.problems import Problem
from playground.resources import aozora
from playground.resources.documents import fields, tables
from playground.resources.documents.json_records import is_jsonl, json_records, jsonl_records
from playground.resources.documents.records import (
    Record,
    is_too_long,
    joined_lines,
    lines_of,
    too_long,
)
from playground.resources.files import TextStream, check_encoding, opened, reading

Format = Literal["text", "jsonl", "json", "csv", "tsv"]
Unit = Literal["line", "paragraph", "file"]
File = str | os.PathLike[str] | tuple[str, bytes | BinaryIO]
"""A path, or a name with the file's bytes or with a binary stream."""

_SUFFIXES: dict[str, Format] = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".tsv": "tsv"}
_JSON_START = re.compile(r'\s*(?:(?:\[\s*)?\{\s*"(?:[^"\\\n]|\\.)*"\s*:|\[\s*"(?:[^"\\\n]|\\.)*"\s*,)')
_SAMPLE_RECORDS = 200
_SAMPLE_BYTES = 2**22
_LISTED = 20
"""How many fields, and how many skipped rows, are named."""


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

    def __post_init__(self) -> None:
        for name, value, kind in (("format", self.format or "text", Format), ("unit", self.unit, Unit)):
            if value not in get_args(kind):
                message = f"{name} must be one of {', '.join(get_args(kind))}, not {value!r}"
                raise Problem("bad_value", message, name=name, value=value)
        if self.encoding is not None:
            check_encoding(self.encoding)


class Source:
    """One file's documents. Its attributes say how it is being read, and fill in as it is."""

    def __init__(self, file: File, options: Options) -> None:
        self.name = file[0] if isinstance(file, tuple) else os.fspath(file)
        self._content = file[1] if isinstance(file, tuple) else None
        self._options = options
        self.size = self._size()
        """In bytes, or None for a stream."""
        self.format: Format = "text"
        self.encoding = "utf-8"
        self.field: str | None = None
        """None for plain text, and "" if each record is a string."""
        self.fields: list[str] = []
        """Those with text in the first records, the likeliest first."""
        self.is_aozora = False
        """It is plain text that starts with Aozora Bunko's markup."""
        self.bytes_read = self.documents = self.skipped = 0
        self.bad_rows: list[Problem] = []
        """The first few of those skipped."""

    @property
    def guessed(self) -> bool:
        return bool(self.field) and self.field != self._options.field

    def __iter__(self) -> Iterator[Document]:
        self.bytes_read, self.documents, self.skipped, self.bad_rows = 0, 0, 0, []
        with self._open() as file:
            records = self._records(self._pieces(TextStream(file, self.name, self._options.encoding)))
            for line, text in records if self.format == "text" else self._texts(records):
                if isinstance(text, Problem):
                    self._skip(text)
                elif is_too_long(text):
                    self._skip(too_long(self.name, line))
                elif text and not text.isspace():
                    self.documents += 1
                    yield Document(text, self.name, line)
        if not self.documents:
            empty = Problem("empty_file", f"{self.name} has no text", file=self.name)
            raise self.bad_rows[0] if self.bad_rows else empty

    def _size(self) -> int | None:
        if self._content is not None:
            return len(self._content) if isinstance(self._content, bytes) else None
        with reading(self.name):
            return Path(self.name).expanduser().stat().st_size or None

    def _open(self) -> AbstractContextManager[BinaryIO]:
        if self._content is None:
            return opened(self.name)
        return nullcontext(io.BytesIO(self._content) if isinstance(self._content, bytes) else self._content)

    def _pieces(self, stream: TextStream) -> Iterator[str]:
        for piece in stream:
            self.encoding, self.bytes_read = stream.encoding, stream.bytes_read
            yield piece

    def _records(self, pieces: Iterator[str]) -> Iterator[Record]:
        options, start = self._options, next(pieces, "")
        self.format = options.format or _format_of(self.name, start, options.field)
        pieces = chain([start], pieces)
        if self.format == "json":
            return json_records(pieces, self.name)
        self.is_aozora = self.format == "text" and aozora.has_markup(start)
        if self.is_aozora and options.strip_aozora:
            pieces = iter([aozora.work_alone("".join(pieces))])
        lines = lines_of(pieces, self.name)
        if self.format == "jsonl":
            return jsonl_records(lines, self.name)
        if self.format != "text":
            layout = tables.layout_of(start, "\t" if self.format == "tsv" else ",;\t|", options.field)
            return tables.table_records(lines, self.name, layout, header=options.header)
        if options.unit == "line":
            return enumerate(lines, 1)
        return joined_lines(lines, self.name, end_at_blank=options.unit == "paragraph")

    def _texts(self, records: Iterator[Record]) -> Iterator[Record]:
        sample = []
        for record in records:
            sample.append(record)
            if len(sample) == _SAMPLE_RECORDS or self.bytes_read > _SAMPLE_BYTES:
                break
        if not sample:
            return
        self.field = field = self._choose_field(sample)
        for line, value in chain(sample, records):
            yield line, value if isinstance(value, Problem) else self._text(value, field, line)

    def _choose_field(self, sample: list[Record]) -> str:
        found, given = fields.ranked(fields.field_sizes(value for _, value in sample)), self._options.field
        self.fields = found[:_LISTED]
        if not found:
            none = Problem("no_text_field", f"{self.name} has no field with text in it", file=self.name)
            raise next((value for _, value in sample if isinstance(value, Problem)), none)
        if given is None or found == [""]:
            return found[0]
        if given not in found:
            listed = ", ".join(self.fields)
            message = f"{self.name} has no text field {given!r}; it has {listed}"
            raise Problem("no_such_field", message, file=self.name, field=given, fields=listed)
        return given

    def _text(self, record: object, field: str, line: int) -> str | Problem:
        text = fields.text_in(record, field)
        if text is None:
            message = f"{self.name}, line {line:,}: no text in the field {field!r}"
            return Problem("row_without_text", message, file=self.name, line=line, field=field)
        try:
            text.encode("utf-16")  # It fails as UTF-8 would, and is quicker.
        except UnicodeEncodeError as error:
            point = f"\\u{ord(text[error.start]):04x}"
            message = f"{self.name}, line {line:,}: {point} is only half of a character"
            return Problem("row_with_surrogate", message, file=self.name, line=line, point=point)
        return text

    def _skip(self, problem: Problem) -> None:
        if not self._options.skip_bad_rows:
            raise problem
        self.skipped += 1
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

    Field, format and encoding are guessed for each file unless given. A bad row raises a `Problem` that
    names its line, unless `skip_bad_rows`. Without a `header`, a table's fields are "1", "2" and so on.
    `strip_aozora` leaves out the ruby, notes, header and footer of files from Aozora Bunko.
    """
    options = Options(field, format, encoding, unit, header, skip_bad_rows, strip_aozora)
    return Documents(tuple(Source(file, options) for file in files))


def _format_of(name: str, start: str, field: str | None) -> Format:
    """By the name, or else by the content: Excel saves TSV as .txt, and standard input has no name."""
    suffix = Path(name).suffix.lower()
    if _SUFFIXES.get(suffix) == "jsonl" and start.lstrip().startswith("["):
        suffix = ".json"  # One array, misnamed, would pass for one record.
    if suffix == ".tsv" and "\t" not in start:
        layout = tables.layout_of(start, ",;", field)
        suffix = ".csv" if layout.fit == 1 and layout.first_row == 0 else suffix  # Saved again as CSV.
    if suffix in _SUFFIXES:
        return _SUFFIXES[suffix]
    if suffix == ".json" or _JSON_START.match(start):
        return "jsonl" if is_jsonl(start) else "json"
    if tables.layout_of(start, "\t", field).fit == 1 and "\n\t" not in f"\n{start[:4096]}":
        return "tsv"
    first_row = {cell.strip(' "') for cell in re.split("[,;\t]", start.partition("\n")[0])}
    if field and field in first_row:
        return "csv"
    # Prose has commas too, so a regular table is not enough.
    has_fields = (field and not suffix) or not first_row.isdisjoint(fields.USUAL_NAMES)
    return "csv" if has_fields and tables.layout_of(start, ",;").fit == 1 else "text"
