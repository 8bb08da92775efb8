"""A scene is all that a tab shows, as one small value. The browser holds it and the server checks it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from enum import StrEnum
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    ValidationError,
    model_validator,
)
from pydantic_core import CoreSchema, ErrorDetails

from playground.problems import Problem, check_text
from playground.sampling.draw import MAX_SEED, new_seed
from playground.sampling.sampler import Sampler
from playground.sampling.stages import STAGES, Order
from playground.ui.host import limits


class Work(StrEnum):
    """Marks a field that the visitor fills by clicking, as `Annotated[..., Work.CHAT]`.

    A click that drops its contents can then be undone, and the page names it by the text `undo.<kind>`.
    A field with a text box of its own needs no mark. `scripts/state/work.js` has the rule.
    """

    TEXT = "text"
    RUN = "run"
    CHAT = "chat"
    FILE = "file"
    TOKENIZER = "tokenizer"
    SCORE = "score"
    STEP = "step"
    LESSON = "lesson"
    GAME = "game"


def _whole_characters(text: str) -> str:
    check_text(text)
    return text


def text_of(limit: int) -> Any:
    """For `Annotated[str, text_of(100)]`. Pydantic's own length check would not name a lone surrogate."""

    def check(text: str) -> str:
        if len(text) > limit:
            raise Problem(
                "too_long", f"the text has more than {limit:,} characters", size=len(text), limit=limit
            )
        return _whole_characters(text)

    return AfterValidator(check)


Name = Annotated[str, text_of(limits.NAME_CHARACTERS)]
"""Of a model, a tokenizer or a stored item. An empty model name is the host's default model."""
Prompt = Annotated[str, text_of(limits.PROMPT_CHARACTERS)]
Text = Annotated[str, text_of(limits.TEXT_CHARACTERS)]
Seed = Annotated[int, Field(ge=0, le=MAX_SEED)]
Chosen = Annotated[tuple[Annotated[int, Field(ge=0)], ...], Field(max_length=limits.RUN_TOKENS), Work.RUN]


def _stop_at_the_first_fault(schema: Any, handler: GetCoreSchemaHandler) -> None:
    """In every list and table of `schema`. Pydantic would build an error for each faulty item."""
    if isinstance(schema, dict):
        if schema.get("type") == "definition-ref":
            schema = handler.resolve_ref_schema(schema)
        if schema.get("type") in ("list", "tuple", "dict"):
            schema["fail_fast"] = True
        schema = list(schema.values())
    for inner in schema if isinstance(schema, list) else ():
        _stop_at_the_first_fault(inner, handler)


class Scene(BaseModel):
    """Fields are flat and have defaults, so a link or a lesson may name only some."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    folds: ClassVar[Mapping[str, set[str]]] = {}
    """Each field that opens a fold, with the fields whose controls are inside it."""

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler, /) -> CoreSchema:
        schema = handler(source)
        _stop_at_the_first_fault(schema, handler)
        return schema

    @model_validator(mode="before")
    @classmethod
    def _knows_every_field(cls, fields: Any) -> Any:
        """Pydantic would build an error for each unknown one."""
        known = cls.model_fields
        for name in fields if isinstance(fields, Mapping) else ():
            if name not in known:
                raise Problem("unknown_field", f"{name}: there is no such field", name=name)
        return fields

    @model_validator(mode="before")
    @classmethod
    def _unfold_what_is_set(cls, fields: Any) -> Any:
        """A link or a lesson that says nothing of a fold opens with all that it sets in view."""
        if not isinstance(fields, Mapping):
            return fields
        unsaid = {fold: inside & fields.keys() for fold, inside in cls.folds.items() if fold not in fields}
        opened = (fold for fold, named in unsaid.items() if any(cls.is_set(name, fields) for name in named))
        return {**dict.fromkeys(opened, True), **fields}

    @classmethod
    def is_set(cls, name: str, fields: Mapping[str, Any]) -> bool:
        """Whether this one of `fields` opens its fold. A link names many that it leaves at their defaults."""
        return bool(fields[name] != cls.model_fields[name].default)

    @classmethod
    def checked(cls, fields: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise problem_of(error.errors()[0]) from None

    @classmethod
    def acceptable(cls, fields: Mapping[str, Any]) -> dict[str, Any]:
        """As many of `fields` as make a scene together."""
        with suppress(Problem):
            cls.checked(fields)
            return dict(fields)
        kept: dict[str, Any] = {}
        for name in (name for name in fields if name in cls.model_fields):
            with suppress(Problem):
                cls.checked(kept | {name: fields[name]})
                kept[name] = fields[name]
        return kept

    @classmethod
    def work_fields(cls) -> dict[str, Work]:
        fields = cls.model_fields.items()
        return {name: mark for name, field in fields for mark in field.metadata if isinstance(mark, Work)}

    def but(self, **changes: Any) -> Self:
        return self.checked({**vars(self), **changes})

    def edited(self, edits: Mapping[str, Any]) -> Self:
        """After the visitor has set some fields."""
        changed = {name: value for name, value in edits.items() if value != getattr(self, name, None)}
        return self.checked({**vars(self), **self.follows(changed), **edits})

    def follows(self, changed: Mapping[str, Any]) -> dict[str, Any]:
        """The other fields that change when these do."""
        return {}

    def shown_fields(self) -> set[str]:
        """Those that are on the screen now, or that its figures depend on. Any other is private."""
        return set()

    def on_show(self) -> dict[str, Any]:
        """All that may go to other people: in a link, in a built lesson, or to a class's phones."""
        shown = self.shown_fields()
        return {name: value for name, value in vars(self).items() if name in shown}

    @property
    def has_work(self) -> bool:
        """The visitor has made something of the text, so one from another tab must not replace it."""
        return False


