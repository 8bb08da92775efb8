"""Build a lesson in the page: add the scene on show with a question, and download the file."""

from typing import Annotated, Any

import tomlkit
from pydantic import Field

from playground.problems import Problem, check_whole
from playground.ui.framework.library import Library
from playground.ui.framework.page import Page
from playground.ui.framework.scene import Name, Scene, text_of
from playground.ui.framework.tab import Tab
from playground.ui.host import limits
from playground.ui.lessons.faults import unknown_facts
from playground.ui.lessons.format import FORMAT, TAB_NAMED, Step, check_step, in_step
from playground.ui.lessons.portable import without_stored_items

Words = Annotated[str, text_of(limits.LESSON_CHARACTERS)]


class BuilderScene(Scene):
    is_open: bool = False
    title: Name = ""
    steps: tuple[dict[str, Any], ...] = Field((), max_length=limits.LESSON_STEPS)
    """As the file will have them."""
    question: Words = ""
    look: Words = ""


class _OnShow(Scene):
    tab: Name
    scene: dict[str, Any]


def add(page: Page, scene: BuilderScene, value: Any) -> BuilderScene:
    on_show, number = _OnShow.checked(value), len(scene.steps) + 1
    if not scene.question.strip():
        raise Problem("no_question", "a step needs a question")
    table: dict[str, Any] = {"tab": on_show.tab, "question": scene.question.strip()}
    if scene.look.strip():
        table["look"] = scene.look.strip()
    for fault in unknown_facts(check_step(number, table), page.t.language):
        raise in_step(number, *fault)

    tab = TAB_NAMED[on_show.tab]
    whole = tab.scene.checked(on_show.scene)
    portable = without_stored_items(whole)
    table["scene"] = _fields_that_matter(page.library, tab, portable)
    if table["scene"].get("mode") == "chat" and "model" not in table["scene"]:
        table["needs"] = ["chat"]
    added = scene.but(steps=(*scene.steps, table), question="", look="")
    if len(source_of(page, added)) > (limit := limits.LESSON_CHARACTERS):
        raise Problem("lesson_too_long", "the lesson would be too long", limit=limit)
    if portable is not whole:
        page.problem(Problem("step_left_behind", "uploads and trained models stay behind"))
    return added


def show(page: Page, scene: BuilderScene, index: Any) -> BuilderScene:
    step = _steps(scene)[_index(scene, index)]
    page.open(step.tab, step.fields(page.t.language))
    return scene


def move_up(page: Page, scene: BuilderScene, index: Any) -> BuilderScene:
    steps, index = list(scene.steps), _index(scene, index)
    steps.insert(max(0, index - 1), steps.pop(index))
    return scene.but(steps=steps)


def remove(page: Page, scene: BuilderScene, index: Any) -> BuilderScene:
    """Its words return to empty boxes, so that a step can be mended and added again."""
    steps = list(scene.steps)
    removed = steps.pop(_index(scene, index))
    if scene.question or scene.look:
        return scene.but(steps=steps)
    return scene.but(steps=steps, question=removed.get("question", ""), look=removed.get("look", ""))


def download(page: Page, scene: BuilderScene, _: Any) -> BuilderScene:
    if not scene.steps:
        raise Problem("no_question", "a lesson needs a step")
    page.download("lesson.toml", source_of(page, scene).encode())
    return scene


def render(page: Page, scene: BuilderScene) -> None:
    page.flags(has_steps=bool(scene.steps))
    page.render("steps", "builder.steps", steps=_steps(scene))
    page.render("try", "builder.try_it", source=source_of(page, scene) if scene.steps else "")


def source_of(page: Page, scene: BuilderScene) -> str:
    steps = [step.model_dump(mode="json", exclude_unset=True, exclude_none=True) for step in _steps(scene)]
    title = scene.title.strip() or page.t("builder.untitled")
    return tomlkit.dumps({"format": FORMAT, "title": title, "step": steps})


def _steps(scene: BuilderScene) -> list[Step]:
    return [check_step(number, table) for number, table in enumerate(scene.steps, 1)]


def _index(scene: BuilderScene, index: Any) -> int:
    return check_whole("step", index, 0, len(scene.steps) - 1)


def _fields_that_matter(library: Library, tab: Tab[Any], scene: Scene) -> dict[str, Any]:
    """Those that open the same scene in any language. The host's default model is left to the visitor."""
    fields, examples = scene.model_dump(mode="json", exclude_none=True), tab.opening(library)
    kept = scene.model_dump(mode="json", exclude_defaults=True, exclude_none=True)
    kept |= {name: fields[name] for name in examples if name in fields}
    reopened = tab.scene.checked(kept).model_dump(mode="json")  # Setting a field may open its fold.
    kept |= {name: value for name, value in fields.items() if reopened[name] != value}
    has_ids = not kept.keys().isdisjoint({"chosen", "branches", "token", "token_id", "why_of"})
    if kept.get("model") == library.host.default_model and not has_ids:
        del kept["model"]
    return kept


PANEL = Tab(
    name="builder",
    scene=BuilderScene,
    render=render,
    actions={"add": add, "show": show, "move_up": move_up, "remove": remove, "download": download},
)
