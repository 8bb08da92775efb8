"""Tables as files to download."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from playground.problems import Problem
from playground.runtime import work
from playground.tokens.display.labels import plain
from playground.tokens.tokens import Tokens
from playground.ui.host import limits

# What a spreadsheet would run (=1+1, @A1) or turn into a number, date or truth value (007, 1/2, TRUE).
_NEEDS_GUARD = re.compile(
    r"""\s*(?:[-=+@'－＝＋＠]|[$¥￥(.]*\d(?!x)|(?:true|false)\s*$)|[\t\r\n]""", re.IGNORECASE
)
_JOINER = "\u2060"


def check_rows(count: int) -> None:
    if count > limits.DOWNLOAD_TOKENS:
        raise Problem("too_many_rows", "too many tokens", size=count, limit=limits.DOWNLOAD_TOKENS)


def token_columns(tokens: Tokens, count: int, write_bytes: Callable[[bytes], str]) -> dict[str, list[Any]]:
    """Of the first `count` tokens."""
    work.checkpoint()
    ids, vocabulary = tokens.ids[:count], tokens.vocabulary
    labels = {token_id: plain(vocabulary.label(token_id)) for token_id in set(ids)}
    data = {token_id: write_bytes(vocabulary.data[token_id]) for token_id in labels}
    first = [write_bytes(tokens[0].bytes)] if ids else []  # Without a space that the tokenizer added.
    starts, ends = tokens.offsets[:count].T.tolist()
    return {
        "id": ids,
        "token": [labels[token_id] for token_id in ids],
        "bytes": first + [data[token_id] for token_id in ids[1:]],
        "start": starts,
        "end": ends,
    }


def csv_bytes(head: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """UTF-8 with a BOM, without which Japanese Excel assumes Shift_JIS. Pass numbers as numbers.

    Text that a spreadsheet would run or convert gets an invisible U+2060 in front. Unlike the usual
    apostrophe, which Excel shows, it leaves the cell reading as typed.
    """
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(map(_guarded, head))
    writer.writerows(map(_guarded, row) for row in rows)
    return file.getvalue().encode("utf-8-sig")


def bytes_cell(data: bytes) -> str:
    """`0xE4 0xBA`. Without the prefix, a spreadsheet would take `20` for a number."""
    return " ".join(f"0x{byte:02X}" for byte in data)


def json_bytes(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, allow_nan=False).encode() + b"\n"


def _guarded(cell: object) -> object:
    return _JOINER + cell if isinstance(cell, str) and _NEEDS_GUARD.match(cell) else cell
