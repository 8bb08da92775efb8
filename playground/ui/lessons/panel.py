"""The bar that leads through a lesson."""

from typing import Annotated, Any

from markupsafe import Markup, escape
from pydantic import Field

from playground.problems import Problem, check_whole
from playground.ui.framework.library import Library
from playground.ui.framework.page import Page
from playground.ui.framework.scene import ModelScene, Name, Prompt, Scene, Work, text_of
from playground.ui.framework.tab import Tab
from playground.ui.host import limits
from playground.ui.lessons import ending, offered
from playground.ui.lessons.faults import FACT, faults_of, lacks_model
from playground.ui.lessons.format import TAB_NAMED, Lesson, Step, source_of, worded
from playground.ui.lessons.needs import language_for, model_for, no_twin, twin_of, unmet
from playground.ui.lessons.portable import lacking_models
from playground.ui.lessons.syntax import without_comments
from playground.ui.widgets.text_file import decoded

_FAULTS_SHOWN = 10
_LESSONS_SUGGESTED = 2
_SCRIPT_TOKENS = 12
_Facts = Annotated[dict[Name, Prompt], Field(max_length=100)]


class LessonScene(Scene):
    name: Name = ""
    """Of a lesson in the menu."""
    source: Annotated[str, text_of(limits.LESSON_CHARACTERS), Work.LESSON] = ""
    """A teacher's own lesson, held whole so that it survives a restart of the server."""
    step: int = Field(default=0, ge=0)
    look_open: bool = False
    borrows_model: bool = False
    """The step has a model of its own, or a chat. `own_model` comes back after it."""
    own_model: Name = Field(default="", exclude=True)
    """The visitor's. The browser keeps this up to date."""
    figures: dict[Name, _Facts] = Field(default={}, max_length=2 * limits.LESSON_STEPS)
    """For the closing card: each step's facts as the visitor left them. The browser keeps this up to date."""
    finished: bool = False
    """The closing card is on show."""
    is_own_card: bool = False
    """It did not come in a link."""
    file: Name = Field(default="", exclude=True)

    def shown_fields(self) -> set[str]:
        card = {"finished", "figures"} if self.finished else set()
        return {"name", "source", "step", "look_open", "borrows_model"} | card

    def on_show(self, *, whole: bool = False) -> dict[str, Any]:
        """Of a teacher's own lesson, the step on show is a lesson by itself. The card is of all the steps.

        A `whole` lesson has its other steps and its answers, but not its author's comments.
        """
        fields = super().on_show() | {"source": without_comments(self.source)}
        if self.source and not (whole or self.finished):
            lesson = Lesson.parse(self.source)
            steps = [step.words_on_show(self.look_open) for step in lesson.step[self.step : self.step + 1]]
            fields |= {"source": source_of(lesson.title, steps) if steps else "", "step": 0}
        return {name: value for name, value in fields.items() if value}


def lesson_of(library: Library, scene: LessonScene) -> Lesson | None:
    return Lesson.parse(scene.source) if scene.source else _in_menu(library).get(scene.name)


def on_show_under(library: Library, guide: LessonScene | None, scene: Scene) -> dict[str, Any]:
    """What `scene` shows, with or without a lesson in progress."""
    if guide and (lesson := lesson_of(library, guide)) and guide.step < len(lesson.step):
        versions = lesson.step[guide.step].versions
        return {name: value for step in versions for name, value in step.on_show_in(scene).items()}
    return scene.on_show()


def start(page: Page, scene: LessonScene, name: Any) -> LessonScene:
    started = scene.but(name=name, source="", figures={})
    if (lesson := lesson_of(page.library, started)) and (obstacle := _obstacle(page.library, lesson)):
        raise obstacle
    return turn(page, started, 0)


def load(page: Page, scene: LessonScene, source: Any) -> LessonScene:
    """Begin a teacher's own lesson, and report all that is wrong with it on this host."""
    loaded = scene.but(name="", source=source, file="", figures={})
    faults = faults_of(page.library, Lesson.parse(loaded.source), scene.own_model)
    loaded = turn(page, loaded, 0)
    if faults:
        heading = Problem("lesson_faults", "the lesson has faults", count=len(faults))
        page.problem(heading, *faults[:_FAULTS_SHOWN])
    return loaded


