"""The bar that leads through a lesson."""

import re
from typing import Annotated, Any

from markupsafe import Markup, escape
from pydantic import Field

from playground.problems import Problem, check_whole
from playground.ui.framework.page import Page
from playground.ui.framework.scene import Name, Scene, text_of
from playground.ui.framework.tab import Tab
from playground.ui.host import limits
from playground.ui.lessons import Lesson, built_in, worded
from playground.ui.widgets.text_file import decoded

_FACT = re.compile(r"\{([a-z][a-z0-9_]*)\}")


class LessonScene(Scene):
    name: Name = ""
    """Of a built-in lesson."""
    source: Annotated[str, text_of(limits.LESSON_CHARACTERS)] = ""
    """A teacher's own lesson, held whole so that it survives a restart of the server."""
    step: int = Field(default=0, ge=0)
    file: Name = ""

    @property
    def lesson(self) -> Lesson | None:
        return Lesson.parse(self.source) if self.source else built_in().get(self.name)


def start(page: Page, scene: LessonScene, name: Any) -> LessonScene:
    return turn(page, LessonScene.checked({"name": name}), 0)


def turn(page: Page, scene: LessonScene, number: Any) -> LessonScene:
    if (lesson := scene.lesson) is None:
        raise Problem("bad_value", "no such lesson", name="lesson", value=scene.name)
    scene = scene.but(step=check_whole("step", number, 0, len(lesson.step) - 1))
    step = lesson.step[scene.step]
    page.open(step.tab, step.fields(page.t.language))
    return scene


def take_upload(page: Page, scene: LessonScene) -> LessonScene:
    """If the file is refused, the lesson in progress goes on."""
    if not scene.file:
        return scene
    try:
        source = decoded(page.library.own(scene.file, "file"), limits.LESSON_CHARACTERS).text
        return turn(page, LessonScene.checked({"source": source}), 0)
    except Problem as problem:
        page.problem(problem)
        return scene.but(file="")


def draw(page: Page, scene: LessonScene) -> None:
    lesson, language = scene.lesson, page.t.language
    if lesson is None or scene.step >= len(lesson.step):
        page.html("bar", Markup())
        return
    step = lesson.step[scene.step]
    page.render(
        "bar",
        "lesson.bar",
        title=worded(lesson.title, language),
        step=scene.step,
        steps=len(lesson.step),
        tab=step.tab,
        question=_with_facts(worded(step.question, language)),
        look=_with_facts(worded(step.look, language)),
    )


def _with_facts(text: str) -> Markup:
    """`{entropy}` becomes a place that the browser keeps filled with the tab's live figure."""
    return Markup(_FACT.sub(r'<b data-fact="\1">…</b>', str(escape(text))))


PANEL = Tab(
    name="lesson",
    scene=LessonScene,
    settle=take_upload,
    draw=draw,
    actions={"start": start, "turn": turn, "close": lambda page, scene, _: LessonScene()},
)
