"""Records from CSV and TSV as Excel saves them: any separator, quoted line breaks, a title, empty rows."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from statistics import mode
from typing import NamedTuple

from playground.problems import Problem
from playground.resources.documents.fields import USUAL_NAMES
from playground.resources.documents.records import RECORD_CHARACTERS, Record

_SAMPLE_ROWS = 50
_DECLARED = re.compile(r'"?sep=([^\n"])"?\n')
"""Excel reads the separator from a first line such as `sep=;`."""
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")

csv.field_size_limit(max(csv.field_size_limit(), RECORD_CHARACTERS))  # `csv` has only this global setting.


class Layout(NamedTuple):
    separator: str
    first_row: int
    """How many rows stand before the header, or before the data if there is no header."""
    fit: float
    """The share of the rows after it that are as wide. It is 0 for a single column."""
    spaced: bool = False
    """A space follows each separator of the header, as in `id, text`, so it is no part of a cell."""
    starts_with_data: bool = False
    """The first row is plainly no header."""


def layout_of(start: str, separators: str, field: str | None = None) -> Layout:
    """Of `separators`, the one that makes the most regular table, or the first if none makes one."""
    if declared := _DECLARED.match(start):
        layout = _layout(start[declared.end() :], declared[1], field)
        return layout._replace(first_row=layout.first_row + 1)
    layouts = [_layout(start, separator, field) for separator in separators]
    return max(layouts, key=lambda layout: layout.fit if layout.fit >= 0.5 else 0)


def _layout(start: str, separator: str, field: str | None) -> Layout:
    written = list(islice(csv.reader(io.StringIO(start), delimiter=separator), _SAMPLE_ROWS))
    rows = [[cell.strip() for cell in row] for row in written]
    if not any(map(any, rows)):
        return Layout(separator, 0, 0)
    first = _header_row(rows, field)
    width, widths = len(rows[first]), [len(row) for row in rows[first + 1 :] if row]
    if width == 1 or not widths:
        return Layout(separator, first, 0)
    spaced = all(cell.startswith(" ") for cell in written[first][1:])
    fit = widths.count(width) / len(widths)
    return Layout(separator, first, fit, spaced, _is_data(rows[first], rows[first + 1], field))


def _is_data(row: list[str], following: list[str], field: str | None) -> bool:
    """It has texts and numbers in the same columns as the next row, as `1,Good` has over `0,Bad`."""
    if any(cell in USUAL_NAMES or (cell == field and not cell.isdecimal()) for cell in row):
        return False
    numbers, below = ([bool(_NUMBER.fullmatch(cell)) for cell in cells] for cells in (row, following))
    return numbers == below and any(numbers) and not all(numbers)


def _header_row(rows: list[list[str]], field: str | None) -> int:
    """The row that names `field`, or else the first that is no title. A title fills few cells."""
    if field and not field.isdecimal() and (named := [n for n, row in enumerate(rows) if field in row]):
        return named[0]
    filled = [sum(map(bool, row)) for row in rows]
    usual = mode(filter(None, reversed(filled)))  # Of equals, `mode` takes the first.

    def is_header(row: list[str], count: int) -> bool:
        leaves_index_unnamed = len(row) == usual > 1 and all(row[1:])  # As pandas does.
        return count > usual / 2 or leaves_index_unnamed or any(cell in USUAL_NAMES for cell in row)

    return list(map(is_header, rows, filled)).index(True)


def table_records(lines: Iterable[str], name: str, layout: Layout, *, header: bool) -> Iterator[Record]:
    """Each row as a dict. A column without a name goes by its number, from 1."""
    header = header and not layout.starts_with_data
    columns: list[str] = []
    for line, row in islice(_rows(lines, name, layout), layout.first_row, None):
        if isinstance(row, Problem):
            if not columns:
                raise row
            yield line, row
        elif not columns:
            columns = _column_names(row if header else [""] * len(row))
            if not header:
                yield line, dict(zip(columns, row, strict=True))
        elif any(cell.strip() for cell in row[len(columns) :]):
            message = f"{name}, line {line:,}: {len(row)} cells, where the table has {len(columns)}"
            values = {"file": name, "line": line, "cells": len(row), "columns": len(columns)}
            yield line, Problem("too_many_cells", message, **values)
        elif "".join(row).strip():
            yield line, dict(zip(columns, row, strict=False))


def _rows(lines: Iterable[str], name: str, layout: Layout) -> Iterator[Record]:
    ended = (line + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=layout.separator, skipinitialspace=layout.spaced, strict=True)
    while True:
        line = reader.line_num + 1
        try:
            yield line, next(reader)
        except StopIteration:
            return
        except csv.Error:
            message = f"{name}, line {line:,}: a cell starts with a quotation mark but does not end with one"
            problem = Problem("bad_quotes", message, file=name, line=line)
            if reader.line_num > line:  # It has swallowed other rows, so skipping it would lose them too.
                raise problem from None
            yield line, problem


def _column_names(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = cell.strip() or str(number)
        names[f"{name} ({number})" if name in names else name] = None
    return list(names)
