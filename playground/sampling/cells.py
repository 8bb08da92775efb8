"""Cut typed text into numbers and labels, however they are separated, quoted or bracketed."""

import json
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from playground.problems import Problem

# One character for one, so that a label can be cut from the text as it was typed.
_NARROW = str.maketrans(
    "０１２３４５６７８９．，％＋－−–：；＝／（）［］｛｝ｅＥ\r\ufeff\u200b",
    "0123456789.,%+---:;=/()[]{}eE\n  ",
)
_EDGE = r"\s,;、。|()\[\]{}"
_UNSIGNED = r"(?:\d+(?:\.\d*|。\d+)?|\.\d+)(?:[eE][+-]?\d+)?"
# A Japanese input method gives ー for a minus and 。 for a point, and no space is put in 猫50%.
_NUMBER = rf"(?:[+ー-]?{_UNSIGNED}(?:[ ]?/[ ]?{_UNSIGNED})?(?:[^\S\t\n]?%)?|[ー-](?ai:inf(?:inity)?|∞))"
_JAPANESE = r"[\u3041-\u30ff\u3400-\u9fff]"
_JSON_STRING = r'"(?:[^"\\\n]|\\.){0,200}"'
_QUOTED = (
    rf"""(?:{_JSON_STRING}|"[^"\n]{{0,200}}"|'[^'\n]{{0,200}}'|“[^”\n]{{0,200}}”|「[^」\n]{{0,200}}」)"""
)
_MARK = r"""(?:[^\w\s"']{1,3}?|["'])"""
# Punctuation is a label, and no separator, where it opens a row of one number or has a colon of its own.
_MARK_AS_LABEL = (
    rf"(?<![^\n])[ ]{{0,8}}{_MARK}(?=(?:[^\S\n]+|[ ]?[:=→][^\S\n]*|,)(?>{_NUMBER})[^\S\n]*(?![^\n]))"
    rf"|(?<!\S){_MARK}(?=[:=→][ ]?{_NUMBER})"
)
_CELL = re.compile(
    rf"""(?<![^{_EDGE}:=])(?P<quoted>{_QUOTED})(?![^{_EDGE}:=\d])
    | (?P<mark>{_MARK_AS_LABEL})
    | (?<![^{_EDGE}:=])(?P<dots>\.\.\.|…+|・・・)(?![^{_EDGE}])(?![ ]*:)
    | (?:(?<![^{_EDGE}:=→"'”」]) | (?<={_JAPANESE})(?!ー))
        (?P<number>(?>{_NUMBER}))(?:\.(?=\s*\Z))?(?![^{_EDGE}])(?![ ]*[:=→])""",
    re.VERBOSE,
)
_WORDS = re.compile(r"(?:&\w+;|[^\n\t,;、。|])+")
_MISTYPED = re.compile(r"(?=.*\d)[\d.%/+eE ー-]+|[+-]?(?i:nan|inf(?:inity)?|∞)|#[A-Z/0]+[!?]?")
# A comma between digits, unless it is one of a longer list's: 2,1,-1 is three numbers.
_COMMA_IN_NUMBER = re.compile(
    r"(?<![\w.])(?<![\d.∞],)(?<!inf,)(?<!,[+ー-])"
    r"(?:\d+,\d+|\d{1,3}(?:,\d{3})+(?:\.\d+)?)"
    r"(?![\d.]|,[\d.…+ー-])"
)
_BRACKETED = re.compile(rf"(?<![^\s,;:=])\({_UNSIGNED}%?\)")


class Cell(NamedTuple):
    kind: Literal["number", "label", "dots"]
    text: str
    """A label as it was typed; a number in ASCII."""
    line: int
    gap: int = 0
    """What sets it off from the cell before: 0 a space, 1 a comma, 2 a semicolon or a bracket."""


def cells(text: str) -> list[Cell]:
    """`猫 50%、"a dog": ０．３` is the label 猫, the number 50%, the label `a dog` and the number 0.3."""
    text = text.replace("\r\n", "\n")
    return _spreadsheet_cells(text) or _free_cells(text)


def _spreadsheet_cells(text: str) -> list[Cell]:
    """Labels beside or over their numbers, with tabs between. There a label can be anything: `,` or `1`."""
    lines = enumerate(re.split("[\r\n]", text.removeprefix("\ufeff")), 1)
    rows = [[Cell("label", field, n) for field in line.split("\t")] for n, line in lines if line.strip()]
    if len(rows) < 2 or len(rows[0]) < 2 or any(len(row) != len(rows[0]) for row in rows):
        return []
    columns = [list(column) for column in zip(*rows, strict=True)]

    def numeric(series: list[Cell]) -> list[bool]:
        return [_as_number(cell).kind == "number" for cell in series]

    if len(rows) == 2 and all(numeric(rows[1])) and not (len(columns) == 2 and numeric(rows[0])[1]):
        labels, found = rows[0], [*map(_as_label, rows[0]), *map(_as_number, rows[1])]
    elif len(columns) == 2 and all(numeric(columns[1])[1:]):  # The first row may be a heading.
        labels, found = columns[0], [cell for a, b in rows for cell in (_as_label(a), _as_number(b))]
    elif len(columns) == 2 and all(numeric(columns[0])[1:]) and not any(numeric(columns[1])):
        labels, found = columns[1], [cell for a, b in rows for cell in (_as_number(a), _as_label(b))]
    else:
        return []
    # Numbers beside numbers need more evidence to be taken for labels.
    return [] if all(numeric(labels)) else [cell for cell in found if cell.text]