class ModelScene(Scene):
    model: Name = ""
    """A name from the picker. Left out, it is the one that the visitor is using."""
    next_model: Name = Field("", exclude=True)
    """Chosen, and still loading. `model` goes on working until then, and stays if this fails."""

    def shown_fields(self) -> set[str]:
        return super().shown_fields() | ({"model"} if self.uses_model else set())

    @property
    def uses_model(self) -> bool:
        return True

    @property
    def has_run(self) -> bool:
        """It holds ids that the model wrote, which a model from another tab would make meaningless."""
        return False


MAIN_SETTINGS = ("temperature", "top_k", "top_p")
"""Their sliders are always in sight."""
RARER_STAGES = [stage for stage in STAGES.values() if stage.name not in MAIN_SETTINGS]
RARER_SETTINGS = (*(stage.name for stage in RARER_STAGES), "order")
_sampler = lru_cache(1024, typed=True)(Sampler)
"""A request asks for the same one several times, and each new one checks all of its settings."""


class SamplerScene(ModelScene):
    """The part of a scene that the shared sampler controls edit."""

    temperature: float = 1.0
    """0 is greedy."""
    top_k: int = 5
    """0 is off."""
    top_p: float = 0.9
    """1 is off."""
    min_p: float = 0.0
    """0 is off."""
    repetition_penalty: float = 1.0
    """1 is off."""
    presence_penalty: float = 0.0
    """0 is off."""
    frequency_penalty: float = 0.0
    """0 is off."""
    order: Order = "transformers"
    """Of the sampler's stages. llama.cpp applies temperature last."""
    cooling: bool = False
    """The temperature moves in a straight line to `final_temperature` over `cooling_steps` tokens."""
    final_temperature: float = 0.3
    cooling_steps: int = 32
    seed: Seed = Field(default_factory=new_seed)
    """The same seed draws the same tokens."""
    bars: int = Field(10, ge=1, le=limits.BARS)
    """How many tokens get a bar of their own. A projector shows seven tenths as many."""

    def shown_fields(self) -> set[str]:
        return super().shown_fields() | {*asdict(self.sampler), "cooling", "seed", "bars"}

    @property
    def sampler(self) -> Sampler:
        return _sampler(
            **{name: getattr(self, name) for name in STAGES},
            order=self.order,
            final_temperature=self.final_temperature if self.cooling else None,
            cooling_steps=self.cooling_steps,
        )

    @model_validator(mode="after")
    def _sampler_accepts_it(self) -> Self:
        _ = self.sampler
        return self


def problem_of(error: ErrorDetails) -> Problem:
    """Pydantic's complaint as a problem that the page can word."""
    context, kind, value = error.get("ctx", {}), error["type"], error["input"]
    if isinstance(cause := context.get("error"), Problem):
        return cause
    name = next((part for part in reversed(error["loc"]) if isinstance(part, str)), "")
    message = f"{name}: {error['msg']}"
    if kind in ("greater_than_equal", "greater_than"):
        return Problem("too_small", message, name=name, value=value, limit=next(iter(context.values())))
    if kind in ("less_than_equal", "less_than"):
        return Problem("too_large", message, name=name, value=value, limit=next(iter(context.values())))
    if kind == "too_long":
        return Problem("too_many", message, name=name, limit=context["max_length"])
    if kind == "int_from_float":
        return Problem("not_whole", message, name=name, value=value)
    if kind.startswith(("int_", "float_", "finite_")):
        if value in (None, ""):
            return Problem("empty_number", message, name=name)
        return Problem("not_a_number", message, name=name, value=value)
    if kind == "missing":
        return Problem("missing_field", message, name=name)
    return Problem("bad_value", message, name=name, value=value)