def turn(page: Page, scene: LessonScene, number: Any) -> LessonScene:
    """Open a step's scene, on the model that it needs."""
    library, lesson = page.library, _in_progress(page.library, scene)
    number = check_whole("step", number, 0, len(lesson.step) - 1)
    own = scene.own_model or library.host.default_model
    step = _version_for(library, lesson.step[number], own)
    model = model_for(library, step.needs, own) or own
    fields = _as_offered(page, step, step.fields(language_for(step, model, page.t.language)))
    if step.wants_twin:
        twin = twin_of(library, fields.get("model") or model)
        fields |= {"other_model": twin} if twin else {"what_if": ""}
    borrows = step.is_chat or model != own or bool(fields.get("model"))
    if issubclass(TAB_NAMED[step.tab].scene, ModelScene) and (borrows or scene.borrows_model):
        fields["model"] = fields.get("model") or model
    if step.is_chat:
        fields.setdefault("parked_model", own)
    # The tab keeps this switch from scene to scene, so a lesson that turns it on must also turn it off.
    if step.tab == "generate" and any(
        "guess_first" in other.scene for planned in lesson.step for other in planned.versions
    ):
        fields.setdefault("guess_first", False)
    page.open(step.tab, fields)
    return scene.but(step=number, look_open=False, borrows_model=borrows, finished=False)


def finish(page: Page, scene: LessonScene, _: Any) -> LessonScene:
    figures = ending.quoted(_in_progress(page.library, scene), scene.figures, page.t.language)
    return scene.but(finished=True, is_own_card=True, figures=figures)


def again(page: Page, scene: LessonScene, _: Any) -> LessonScene:
    return turn(page, scene.but(figures={}), 0)


def close(page: Page, scene: LessonScene, _: Any) -> LessonScene:
    return LessonScene(own_model=scene.own_model)


def explore(page: Page, scene: LessonScene, _: Any) -> LessonScene:
    """End the lesson on the first screen, with none of its settings."""
    page.open(
        "generate", {"guess_first": False} | ({"model": scene.own_model} if scene.borrows_model else {})
    )
    return close(page, scene, None)


def forward(page: Page, scene: LessonScene, _: Any) -> LessonScene:
    """A clicker's press: show what to look for, and then the next step or the closing card."""
    steps = _in_progress(page.library, scene).step
    if scene.finished:
        return scene
    if scene.step < len(steps) and _as_told(page, steps[scene.step], scene).look and not scene.look_open:
        return scene.but(look_open=True)
    return turn(page, scene, scene.step + 1) if scene.step + 1 < len(steps) else finish(page, scene, None)


def backward(page: Page, scene: LessonScene, _: Any) -> LessonScene:
    return turn(page, scene, scene.step if scene.finished else max(0, scene.step - 1))


def uploaded_source(page: Page, name: str) -> str:
    text = decoded(page.library.own(name, "file"), limits.LESSON_CHARACTERS).text
    return LessonScene.checked({"source": text}).source


def take_upload(page: Page, scene: LessonScene) -> LessonScene:
    """If the file is refused, the lesson in progress goes on."""
    if not scene.file:
        return scene
    try:
        return load(page, scene, uploaded_source(page, scene.file))
    except Problem as problem:
        page.problem(problem)
        return scene.but(file="")


def render(page: Page, scene: LessonScene) -> None:
    library, language = page.library, page.t.language
    can_start = {name: not _obstacle(library, lesson) for name, lesson in _in_menu(library).items()}
    page.flags(**can_start)
    lesson = lesson_of(library, scene)
    if lesson is None or scene.step >= len(lesson.step):
        page.clear("bar")
        return
    if scene.finished:
        _render_ending(page, scene, lesson, can_start)
        return
    step = _as_told(page, lesson.step[scene.step], scene)
    quoted = FACT.findall(ending.recap_of(step, language))
    recap = {"key": ending.key_of(lesson, scene.step, step), "facts": quoted}
    page.render(
        "bar",
        "lesson.bar",
        title=worded(lesson.title, language),
        number=scene.step,
        steps=len(lesson.step),
        step=step,
        question=_with_facts(worded(step.question, language)),
        look=_with_facts(worded(step.look, language)),
        look_open=scene.look_open,
        recap=recap if step in lesson.step[scene.step].versions else {},
    )


