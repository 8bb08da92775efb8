"""Read a distribution that someone typed or pasted. What had to be assumed is noted, never hidden."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Literal, NamedTuple, get_args

import numpy as np

from playground.problems import Problem, check_choice, check_text
from playground.sampling.cells import Cell, cells
from playground.sampling.distribution import Distribution, Floats
from playground.sampling.sampler import Sampler

Kind = Literal["probabilities", "logits"]
MOST_NUMBERS = 10_000
MOST_CHARACTERS = 50_000
"""It bounds all that is built. Brackets only separate, so no depth of them costs more than its length."""
_LARGEST = 1e15
_TOTALS = ("total", "sum", "合計", "計")
_HEADING = re.compile(
    r"(?i)\b(?:p|prob\w*|logits?|tokens?|words?|labels?|distribution|counts?|scores?|weights?)\b"
    r"|確率|ロジット|トークン|単語|分布|回数"
)
_NO_VALUE = re.compile(
    r"(?i)(?:^|\s)(?:#?n[/.]?a\.?|nan|none|null|nil|tbd|unknown|missing|なし|不明|[-‐–—−ー－?？.…]+|#[\w/]+[!?])$"
)
"""What people put where they have no number."""


class Note(NamedTuple):
    code: Literal[
        "rescaled", "zeros", "heading", "total", "numbered", "ids", "rows", "filled", "like_probabilities"
    ]
    value: str | float = ""


@dataclass(frozen=True, eq=False)
class Typed:
    labels: tuple[str, ...]
    """As typed, or else #1, #2, ..."""
    logits: Floats
    """For probabilities, ln p."""
    notes: tuple[Note, ...]

    def distribution(self, sampler: Sampler) -> Distribution:
        return sampler.apply(self.logits)


