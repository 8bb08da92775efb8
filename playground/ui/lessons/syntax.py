"""A lesson's text as TOML: bounded reading, with errors that any language can word, and writing."""

import json
import re
import tomllib
import unicodedata
from collections.abc import Mapping
from typing import Any

from playground.problems import Problem
from playground.ui.host import limits
from playground.ui.host.bounds import check_outline, too_deep

# A string that is never closed runs to the end, so that no character is read twice.
_STRING_OR_COMMENT = re.compile(
    r'"""(?:[^"\\]|\\.|"(?!""))*+"{0,5}'
    r"|'''(?:[^']|'(?!''))*+'{0,5}"
    r'|"(?:[^"\\\n]|\\.)*+"?'
    r"|'[^'\n]*+'?"
    r"|(?P<comment>#[^\r\n]*)",
    re.DOTALL,
)
_LONG_KEY = re.compile(rf"(?:\.[^.=,\n]*+){{{limits.NESTING}}}")
"""tomllib's time and memory grow as the square of a dotted key's parts."""
_CAUSES = {
    "lesson_unclosed": "Unterminated string|Illegal character '\\\\n'|Expected \"'",
    "lesson_backslash": "Unescaped|Invalid hex|Escaped character",
    "lesson_repeated": "Cannot|Duplicate",
    "lesson_value": "Invalid value",
}
"""By how tomllib's message begins."""


def read_table(source: str) -> dict[str, Any]:
    outline = _STRING_OR_COMMENT.sub("", source)
    check_outline(outline)
    if _LONG_KEY.search(outline):
        raise too_deep()
    try:
        return tomllib.loads(source)
    except tomllib.TOMLDecodeError as error:
        raise _problem_of(str(error), source) from None


def as_toml(table: Mapping[str, Any]) -> str:
    """One key a line. The libraries either take seconds over a run's ids, or give each id a line."""
    return "".join(f"{_pair(*item)}\n" for item in table.items())


def _pair(key: str, value: Any) -> str:
    return f"{key if key.isascii() and key.isidentifier() else _value(key)} = {_value(value)}"


def _value(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(_pair(*item) for item in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")  # TOML also escapes DEL.


def without_comments(source: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda found: "" if found["comment"] else found[0], source)


def _problem_of(error: str, source: str) -> Problem:
    place, lines = re.search(r"at line (\d+), column (\d+)", error), source.rstrip("\r\n").split("\n")
    number = min(int(place[1]), len(lines)) if place else len(lines)
    line, message = lines[number - 1], f"the lesson is not TOML: {error}"
    character = line[int(place[2]) - 1 :][:1] if place else ""
    values = {"line": number, "text": line.strip()}
    if line.startswith("```"):
        return Problem("lesson_fence", message, **values)
    if character.isspace() and not character.isascii():
        return Problem("lesson_wide_space", message, **values)
    # As an input method or a word processor writes them.
    plain = {"“": '"', "”": '"', "「": '"', "‘": "'", "、": ",", "。": "."}.get(character)
    if (plain := plain or unicodedata.normalize("NFKC", character)) != character:
        return Problem("lesson_wide_character", message, character=character, plain=plain, **values)
    code = next((code for code, start in _CAUSES.items() if re.match(start, error)), "lesson_syntax")
    return Problem(code, message, **values)