def _render_ending(page: Page, scene: LessonScene, lesson: Lesson, can_start: dict[str, bool]) -> None:
    menu, language = _in_menu(page.library), page.t.language
    names = list(menu)
    place = names.index(scene.name) if scene.name in menu else -1
    following = [name for name in names[place + 1 :] + names[: max(place, 0)] if can_start[name]]
    page.render(
        "bar",
        "lesson.ending",
        title=worded(lesson.title, language),
        tab=lesson.step[scene.step].tab,
        lines=ending.lines(lesson, scene.figures, language),
        is_own=scene.is_own_card,
        following={name: worded(menu[name].title, language) for name in following[:_LESSONS_SUGGESTED]},
    )


def _version_for(library: Library, step: Step, own_model: str) -> Step:
    return step.versions[-1] if model_for(library, step.needs, own_model) is None else step


def _as_told(page: Page, planned: Step, scene: LessonScene) -> Step:
    """Without the model that a step needs, its words would not hold. It says what is lacking instead."""
    t, library = page.t, page.library
    step = _version_for(library, planned, scene.own_model)
    model = model_for(library, step.needs, scene.own_model)
    if step.wants_twin and not twin_of(library, step.fields(t.language).get("model") or model or ""):
        return Step(tab=step.tab, question=t("lesson.twins"), look=t.problem(no_twin()))
    if model is not None:
        return step
    if step.is_chat:
        question = t("lesson.script", button=t("chat.script.try"))
        return Step(question=question, look=t("lesson.script_look"), play=True, stop_at=_SCRIPT_TOKENS)
    return step.but(look=t.problem(unmet(step)))


def _in_menu(library: Library) -> dict[str, Lesson]:
    return {name: each for group in offered(library.host.settings).values() for name, each in group.items()}


def _in_progress(library: Library, scene: LessonScene) -> Lesson:
    if (lesson := lesson_of(library, scene)) is None:
        raise Problem("bad_value", "no such lesson", name="lesson", value=scene.name)
    return lesson


def _obstacle(library: Library, lesson: Lesson) -> Problem | None:
    """A lesson is offered if its first step can be shown. For a chat, the page itself offers a model."""
    step = lesson.step[0].versions[-1]
    if model_for(library, [need for need in step.needs if need != "chat"], "") is None:
        return unmet(step)
    names = step.fields(library.t.language).get("tokenizers")
    if names and not library.trusted and {offer.name for offer in library.tokenizers()}.isdisjoint(names):
        return Problem("needs_tokenizer", f"{names[0]} is not downloaded", name=library.title(names[0]))
    return None


def _as_offered(page: Page, step: Step, fields: dict[str, Any]) -> dict[str, Any]:
    """A model that this host lacks gives way to the visitor's, and its ids go with it."""
    scene = TAB_NAMED[step.tab].scene.checked(fields)
    lacking = lacking_models(page.library, scene)
    if not lacking:
        return fields
    page.problem(lacks_model(", ".join(lacking.values())))
    scene = scene.edited(dict.fromkeys(lacking, ""))
    return {name: getattr(scene, name) for name in fields if name not in lacking}


def _with_facts(text: str) -> Markup:
    """`{entropy}` becomes a place that the browser keeps filled with the tab's live figure."""
    return Markup(FACT.sub(r'<b data-fact="\1">…</b>', str(escape(text))))


PANEL = Tab(
    name="lesson",
    scene=LessonScene,
    settle=take_upload,
    render=render,
    actions={
        "start": start,
        "load": load,
        "turn": turn,
        "forward": forward,
        "backward": backward,
        "finish": finish,
        "again": again,
        "close": close,
        "explore": explore,
    },
)
