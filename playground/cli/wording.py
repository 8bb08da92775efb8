"""What `compare` and `tokenize` say, in the language of the user's locale. JSON is the same in all."""

import locale
import os

from playground.problems import Problem
from playground.ui.framework.texts import Texts, texts_in


def texts() -> Texts:
    """Windows sets none of the variables, and calls its locale Japanese_Japan."""
    names = (*map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG")), locale.setlocale(locale.LC_CTYPE))
    return texts_in("ja" if next(filter(None, names), "").lower().startswith("ja") else "en")


def t(key: str, /, **values: object) -> str:
    return texts()(key, **values)


def worded(problem: Problem) -> str:
    return str(problem) if texts().language == "en" else texts().problem(problem)


def with_hint(problem: Problem) -> str:
    """And the flag that gets round it, if there is one."""
    hint = texts().texts.get(f"hint.{problem.code}")
    return t("shell.with_hint", message=worded(problem), hint=hint) if hint else worded(problem)


def for_argparse(english: str) -> str:
    """One of argparse's own texts. It would take them only from a compiled gettext catalogue."""
    keys = {text: key for key, text in texts_in("en").texts.items() if key.startswith("argparse.")}
    return t(keys[english]) if english in keys else english
