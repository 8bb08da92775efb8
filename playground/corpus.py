"""The built-in texts, which are model-written."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from playground.problems import check_choice

LANGUAGES = ("ja", "en")
_DATA = files("playground.resources") / "data"


@dataclass(frozen=True)
class Passage:
    name: str
    """Of its language, in that language."""
    text: str


@cache
def corpus(language: str) -> str:
    """Text to train on, one paragraph a line."""
    check_choice("language", language, LANGUAGES)
    return (_DATA / f"corpus.{language}.txt").read_text("utf-8")


@cache
def passages() -> dict[str, Passage]:
    """One passage in many languages, by language code. English is first."""
    rows = tomllib.loads((_DATA / "passages.toml").read_text("utf-8"))
    return {code: Passage(**row) for code, row in rows.items()}
