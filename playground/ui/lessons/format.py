"""The lesson file, and the faults that get one refused. `faults.py` finds those that are reported."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import Field

from playground.problems import Problem
from playground.ui.framework.scene import Scene
from playground.ui.framework.tab import Tab
from playground.ui.framework.texts import LANGUAGES
from playground.ui.host import limits
from playground.ui.lessons.syntax import as_toml, read_table
from playground.ui.tabs import TABS

FORMAT = 1
TAB_NAMED: dict[str, Tab[Any]] = {tab.name: tab for tab in TABS}
Wording = str | Annotated[dict[str, str], Field(min_length=1)]
"""One text, or one for each language."""
Need = Literal["chat", "base", "transformer", "language", "teachable"]
Presses = Annotated[int, Field(ge=0, le=100)]


class Step(Scene):
    tab: str = "generate"
    scene: dict[str, Any] = Field(default_factory=dict)
    """The fields that differ from the tab's opening scene."""
    question: Wording
    look: Wording = ""
    """What to look for. In it and in `question`, `{name}` is one of the tab's facts."""
    needs: tuple[Need, ...] = ()
    """What the model must be for the step's words to hold. `language` matches its language to the scene's."""
    presses: Presses = 0
    """How often a clicker presses the tab's main button before it shows `look`."""
    play: bool = False
    """A clicker then presses Play."""
    stop_at: int = Field(default=0, ge=0, le=limits.RUN_TOKENS)
    """Play pauses once so many tokens are written."""
    self_paced: bool = False
    """`look` opens by itself: at `stop_at` or, without one, after a reveal or the move of a slider."""
    on_phone: tuple[Literal["read", "predict", "draw", "temperature", "buttons"], ...] = ()
    """With any, a phone shows only these parts of the Generate tab, under the sentence."""
    recap: Wording = ""
    """The step's line on the closing card, in place of `look`."""
    otherwise: dict[str, Any] = Field(default_factory=dict)
    """A step that takes this one's place if no model meets `needs`."""

    @property
    def versions(self) -> tuple["Step", ...]:
        return (self, Step.checked(self.otherwise)) if self.otherwise else (self,)

    @property
    def is_chat(self) -> bool:
        return self.scene.get("mode") == "chat"

    @property
    def wants_twin(self) -> bool:
        """It shows another model and names none, so it gets the model's own base or instruct model."""
        return self.scene.get("what_if") == "model" and not self.scene.get("other_model")

    def fields(self, language: str) -> dict[str, Any]:
        return {name: worded(value, language) for name, value in self.scene.items()}

    def words_on_show(self, is_look_open: bool) -> "Step":
        """Without its scene, and without the answer while that is closed."""
        others = [other.words_on_show(is_look_open).as_table() for other in self.versions[1:]]
        look = self.look if is_look_open else ""
        mode = {"mode": "chat"} if self.is_chat else {}  # Its words change if no model can chat.
        return self.but(scene=mode, look=look, recap="", otherwise=others[0] if others else {})

    def as_table(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def on_show_in(self, scene: Scene) -> dict[str, Any]:
        """What `scene` shows, and what it holds just as this step set it: the step's words may quote that."""
        given = [item for language in LANGUAGES for item in self.fields(language).items()]
        return {
            name: value for name, value in vars(scene).items() if (name, value) in given
        } | scene.on_show()


class Lesson(Scene):
    format: int = FORMAT
    title: Wording
    step: tuple[Step, ...] = Field(min_length=1, max_length=limits.LESSON_STEPS)

    @classmethod
    def parse(cls, source: str) -> Self:
        table = read_table(source)
        version, steps = table.get("format", FORMAT), table.get("step")
        if isinstance(version, str):
            raise Problem("lesson_format_quoted", f"write format = {FORMAT}, without quotes", format=FORMAT)
        if version != FORMAT:
            raise Problem("lesson_format", "the lesson has an unknown format", format=version)
        if (key := next((key for key in table if key not in cls.model_fields), None)) is not None:
            raise Problem("lesson_key", f"unknown key {key!r}: each step begins with [[step]]", key=key)
        if not steps or not isinstance(steps, list):
            raise Problem("lesson_no_step", "there is no step: each begins with [[step]]")
        if len(steps) > limits.LESSON_STEPS:
            raise Problem("lesson_many_steps", "the lesson has too many steps", limit=limits.LESSON_STEPS)
        for number, step in enumerate(steps, 1):
            check_step(number, step)
        return cls.checked(table)


def source_of(title: Wording, steps: Iterable[Step]) -> str:
    tables = [{"format": FORMAT, "title": title}, *(step.as_table() for step in steps)]
    return "\n[[step]]\n".join(map(as_toml, tables))


def worded(value: Any, language: str) -> Any:
    """Of a table of languages, the visitor's or else the first."""
    return value.get(language, next(iter(value.values()), None)) if isinstance(value, Mapping) else value


def in_step(number: int, field: str, cause: Problem, allowed: tuple[str, ...] = ()) -> Problem:
    """`cause`, with where in the file it is and what may stand there."""
    message = f"step {number}, {field}: {cause}"
    if not allowed:
        return Problem("lesson_step", message, step=number, field=field, cause=cause)
    message += f" (allowed: {', '.join(allowed)})"
    return Problem("lesson_step_choice", message, step=number, field=field, cause=cause, allowed=allowed)


def check_step(number: int, table: Any) -> Step:
    try:
        step = Step.checked(table)
    except Problem as cause:
        key = str(cause.values.get("name"))
        if cause.code == "unknown_field" or key in Step.model_fields:
            raise in_step(number, key, cause, _allowed(Step, key)) from None
        raise in_step(number, _refused_key(table), cause) from None
    if step.tab not in TAB_NAMED:
        unknown = Problem("bad_value", f"there is no tab {step.tab!r}", name="tab", value=step.tab)
        raise in_step(number, "tab", unknown, tuple(TAB_NAMED))
    kind = TAB_NAMED[step.tab].scene
    for fields in map(step.fields, LANGUAGES):
        try:
            kind.checked(fields)
        except Problem as cause:
            accepted = kind.acceptable(fields)
            refused = [name for name in fields if name not in accepted]
            name = next((name for name in refused if name == cause.values.get("name")), refused[0])
            raise in_step(number, f"scene.{name}", cause, _allowed(kind, name)) from None
    if step.otherwise and check_step(number, step.otherwise).otherwise:
        nested = Problem("unknown_field", "otherwise cannot have one of its own", name="otherwise")
        raise in_step(number, "otherwise.otherwise", nested)
    return step


def _refused_key(table: Any) -> str:
    """Pydantic names a union's member, and not the key that holds it."""
    for key in ("question", "look", "recap") if isinstance(table, Mapping) else ():
        try:
            Step.checked({"question": table.get(key, "")})
        except Problem:
            return key
    return "step"


def _allowed(kind: type[Scene], name: str) -> tuple[str, ...]:
    """The choices of a field or, if there is no such field, the fields. A range is in the problem itself."""
    if name not in kind.model_fields:
        return tuple(name for name, field in kind.model_fields.items() if not field.exclude)
    annotation = kind.model_fields[name].annotation
    if get_origin(annotation) is tuple:
        annotation = get_args(annotation)[0]
    if annotation is bool:
        return ("true", "false")
    return tuple(map(str, get_args(annotation))) if get_origin(annotation) is Literal else ()
