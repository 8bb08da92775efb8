"""Records from CSV and TSV as Excel saves them: any separator, quoted line breaks, empty rows."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from playground.problems import Problem
from playground.resources.documents.records import RECORD_CHARACTERS, Record, RecordSize

_SAMPLE_ROWS = 50
_DECLARED = re.compile(r'"?sep=([^\n"])"?\n')
"""Excel reads the separator from a first line such as `sep=;`."""

csv.field_size_limit(max(csv.field_size_limit(), RECORD_CHARACTERS))  # `csv` has only this global setting.


class Layout(NamedTuple):
    separator: str
    first_line: int
    """Of the header, or of the data if there is no header."""
    spaced: bool
    """A space follows each separator of the first row, as in `id, text`, so it is no part of a cell."""
    fit: tuple[bool, int, int]
    """Whether the first row names the field; how many rows are as wide as it, if over one cell; its width."""


def layout_of(start: str, separators: str, field: str | None) -> Layout:
    """The header is the first row, unless the user gives a `field` that a wider row below names.

    The separator is one that this row has: of several, the one that the most rows agree with.
    """
    if declared := _DECLARED.match(start):
        return _layout("\n" + start[declared.end() :], declared[1], field)
    return max((_layout(start, separator, field) for separator in separators), key=lambda each: each.fit)


def _layout(start: str, separator: str, field: str | None) -> Layout:
    reader = csv.reader(io.StringIO(start), delimiter=separator)
    rows, line = {}, 1
    for row in islice(reader, _SAMPLE_ROWS):
        if _filled(row):
            rows[line] = row
        line = reader.line_num + 1
    first, is_named, widest = min(rows, default=1), False, 0
    for line, row in rows.items():
        if field and not field.isdecimal() and field in map(str.strip, row) and _filled(row) > widest:
            first, is_named = line, True
            break
        widest = max(widest, _filled(row))
    _, *others = rows.get(first, [""])
    agreeing = sum(len(row) == len(others) + 1 > 1 for row in rows.values())
    spaced = bool(others) and all(cell.startswith(" ") for cell in others)
    return Layout(separator, first, spaced, (is_named, agreeing, len(others)))


def table_records(lines: Iterable[str], name: str, layout: Layout, *, header: bool) -> Iterator[Record]:
    """Each row as a dict. A column without a name goes by its number, from 1."""
    columns: list[str] = []
    for line, row in _rows(islice(enumerate(lines, 1), layout.first_line - 1, None), name, layout):
        if isinstance(row, Problem):
            if header and not columns:
                raise row
            yield line, row
        elif not "".join(row).strip():
            continue
        elif header and not columns:
            columns = _column_names(row if _filled(row[1:]) else row[:1])  # Excel pads a title.
        else:
            columns = columns or _column_names([""] * len(row))
            if "".join(row[len(columns) :]).strip():
                yield line, _too_wide(name, line, row, columns)
            else:
                yield line, dict(zip(columns, row, strict=False))


def _rows(lines: Iterator[tuple[int, str]], name: str, layout: Layout) -> Iterator[Record]:
    """A row with broken quotes is its first line alone. The lines that its open quote took are read again."""
    size = RecordSize(name, layout.separator + "\n")
    dialect: dict[str, Any] = {
        "delimiter": layout.separator,
        "skipinitialspace": layout.spaced,
        "strict": True,
    }
    taken: list[tuple[int, str]] = []
    again: list[tuple[int, str]] = []

    def take(lines: Iterable[tuple[int, str]]) -> Iterator[str]:
        taken.clear()
        for line in lines:
            taken.append(line)
            try:
                yield size.add(line[1] + "\n")
            except Problem:
                if len(taken) == 1:
                    raise
                return  # So large a cell has a quote that is never closed.

    while first := again.pop() if again else next(lines, None):
        size.start(first[0])
        # Only the last of those lines may open a cell of several lines, or time would grow as the square.
        following = () if again else lines
        try:
            yield first[0], next(csv.reader(take(chain([first], following)), **dialect))
        except csv.Error:
            again += reversed(taken[1:])
            yield first[0], _with_broken_quotes(name, *first, layout)


def _with_broken_quotes(name: str, line: int, text: str, layout: Layout) -> list[str] | Problem:
    if layout.separator == "\t":  # Most programs write TSV without quoting, so these marks are text.
        return text.split("\t")
    message = f"{name}, line {line:,}: a cell starts with a quotation mark but does not end with one"
    return Problem("bad_quotes", message, file=name, line=line)


def _too_wide(name: str, line: int, row: list[str], columns: list[str]) -> Problem:
    message = (
        f"{name}, line {line:,}: {len(row)} cells, where the first row has {len(columns)}. "
        "If that row is a title, give a field of the header below it"
    )
    values = {"file": name, "line": line, "cells": len(row), "columns": len(columns)}
    # If the first row is a title, this one may be the header.
    names = [cell.strip()[:100] for cell in row[:100] if cell.strip()]
    return Problem("too_many_cells", message, **values, names=names)


def _filled(row: list[str]) -> int:
    return sum(map(bool, map(str.strip, row)))


def _column_names(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = cell.strip() or str(number)
        names[f"{name} ({number})" if name in names else name] = None
    return list(names)
