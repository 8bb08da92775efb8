"""What `compare` and `tokenize` say, in the language of the user's locale. JSON is the same in all."""

import locale
import os
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from playground.problems import Problem


def language() -> str:
    """Windows sets none of the variables, and calls its locale Japanese_Japan."""
    names = (*map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG")), locale.setlocale(locale.LC_CTYPE))
    return "ja" if next(filter(None, names), "").lower().startswith("ja") else "en"


def t(key: str, /, **values: object) -> str:
    """The text `key`, such as "count.documents". With `n=1` it is `key_one`, if there is one."""
    table, _, name = key.rpartition(".")
    texts = _texts(language())[table] if table else _texts(language())
    text: str = texts.get(f"{name}_one", texts[name]) if values.get("n") == 1 else texts[name]
    return text.format(**values)


def worded(problem: Problem) -> str:
    if language() == "en":
        return str(problem)
    from playground.ui.framework.texts import texts_in  # The page words every problem, and is slow to load.

    return texts_in(language()).problem(problem)


def with_hint(problem: Problem) -> str:
    """And the flag that gets round it, if there is one."""
    hint = _texts(language())["hint"].get(problem.code)
    return t("with_hint", message=worded(problem), hint=hint) if hint else worded(problem)


def for_argparse(english: str) -> str:
    """One of argparse's own texts. It would take them only from a compiled gettext catalogue."""
    keys = {text: key for key, text in _texts("en")["argparse"].items()}
    return t(f"argparse.{keys[english]}") if english in keys else english


@cache
def _texts(language: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{language}.toml").read_text("utf-8"))
