"""Build a lesson in the page: add the scene on show with a question, and download the file or open one."""

import json
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, field_validator

from playground.problems import Problem, check_whole
from playground.ui.framework.library import Library
from playground.ui.framework.page import Page
from playground.ui.framework.scene import Name, Scene, Work, text_of
from playground.ui.framework.tab import Tab
from playground.ui.host import limits
from playground.ui.lessons.faults import unknown_facts
from playground.ui.lessons.format import (
    TAB_NAMED,
    Lesson,
    Presses,
    Step,
    check_step,
    in_step,
    source_of,
    worded,
)
from playground.ui.lessons.panel import uploaded_source
from playground.ui.lessons.portable import stored_items, without_stored_items

Words = Annotated[str, text_of(limits.LESSON_CHARACTERS)]
Table = dict[str, Any]
_EMPTY_FORM = {"question": "", "look": "", "presses": 0, "play": False, "editing": 0}
_NOT_IN_THE_FORM = {"needs", "stop_at", "self_paced", "on_phone", "recap", "otherwise"}
_OF_ONE_MODEL = {"chosen", "branches", "token", "token_id", "why_of"}


class BuilderScene(Scene):
    is_open: bool = False
    title: Name = ""
    titles: dict[Name, Name] = Field({}, max_length=20)
    """By language, if the file that was opened had several."""
    steps: Annotated[tuple[Table, ...], Work.STEP] = Field((), max_length=limits.LESSON_STEPS)
    """As the file will have them. One that was made on the host's default model names it in `made_on`."""
    question: Words = ""
    look: Words = ""
    presses: Presses = 0
    play: bool = False
    editing: int = Field(0, ge=0, le=limits.LESSON_STEPS)
    """The number of the step that the next one replaces. With 0 it is added at the end."""
    file: Name = ""

    @field_validator("steps")
    @classmethod
    def _could_fit_a_file(cls, steps: tuple[Table, ...]) -> tuple[Table, ...]:
        if len(json.dumps(steps, ensure_ascii=False)) > 2 * limits.LESSON_CHARACTERS:
            raise _too_long()
        return steps


class _OnShow(Scene):
    tab: Name
    scene: Table


def add(page: Page, scene: BuilderScene, value: Any) -> BuilderScene:
    on_show, language, steps = _OnShow.checked(value), page.t.language, list(scene.steps)
    index = _index(scene, scene.editing - 1) if scene.editing else len(steps)
    if not scene.question.strip():
        raise Problem("no_question", "a step needs a question")
    old = _steps(scene)[index] if scene.editing else Step(question="")
    table: Table = {
        "tab": on_show.tab,
        "question": _reworded(old.question, scene.question.strip(), language),
        "look": _reworded(old.look, scene.look.strip(), language),
        **old.model_dump(mode="json", include=_NOT_IN_THE_FORM, exclude_defaults=True),
        "presses": scene.presses,
        "play": scene.play,
    }
    for fault in unknown_facts(check_step(index + 1, table), language):
        raise in_step(index + 1, *fault)

    tab = TAB_NAMED[on_show.tab]
    shown = old.on_show_in(tab.scene.checked(on_show.scene))
    fields = _fields_that_matter(page.library, tab, without_stored_items(tab.scene, shown))
    if fields.get("model") == page.library.host.default_model and _OF_ONE_MODEL.isdisjoint(fields):
        table["made_on"] = fields.pop("model")
    before = old.scene if old.tab == tab.name else {}
    table["scene"] = {name: _reworded(before.get(name), value, language) for name, value in fields.items()}
    steps[index : index + 1] = [table]
    added = scene.but(steps=steps, **_EMPTY_FORM)
    if len(_source(page, added)) > limits.LESSON_CHARACTERS:
        raise _too_long()
    if stored_items(shown):
        page.problem(Problem("step_left_behind", "uploads and trained models stay behind"))
    return added


def edit(page: Page, scene: BuilderScene, index: Any) -> BuilderScene:
    """Show a step's scene, with its words in the boxes."""
    index, language = _index(scene, index), page.t.language
    step = _steps(scene, names_every_model=True)[index]
    page.open(step.tab, step.fields(language))
    words = {"question": worded(step.question, language), "look": worded(step.look, language)}
    return scene.but(editing=index + 1, presses=step.presses, play=step.play, **words)


