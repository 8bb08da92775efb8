"""Everything that the page says, in each language: the `en.toml` and `ja.toml` files and the templates."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from playground.problems import Problem
from playground.sampling.stages import ORDERS, STAGES
from playground.tokens.training import ALGORITHMS
from playground.ui.framework.formats import large, percent, power_of_two, precise

UI = Path(__file__).parents[1]
LANGUAGES = sorted(
    file.stem for file in (UI / "framework").glob("*.toml") if re.fullmatch("[a-z]{2,3}", file.stem)
)
"""Those with a file of the framework's own texts, such as `ja.toml`."""
_TEMPLATES = {
    f"{file.parent.name}.html" if file.stem == "layout" else file.name: file for file in UI.rglob("*.html")
}
"""A template goes by its file's name, and a tab's `layout.html` by its folder's."""
_LONGEST_VALUE = 120


class Texts:
    def __init__(self, language: str) -> None:
        self.language = self.identity = language
        self.texts: dict[str, str] = {}
        for file in text_files(language):
            self.texts.update(_flattened(tomllib.loads(file.read_text("utf-8"))))
        self._templates = jinja2.Environment(
            loader=jinja2.FunctionLoader(lambda name: _TEMPLATES[name].read_text("utf-8")),
            bytecode_cache=jinja2.FileSystemBytecodeCache(),  # Compiling them would add a sixth to start-up.
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.globals.update(
            t=self, language=language, algorithms=ALGORITHMS, stages=STAGES, orders=ORDERS
        )
        self._templates.filters.update(
            percent=percent, precise=precise, count="{:,}".format, large=large, power_of_two=power_of_two
        )

    def __call__(self, key: str, /, **values: object) -> str:
        """The text `key`, filled in by `str.format`. With `n=1` it is `key_one`, if there is one."""
        one = self.texts.get(f"{key}_one") if values.get("n") == 1 else None
        return (one or self.texts[key]).format(**values)

    def sentences(self, sentences: Iterable[str]) -> str:
        return self("page.between_sentences").join(sentences)

    def problem(self, problem: Problem) -> str:
        values = {
            key: self.problem(value) if isinstance(value, Problem) else _quotable(value)
            for key, value in problem.values.items()
        }
        if isinstance(allowed := problem.values.get("allowed"), tuple):  # A list is of no use cut short.
            values["allowed"] = ", ".join(allowed)
        if "command" in values:  # Nor is a command.
            values["command"] = problem.values["command"]
        if name := self.texts.get(f"field.{values.get('name')}"):
            values["name"] = name
        return self(f"problem.{problem.code}", **values)

    def render(self, macro: str, /, **values: object) -> Markup:
        """Call a macro: "generate.side" is `side` in `tabs/generate/layout.html`. Values are escaped."""
        template, _, name = macro.rpartition(".")
        return Markup(
            getattr(self._templates.get_template(f"{template}.html").module, name)(**values).strip()
        )


@cache
def texts_in(language: str) -> Texts:
    return Texts(language)


def text_files(language: str) -> list[Path]:
    """The shell's too, which shares the words for problems and figures."""
    return [*UI.parent.rglob(f"{language}.toml"), *UI.rglob(f"*.{language}.toml")]


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _quotable(value: object) -> object:
    if isinstance(value, int | float):
        return value
    text = str(value).encode(errors="backslashreplace").decode()
    return text if len(text) <= _LONGEST_VALUE else text[:_LONGEST_VALUE] + "…"