def read_distribution(text: str, kind: Kind = "probabilities") -> Typed:
    """Takes `.5 .3 .2`, `猫 50%、犬 50%`, `{"a": 1/3, "b": 2/3}`, `2, 1.5, ... -2.5` or pasted columns."""
    if isinstance(text, str) and len(text) > MOST_CHARACTERS:
        message = f"the text has more than {MOST_CHARACTERS:,} characters"
        raise Problem("too_long", message, size=len(text), limit=MOST_CHARACTERS)
    check_text(text)
    check_choice("kind", kind, get_args(Kind))
    notes: list[Note] = []
    found = cells(text)
    _check_count(sum(cell.kind == "number" for cell in found) // 2)  # Half of them may be labels.
    labels, numbers = _paired(_filled(found, notes), kind, notes)
    _check_count(len(numbers))
    if len(labels) > 1 and labels[-1].lower() in _TOTALS:
        *parts, whole = map(_value, numbers)
        if math.isclose(sum(parts), whole, rel_tol=0.02):
            notes.append(Note("total", labels.pop()))
            numbers.pop()
    logits = _logits(numbers, notes) if kind == "logits" else _log_probabilities(numbers, notes)
    if logits.max() == -np.inf:
        raise Problem("nothing_possible", "every probability is 0")
    if zeros := int(np.isinf(logits).sum()):
        notes.append(Note("zeros", zeros))
    return Typed(tuple(labels or (f"#{n + 1}" for n in range(len(numbers)))), logits, tuple(notes))


def _logits(numbers: list[Cell], notes: list[Note]) -> Floats:
    for cell in numbers:
        if cell.text.endswith("%"):
            raise _refusal("percent_logit", "is a percentage, which a logit cannot be", cell)
    values = np.array([_value(cell) for cell in numbers])
    if len(values) > 1 and values.min() > 0 and math.isclose(values.sum(), 1):
        notes.append(Note("like_probabilities"))
    return values


def _log_probabilities(numbers: list[Cell], notes: list[Note]) -> Floats:
    values = np.array([_value(cell) for cell in numbers])
    has_percent = any(cell.text.endswith("%") for cell in numbers)
    for cell, value in zip(numbers, values, strict=True):
        if value < 0:
            raise _refusal("negative_probability", "is negative, which a probability cannot be", cell)
        if has_percent and value and not cell.text.endswith("%"):
            raise _refusal("mixed_percent", "has no % though others have", cell)
    total = math.fsum(values)
    if abs(total - 1) > 1e-9:
        notes.append(Note("rescaled", f"{100 * total:.12g}%" if has_percent else f"{total:.12g}"))
    with np.errstate(divide="ignore"):
        logits: Floats = np.log(values / (total or 1))
    return logits


def _value(cell: Cell) -> float:
    top, _, bottom = cell.text.removesuffix("%").replace("∞", "inf").partition("/")
    value = float(top) / (float(bottom or 1) or math.nan)
    # 000 is the end of 1,000 or 1 000.
    if re.match(r"0\d\d", top) or not (abs(value) <= _LARGEST or top.lower().startswith("-inf")):
        raise _refusal("unreadable_number", "is not a usable number", cell)
    return value / 100 if cell.text.endswith("%") else value


def _filled(found: list[Cell], notes: list[Note]) -> list[Cell]:
    """Spell out `2, 1.5, ... 0`: the step before the dots goes on until the number after them."""
    filled: list[Cell] = []
    for index, cell in enumerate(found):
        around = [*filled[-2:], *found[index + 1 : index + 2]]
        if cell.kind != "dots":
            filled.append(cell)
            continue
        steps = step = before = 0.0
        if [other.kind for other in around] == ["number"] * 3:
            first, before, after = map(_value, around)
            step = before - first
            steps = (after - before) / step if step else 0
        if not (0.5 < steps < math.inf and abs(steps - round(steps)) < 1e-6):
            raise _refusal("bad_dots", "does not stand for equal steps", cell)
        _check_count(len(filled) + round(steps))
        unit, scale = ("%", 100) if filled[-1].text.endswith("%") else ("", 1)
        values = [round(scale * (before + n * step), 12) for n in range(1, round(steps))]
        filled += [cell._replace(kind="number", text=f"{value}{unit}") for value in values]
        notes.append(Note("filled", f"{scale * step:.6g}{unit}"))
    return filled


def _paired(found: list[Cell], kind: Kind, notes: list[Note]) -> tuple[list[str], list[Cell]]:
    """The numbers, and a label for each or for none. Headings are left out."""
    numbers = [cell for cell in found if cell.kind == "number"]
    if not numbers:
        raise Problem("no_numbers", "there is no number in the text")
    lead = found[: found.index(numbers[0])]
    above = [cell for cell in lead if cell.line < numbers[0].line]
    titles = [cell for cell in above if cell.line < above[-1].line]
    for skipped in ([], titles, above, lead):
        body = found[len(skipped) :]
        labels = [cell.text for cell in body if cell.kind == "label"]
        shape = "".join(cell.kind[0] for cell in body)
        if re.fullmatch("ln+", shape) and body[0] in above and len(labels[0].split()) == len(numbers):
            labels = labels[0].split()
        elif not _fits(shape, body):
            continue
        inline = skipped[len(above) :]  # On the numbers' own line only a name such as `p =` is a heading.
        if len(inline) > 1 or any(re.search(r"\d", cell.text) for cell in inline):
            raise _unpaired(inline[0])
        if inline and labels:  # `cat 0.5, dog` is not the heading `cat` and the pair `0.5 dog`.
            break
        if skipped:
            _check_heading(skipped, numbers, labelled=bool(labels))
            notes.append(Note("heading", " ".join(cell.text for cell in skipped)))
        return (labels, numbers) if labels else _unlabelled(numbers, kind, notes)
    raise _unpaired(_odd_one(found[len(above) :]))


def _check_heading(heading: list[Cell], numbers: list[Cell], *, labelled: bool) -> None:
    """A first row that lacks its number looks like a heading, and must not be left out as one."""
    rows = [list(row) for _, row in groupby(heading, lambda cell: cell.line)]
    lacking = [row for row in rows if any(_NO_VALUE.search(cell.text) for cell in row)]
    last = rows[-1]
    if labelled and len(last) == 1 and not _HEADING.search(last[0].text):
        lacking.append(last)
    if lacking:
        raise _refusal("no_number_in_row", "has no number", lacking[0][0])
    if not labelled and len(last) > 1 and numbers[0].line == numbers[-1].line:
        raise _unpaired(last[0])  # A row of labels over a row of fewer or more numbers.


def _fits(shape: str, body: list[Cell]) -> bool:
    """Numbers alone, a row of labels over a row of numbers, or pairs. `shape` is each cell's initial."""
    if re.fullmatch("(ln)+|(nl)+", shape):
        joined = [a.line == b.line for a, b in pairwise(body)]
        return all(joined[::2]) or not any(joined[1::2])  # Never one row's number with the next row's label.
    return shape in ("n" * len(body), "l" * shape.count("n") + "n" * shape.count("n"))


def _unlabelled(numbers: list[Cell], kind: Kind, notes: list[Note]) -> tuple[list[str], list[Cell]]:
    """In a table of numbers, a column or row of whole ones may be ids, which are labels."""
    rows = _rows(numbers)
    if len(rows) in (1, len(numbers)):
        return [], numbers
    if len(set(map(len, rows))) == 1:
        columns = [list(column) for column in zip(*rows, strict=True)]
        for first, second in (pair for pair in (columns, rows) if len(pair) == 2):
            if _whole_numbers(first) in (list(range(len(first))), list(range(1, len(first) + 1))):
                notes.append(Note("numbered" if first in columns else "ids"))
                return _names(first), second
            for ids, values in ((first, second), (second, first)):
                if kind == "probabilities" and _may_be_ids(ids) and _are_shares(values):
                    notes.append(Note("ids"))
                    return _names(ids), values
        for table in (columns, rows):
            series = next(filter(_may_be_ids, table), None)
            if series and (len(table) == 2 or (kind == "probabilities" and any(map(_are_shares, table)))):
                raise _refusal("ambiguous_ids", "could be an id or a value", series[0])
    notes.append(Note("rows", len(numbers)))
    return [], numbers


def _rows(numbers: list[Cell]) -> list[list[Cell]]:
    """The lines; or, if stronger separators part them evenly, those parts: `1 .5, 2 .3` is two rows."""
    lines = [list(row) for _, row in groupby(numbers, lambda cell: cell.line)]
    weakest = min((cell.gap for line in lines for cell in line[1:]), default=0)
    parts: list[list[Cell]] = []
    for first, *rest in lines:
        parts.append([first])
        for cell in rest:
            if cell.gap > weakest:
                parts.append([])
            parts[-1].append(cell)
    return parts if len(set(map(len, parts))) == 1 else lines


def _names(series: Sequence[Cell]) -> list[str]:
    return [cell.text.removesuffix(".") for cell in series]


def _whole_numbers(series: Sequence[Cell]) -> list[int]:
    """Nothing, unless every one is written as a whole number."""
    names = _names(series)
    return list(map(int, names)) if all(re.fullmatch(r"\d{1,15}", name) for name in names) else []


def _may_be_ids(series: Sequence[Cell]) -> bool:
    return max(_whole_numbers(series), default=0) > 1


def _are_shares(series: Sequence[Cell]) -> bool:
    return not _whole_numbers(series) and all(0 <= _value(cell) <= 1 for cell in series)


def _odd_one(body: list[Cell]) -> Cell:
    """The first label without a number, or number without a label."""
    kinds = "".join(cell.kind[0] for cell in body)
    if kinds.startswith("nn") and "l" in kinds:
        return body[kinds.index("l")]
    index = next(
        (i for i in range(0, len(body), 2) if kinds[i : i + 2] != kinds[:2] or kinds[0] == kinds[1:2]), 0
    )
    return body[index]


def _unpaired(cell: Cell) -> Problem:
    return _refusal("unpaired", "breaks the pattern of one label for each number", cell)


def _check_count(count: int) -> None:
    if count > MOST_NUMBERS:
        raise Problem("too_many", f"more than {MOST_NUMBERS:,} numbers", name="numbers", limit=MOST_NUMBERS)


def _refusal(code: str, complaint: str, cell: Cell) -> Problem:
    return Problem(code, f"{cell.text!r} on line {cell.line} {complaint}", value=cell.text, line=cell.line)