def move_up(page: Page, scene: BuilderScene, index: Any) -> BuilderScene:
    order, index = list(range(len(scene.steps))), _index(scene, index)
    order.insert(max(0, index - 1), order.pop(index))
    return _in_order(scene, order)


def remove(page: Page, scene: BuilderScene, index: Any) -> BuilderScene:
    index = _index(scene, index)
    return _in_order(scene, [other for other in range(len(scene.steps)) if other != index])


def download(page: Page, scene: BuilderScene, _: Any) -> BuilderScene:
    if not scene.steps:
        raise Problem("no_question", "a lesson needs a step")
    page.download("lesson.toml", _source(page, scene).encode())
    return scene


def take_upload(page: Page, scene: BuilderScene) -> BuilderScene:
    """A lesson file takes the draft's place. If it is refused, the draft stays."""
    if not scene.file:
        return scene
    try:
        lesson = Lesson.parse(uploaded_source(page, scene.file))
        return scene.but(
            title=worded(lesson.title, page.t.language),
            titles=lesson.title if isinstance(lesson.title, dict) else {},
            steps=[step.as_table() for step in lesson.step],
            editing=0,
            file="",
        )
    except Problem as problem:
        page.problem(problem)
        return scene.but(file="")


def render(page: Page, scene: BuilderScene) -> None:
    steps = [(worded(step.question, page.t.language), step) for step in _steps(scene)]
    page.flags(has_steps=bool(steps))
    page.render("steps", "builder.steps", steps=steps, editing=scene.editing)
    page.render("add", "builder.add", editing=scene.editing)
    page.render("try", "builder.try_it", source=_source(page, scene) if steps else "")


def _source(page: Page, scene: BuilderScene) -> str:
    """A lesson made on the default model alone runs on any visitor's. One with two models names each."""
    fields = (item for step in _steps(scene) for item in step.fields(page.t.language).items())
    names = {value for name, value in fields if name in ("model", "model_b")}
    has_other_model = bool(names - {"", page.library.host.default_model})
    title = scene.title.strip() or page.t("builder.untitled")
    return source_of(_reworded(scene.titles or "", title, page.t.language), _steps(scene, has_other_model))


def _steps(scene: BuilderScene, names_every_model: bool = False) -> list[Step]:
    steps = []
    for number, table in enumerate(scene.steps, 1):
        step = check_step(number, {key: value for key, value in table.items() if key != "made_on"})
        if names_every_model and (model := table.get("made_on")):
            step = check_step(number, vars(step) | {"scene": {"model": model} | step.scene})
        elif "made_on" in table and step.is_chat and not step.needs:
            step = step.but(needs=["chat"])
        steps.append(step)
    return steps


def _index(scene: BuilderScene, index: Any) -> int:
    return check_whole("step", index, 0, len(scene.steps) - 1)


def _in_order(scene: BuilderScene, order: list[int]) -> BuilderScene:
    editing = order.index(scene.editing - 1) + 1 if scene.editing - 1 in order else 0
    return scene.but(steps=[scene.steps[index] for index in order], editing=editing)


def _reworded(old: Any, new: Any, language: str) -> Any:
    """A table by language keeps its other languages."""
    if not isinstance(old, Mapping):
        return new
    return old if new == worded(old, language) else {**old, language: new}


def _fields_that_matter(library: Library, tab: Tab[Any], fields: Table) -> Table:
    """The fewest that open the same scene in any language."""
    unusual = tab.scene.checked(fields).model_dump(exclude_defaults=True).keys() | tab.opening(library).keys()
    kept = {name: value for name, value in fields.items() if name in unusual}
    reopened = tab.scene.checked(kept).model_dump(mode="json")  # Setting a field may open its fold.
    return kept | {name: value for name, value in fields.items() if reopened[name] != value}


def _too_long() -> Problem:
    return Problem("lesson_too_long", "the lesson would be too long", limit=limits.LESSON_CHARACTERS)


PANEL = Tab(
    name="builder",
    scene=BuilderScene,
    settle=take_upload,
    render=render,
    actions={"add": add, "edit": edit, "move_up": move_up, "remove": remove, "download": download},
)