def _as_number(cell: Cell) -> Cell:
    narrow = cell.text.translate(_NARROW).strip().strip('"')
    if re.fullmatch(_NUMBER, narrow):
        return Cell("number", _in_ascii(narrow), cell.line)
    return cell._replace(text=cell.text.strip())


def _as_label(cell: Cell) -> Cell:
    return cell._replace(text=_unquoted(cell.text)) if re.fullmatch(_QUOTED, cell.text) else cell


def _in_ascii(number: str) -> str:
    return number.replace("ー", "-").replace("。", ".")


def _free_cells(text: str) -> list[Cell]:
    narrow = text.translate(_NARROW)
    found: list[Cell] = []
    position, line = 0, 1
    for match in _CELL.finditer(narrow):
        found += _labels(text[position : match.start()], line)
        line += narrow.count("\n", position, match.start())
        gap = _strength(narrow[position : match.start()])
        position, inner = match.end(), match[0][1:-1]
        is_key = narrow[position : position + 8].lstrip(" ").startswith(":")
        if match["mark"]:
            found.append(Cell("label", text[match.start() : position].strip(), line))
        elif match["quoted"] and (is_key or not re.fullmatch(_NUMBER, inner)):
            found.append(Cell("label", _unquoted(text[match.start() : position]), line))
        elif match["dots"]:
            found.append(Cell("dots", match[0], line, gap))
        else:
            found.append(Cell("number", _in_ascii(match["number"] or inner), line, gap))
    found += _labels(text[position:], line)

    _check_unambiguous(narrow, found)
    return found


def _strength(separator: str) -> int:
    if re.search(r"[;|)\]}]", separator):
        return 2
    return 1 if re.search("[,、]", separator) else 0


def _unquoted(quoted: str) -> str:
    """Python's `json.dumps` writes 猫 and a quotation mark as escapes."""
    try:
        return str(json.loads(quoted)).encode().decode()  # Encoding refuses half of a surrogate pair.
    except ValueError:
        return quoted[1:-1]


def _check_unambiguous(text: str, found: list[Cell]) -> None:
    def refusal(code: str, match: re.Match[str], doubt: str) -> Problem:
        line = text.count("\n", 0, match.start()) + 1
        return Problem(code, f"{match[0]!r} on line {line} could be {doubt}", value=match[0], line=line)

    # 60,40 by itself is two numbers. Among others it may be one, and 1,000 certainly may.
    if (comma := _COMMA_IN_NUMBER.search(text)) and len(found) > comma[0].count(",") + 1:
        raise refusal("ambiguous_comma", comma, "one number or several")
    # Spreadsheets write -1.5 as (1.5). In `cat (.6), dog (.4)` every number is bracketed.
    bracketed = list(_BRACKETED.finditer(text))
    if 0 < len(bracketed) < sum(cell.kind == "number" for cell in found):
        raise refusal("ambiguous_brackets", bracketed[0], "positive or negative")


def _labels(gap: str, line: int) -> Iterator[Cell]:
    """What stands between two numbers."""
    narrow = gap.translate(_NARROW)
    position = 0
    for match in _WORDS.finditer(narrow):
        start, end = _trimmed(narrow, *match.span())
        if start < end:
            line, position = line + narrow.count("\n", position, start), start
            if _MISTYPED.fullmatch(narrow, start, end) and not re.search("[:=→]", narrow[end : match.end()]):
                message = f"{gap[start:end]!r} on line {line} is not a usable number"
                raise Problem("unreadable_number", message, value=gap[start:end], line=line)
            yield Cell("label", gap[start:end], line)


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    """Without spaces, a closing colon, and the brackets that belong to the list: `{P(a): ` is `P(a)`."""
    unclosed = sum(map(text[start:end].count, "([{")) - sum(map(text[start:end].count, ")]}"))
    while start < end:
        if text[end - 1].isspace() or text[end - 1] in ":=→([{":
            end -= 1
            unclosed -= text[end] in "([{"
        elif text[start].isspace() or text[start] in ")]}" or (unclosed > 0 and text[start] in "([{"):
            unclosed += (text[start] in ")]}") - (text[start] in "([{")
            start += 1
        elif unclosed < 0 and text[end - 1] in ")]}":
            end, unclosed = end - 1, unclosed + 1
        else:
            break
    return start, end
