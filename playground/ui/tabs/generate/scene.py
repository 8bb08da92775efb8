"""The Generate tab's scene, and the run that it stands for."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import cycle
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from playground.generation.run import Run, prefetch_logits
from playground.models.chat_template import Message
from playground.models.predictor import Predictor
from playground.problems import Problem
from playground.runtime import work
from playground.ui.framework.cache import cached
from playground.ui.framework.library import Library
from playground.ui.framework.scene import (
    MAIN_SETTINGS,
    RARER_SETTINGS,
    Chosen,
    Name,
    Prompt,
    Work,
    text_of,
)
from playground.ui.host import limits
from playground.ui.tabs.generate.presets import PRESETS, RECOMMENDED, UNLESS_RECOMMENDED
from playground.ui.tabs.generate.what_if.scene import WhatIfScene

SIMPLE_BARS = 7
_BRANCHES = 12
_AT_ONCE = 32
_ONLY_IN_DETAILS = {
    *(*RARER_SETTINGS, "bars", "cooling", "seed_fixed", "preset", "start_token"),
    *("view", "word", "lookup_open", "tree_open", "trace_open", "layers_open", "attention_open"),
}
Branches = Annotated[tuple[Chosen, ...], Field(max_length=_BRANCHES), Work.RUN]


class GenerateScene(WhatIfScene):
    details: bool = False
    """Left out, it is the visitor's choice, or true if only Details shows something that is set."""
    mode: Literal["continue", "chat"] = "continue"
    prompt: Prompt = ""
    """The text to continue."""
    system: Prompt = ""
    """A chat's system message. Empty leaves it to the model's template."""
    turns: Annotated[tuple[Prompt, ...], Work.CHAT] = Field((), max_length=limits.CHAT_MESSAGES)
    """A chat's earlier messages, the visitor's and the model's by turns."""
    message: Annotated[Prompt, Work.TEXT] = ""
    """The chat message that the model is answering."""
    draft: Annotated[Prompt, Work.TEXT] = Field("", exclude=True)
    """The next message, typed under a reply and not yet sent."""
    wants_twin: bool = Field(False, exclude=True)
    """Chat has just been chosen, and no model with it."""
    thinking: bool = False
    """The model thinks before it replies, if its template has that switch."""
    chosen: Chosen = ()
    """The generated ids."""
    branches: Branches = ()
    """Other paths tried from this prompt, oldest first."""
    parked_model: Name = ""
    """The model of the mode that is not on show. Its run waits in `parked_chosen` and `parked_branches`."""
    parked_chosen: Chosen = ()
    parked_branches: Branches = ()
    start_token: bool = False
    """Put the start token first, as Perplexity does, though the tokenizer adds none."""
    seed_fixed: bool = False
    """The seed survives Reset and Draw again."""
    preset: Name = ""
    """Which preset the picker shows. The three sliders are set by their own fields.

    With "recommended", they follow the model's own settings.
    """
    view: Literal["token", "character"] = "token"
    guess_first: bool = False
    """The prediction is covered after every step."""
    guess: Annotated[str, text_of(limits.GUESS_CHARACTERS)] = ""
    """The visitor's, for the next word. The page says what the model gave it."""
    why_open: bool = False
    """Show which words led to a token."""
    why_of: Annotated[str, Field(pattern=r"^((next|written) \d{1,9})?$")] = ""
    """`next <id>` is a candidate, and `written <n>` a generated token, from 0. Empty is the likeliest."""
    word: Annotated[str, text_of(100)] = ""
    """To look up."""
    lookup_open: bool = False
    """Left out, it is open if `word` is set."""
    tree_open: bool = False
    trace_open: bool = False
    layers_open: bool = False
    attention_open: bool = False
    layer: int = Field(0, ge=0, le=1000)
    """Whose attention is shown, from 1. 0 is the mean of all."""
    head: int = Field(0, ge=0, le=1000)
    """Likewise."""

    folds: ClassVar = {"details": _ONLY_IN_DETAILS, "lookup_open": {"word"}}

    @classmethod
    def is_set(cls, name: str, fields: Mapping[str, Any]) -> bool:
        fits_simple = name == "bars" and fields[name] in range(SIMPLE_BARS + 1)
        return super().is_set(name, fields) and not fits_simple

    @model_validator(mode="after")
    def _is_a_conversation(self) -> Self:
        if len(self.turns) % 2:
            raise Problem("bad_value", "turns must end with a reply", name="turns", value=self.turns[-1])
        check_prompt_size(sum(len(message.content) for message in self.messages))
        return self

    @property
    def messages(self) -> list[Message]:
        system = [Message("system", self.system)] if self.system else []
        return [*system, *map(Message, cycle(("user", "assistant")), (*self.turns, self.message))]

    @property
    def has_run(self) -> bool:
        return bool(self.chosen or self.branches) or self.mode == "chat"

    @property
    def has_work(self) -> bool:
        return self.has_run

    @property
    def is_quick(self) -> bool:
        """Nothing on show needs more of the model than the next token's logits."""
        folds = self.tree_open or self.trace_open or self.layers_open or self.attention_open
        in_details = folds or self.view == "character" or self.what_if == "model"
        return not (self.why_open or self.word or (self.details and in_details))

    def shown_fields(self) -> set[str]:
        shown = super().shown_fields() | {"details", "mode", "chosen", "guess_first", "guess", "why_open"}
        chat = {"system", "turns", "message", "thinking"}
        shown |= chat if self.mode == "chat" else {"prompt", "start_token"}
        if self.why_open:
            shown |= {"why_of"}
        if self.details:
            shown |= {*_ONLY_IN_DETAILS}
            shown -= set() if self.lookup_open else {"word"}
            shown |= {"branches"} if self.tree_open else set()
            shown |= {"layer", "head"} if self.attention_open else set()
        return shown

    def edited(self, edits: Mapping[str, Any]) -> Self:
        """The sentence holds the generated text too, so deleting just that is also an edit of the prompt."""
        if "model" in edits and edits.get("mode", self.mode) != self.mode:  # It is the new mode's model.
            return self.edited({"mode": edits["mode"]}).edited(edits)
        is_rewritten = "prompt" in edits and self.mode == edits.get("mode", self.mode) == "continue"
        if edits.keys() & {"mode", "model"}:
            edits = {**edits, "wants_twin": edits.get("mode") == "chat" and "model" not in edits}
        return super().edited({"chosen": (), **edits} if is_rewritten else edits)

    def follows(self, changed: Mapping[str, Any]) -> dict[str, Any]:
        follows: dict[str, Any] = {"why_of": ""} if changed.keys() & {"mode", "model", "chosen"} else {}
        if "mode" in changed:
            follows |= {"model": self.parked_model or self.model, "parked_model": self.model}
            follows |= {"chosen": self.parked_chosen, "parked_chosen": self.chosen}
            follows |= {"branches": self.parked_branches, "parked_branches": self.branches}
        # Ids mean nothing after another text, or to another model.
        is_chat = changed.get("mode", self.mode) == "chat"
        texts = {"system", "turns", "message", "thinking"} if is_chat else {"prompt"}
        if changed.keys() & {"model", *texts} or self.voids_run(changed):
            follows |= {"chosen": (), "branches": (), "why_of": ""}
        if "parked_model" in changed or self.voids_run(changed):
            follows |= {"parked_chosen": (), "parked_branches": ()}
        if "why_of" in follows or "guess_first" in changed:  # The guess was for another place.
            follows["guess"] = ""
        if "seed" in changed:
            follows["seed_fixed"] = True
        if changed.keys() & set(UNLESS_RECOMMENDED if self.preset == RECOMMENDED else MAIN_SETTINGS):
            follows["preset"] = ""
        if preset := PRESETS.get(str(changed.get("preset"))):
            follows |= preset.values
        return follows

    def at(self, chosen: tuple[int, ...]) -> Self:
        """Move to `chosen`, keeping the path that is left as a branch."""
        paths = dict.fromkeys([*self.branches, self.chosen, chosen])
        ends = [p for p in paths if not any(len(other) > len(p) and other[: len(p)] == p for other in paths)]
        return self.but(
            chosen=chosen,
            branches=[path for path in ends if path != chosen][-_BRANCHES:],
            why_of="",
            guess="",
        )


