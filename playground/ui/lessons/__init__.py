"""Lessons are data: the TOML files here, or a teacher's own. `docs/teaching.md` gives the format."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Annotated, Any, Self

from pydantic import Field

from playground.problems import Problem
from playground.ui.framework.scene import Scene
from playground.ui.framework.texts import LANGUAGES
from playground.ui.tabs import TABS

FORMAT = 1
Wording = str | Annotated[dict[str, str], Field(min_length=1)]
"""One text, or one for each language."""


class Step(Scene):
    tab: str = "generate"
    scene: dict[str, Any] = Field(default_factory=dict)
    question: Wording
    look: Wording = ""

    def fields(self, language: str) -> dict[str, Any]:
        return {name: worded(value, language) for name, value in self.scene.items()}


class Lesson(Scene):
    format: int = FORMAT
    title: Wording
    step: tuple[Step, ...] = Field(min_length=1, max_length=100)

    @classmethod
    def parse(cls, source: str) -> Self:
        """Every step's scene is checked now, so that a lesson does not fail halfway through a class."""
        try:
            table = tomllib.loads(source)
        except (ValueError, RecursionError) as error:
            raise Problem("lesson_syntax", f"the lesson is not TOML: {error}", cause=str(error)) from None
        if table.get("format", FORMAT) != FORMAT:
            raise Problem("lesson_format", "the lesson has an unknown format", format=table["format"])
        steps = table.get("step")
        for number, step in enumerate(steps if isinstance(steps, list) else (), 1):
            try:
                _check(Step.checked(step))
            except Problem as cause:
                raise Problem("lesson_step", f"step {number}: {cause}", step=number, cause=cause) from None
        return cls.checked(table)


def worded(value: Any, language: str) -> Any:
    """Of a table of languages, the visitor's or else the first."""
    return value.get(language, next(iter(value.values()), None)) if isinstance(value, Mapping) else value


@cache
def built_in() -> dict[str, Lesson]:
    """By name, in the order of the course."""
    sources = sorted((files(__name__) / "course").iterdir(), key=str)
    return {
        file.name.removesuffix(".toml").partition("-")[2]: Lesson.parse(file.read_text("utf-8"))
        for file in sources
    }


def _check(step: Step) -> None:
    tab = next((tab for tab in TABS if tab.name == step.tab), None)
    if tab is None:
        raise Problem("bad_value", f"there is no tab {step.tab!r}", name="tab", value=step.tab)
    for language in LANGUAGES:
        tab.scene.checked(step.fields(language))
