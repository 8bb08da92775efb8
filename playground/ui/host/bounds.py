"""Refuse a visitor's JSON or TOML by its punctuation alone, before a parser builds anything from it.

Two bytes, `[]`, become a list of 56, and an error about it takes a thousand. A limit on size is not enough.
"""

import re
from itertools import accumulate

from playground.problems import Problem
from playground.ui.host import limits

_LONG_NUMBER = re.compile(rf"(?<!\w)\w{{{limits.NUMBER_CHARACTERS + 1}}}")


def check_json(data: bytes, most: int = limits.VALUES) -> None:
    """Whether it is JSON at all is left to the parser."""
    if b"\0" in data:  # `json.loads` would take it for UTF-16, in which these bytes mean something else.
        raise ValueError("the JSON is not in UTF-8")
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    if unescaped.count(b'"') > 4 * most:  # A value and its key have four.
        raise _too_many(most)
    check_outline(b"".join(unescaped.split(b'"')[::2]).decode("latin-1"), most)


def check_outline(outline: str, most: int = limits.VALUES) -> None:
    """`outline` is a document without the insides of its strings."""
    if max(sum(map(outline.count, ",[{")), sum(map(outline.count, "]}"))) > most:
        raise _too_many(most)
    depths = accumulate(1 if bracket in "[{" else -1 for bracket in re.findall(r"[][{}]", outline))
    if max(depths, default=0) > limits.NESTING:
        raise too_deep()
    if _LONG_NUMBER.search(outline):
        raise Problem("number_too_long", "a number or key is too long", limit=limits.NUMBER_CHARACTERS)


def too_deep() -> Problem:
    return Problem("too_deep", f"values are nested more than {limits.NESTING} deep", limit=limits.NESTING)


def _too_many(most: int) -> Problem:
    return Problem("too_many_values", f"there are more than {most:,} values", limit=most)