def check_prompt_size(size: int) -> None:
    """Of all the messages of a chat together."""
    if size > (limit := limits.PROMPT_CHARACTERS):
        raise Problem("too_long", f"the chat has more than {limit:,} characters", size=size, limit=limit)


def run_of(library: Library, scene: GenerateScene) -> Run:
    """Without any change. `what_if.runs.runs_of` gives the run that writes."""
    if scene.mode == "chat":
        predictor = library.model(scene.model).predictor
        start = Run(predictor, seed=scene.seed, **_chat_prompt(predictor, scene.messages, scene.thinking))
    else:
        start = replace(library.start(scene.model, scene.prompt, scene.seed), start_token=scene.start_token)
    return start.choose(*scene.chosen)


@cached(lambda fields: 8 * fields["prompt"].nbytes)
def _chat_prompt(predictor: Predictor, messages: list[Message], thinking: bool) -> dict[str, Any]:
    """Not the run itself, which would keep its model loaded."""
    run = Run.start_chat(predictor, messages, thinking=thinking)
    return {"prompt": run.prompt, "chat": run.chat}


def is_finished(run: Run) -> bool:
    """A plain text may go on past its end token, but a reply or a format may not."""
    return run.ended and bool(run.chat or run.format)


def last_predicting(run: Run) -> Run:
    """The run itself or, once nothing can follow it, the run that its last token was chosen in."""
    return cut_to(run, len(run.chosen) - 1) if is_finished(run) else run


def cut_to(run: Run, length: int) -> Run:
    """The run as it was after `length` generated tokens."""
    return replace(run, chosen=run.chosen[:length])


def choices(run: Run, first: int) -> Iterator[tuple[Run, int]]:
    """Each generated token from the `first` on, with the run that it was chosen in.

    A batch at a time and as bulk work: hundreds of logits would fill memory, and push other visitors' out.
    """
    for start in range(first, len(run.chosen), _AT_ONCE):
        ids = run.chosen[start : start + _AT_ONCE]
        runs = [cut_to(run, start + n) for n in range(len(ids))]
        with work.urgency(work.Urgency.BULK):
            prefetch_logits(runs)
        for choice in zip(runs, ids, strict=True):
            work.checkpoint()
            yield choice
