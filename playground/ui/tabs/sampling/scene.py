"""The Sampling tab's scene."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import Field

from playground.sampling.sampler import Sampler
from playground.ui.framework.charts import Display
from playground.ui.framework.scene import Prompt, SamplerScene, Work, text_of
from playground.ui.host import limits
from playground.ui.tabs.sampling.examples import FIVE, FLAT, PEAKED, THREE, is_example

Side = Literal["a", "b"]
SIDES: tuple[Side, ...] = ("a", "b")
Kind = Literal["text", "probabilities", "logits"]
Numbers = Annotated[str, text_of(limits.TYPED_CHARACTERS)]
Temperature = Annotated[float, Field(ge=0, le=10**6)]
TopK = Annotated[int, Field(ge=0, le=10**9)]
TopP = Annotated[float, Field(ge=0, le=1)]
Rank = Annotated[int, Field(ge=1, le=limits.BARS)]
_OF_SECTION: dict[str, set[str]] = {
    "compare": set(),
    "working": {"side", "formulas"},
    "temperature": {"side", "left_temperature", "right_temperature", "curves", "rank_i", "rank_j"},
    "draws": {"side", "seed", "draws"},
    "continuations": {
        *("side", "seed", "length", "samples", "as_tokens", "more_methods", "beams", "third"),
        *("temperature_2", "top_k_2", "top_p_2", "temperature_3", "top_k_3", "top_p_3"),
    },
}


class Entry(NamedTuple):
    """What one side's box holds."""

    kind: Kind
    text: str


class SamplingScene(SamplerScene):
    section: Literal["compare", "working", "temperature", "draws", "continuations"] = "compare"
    side: Side = "a"
    """The one that the sections after the first look at."""

    a_kind: Kind = "text"
    """Which of the next three is A. Each keeps its own text, so that switching loses nothing."""
    a_text: Prompt = ""
    """A text for the model to continue."""
    a_probabilities: Numbers = FIVE
    a_logits: Numbers = PEAKED
    b_kind: Kind = "text"
    """The same for B."""
    b_text: Prompt = ""
    b_probabilities: Numbers = THREE
    b_logits: Numbers = FLAT

    formulas: bool = False
    """Unfold the formulas under the working."""

    left_temperature: Temperature = 0.5
    """Shown to the left of `temperature`."""
    right_temperature: Temperature = 2.0
    """Shown to its right."""
    curves: bool = False
    """Unfold the curves over temperature, and the ratio. Setting either rank does so too."""
    rank_i: Rank = 1
    """The ratio's first token, by rank."""
    rank_j: Rank = 2
    """Its second token."""

    draws: int = Field(100, ge=1, le=limits.DRAWS)
    """How many draws are tallied."""

    length: int = Field(32, ge=1, le=limits.CONTINUATION_TOKENS)
    """Tokens in a continuation."""
    samples: int = Field(4, ge=1, le=limits.SAMPLES)
    """For each setting."""
    as_tokens: bool = False
    """Show continuations as token strips."""
    more_methods: bool = False
    """Unfold beam search and settings 2 and 3. Setting any of their fields does so too."""
    beams: int = Field(4, ge=1, le=limits.BEAMS)
    """The width of beam search."""
    temperature_2: Temperature = 1.2
    """With the next two, setting 2. Setting 1 is the sliders."""
    top_k_2: TopK = 200
    top_p_2: TopP = 0.97
    third: bool = False
    """Also write with setting 3, which is the next three."""
    temperature_3: Temperature = 2.0
    top_k_3: TopK = 0
    top_p_3: TopP = 1.0
    written: Annotated[bool, Work.RUN] = Field(False, exclude=True)
    """Continuations were asked for, so no text or model from another tab may take their place."""

    folds: ClassVar = {
        "curves": {"rank_i", "rank_j"},
        "more_methods": {"beams", "third", "temperature_2", "top_k_2", "top_p_2"},
    }

    @classmethod
    def is_set(cls, name: str, fields: Mapping[str, Any]) -> bool:
        """A lesson that says `beams = 4` means to show beam search, though that is the default."""
        return True

    def follows(self, changed: Mapping[str, Any]) -> dict[str, Any]:
        follows = super().follows(changed)
        texts = changed.get("a_text", self.a_text), changed.get("b_text", self.b_text)
        # After an example's sure text there is often one token to draw, and so nothing to see.
        is_leaving_compare = self.section == "compare" and "section" in changed
        kinds = {changed.get("a_kind", self.a_kind), changed.get("b_kind", self.b_kind)}
        if is_leaving_compare and is_example(*texts) and kinds == {"text"} and not self.written:
            follows["side"] = "b"
        if changed.keys() & {"model", f"{self.side}_text"}:
            follows["written"] = False
        return follows

    def shown_fields(self) -> set[str]:
        shown = super().shown_fields() | {"section"} | _OF_SECTION[self.section]
        for side in self.shown_sides:
            shown |= {f"{side}_kind", f"{side}_{self.entry(side).kind}"}
        return shown if "seed" in _OF_SECTION[self.section] else shown - {"seed"}

    @property
    def shown_sides(self) -> tuple[Side, ...]:
        return SIDES if self.section == "compare" else (self.side,)

    @property
    def uses_model(self) -> bool:
        return any(self.entry(side).kind == "text" for side in self.shown_sides)

    @property
    def has_work(self) -> bool:
        return self.written or self.section == "continuations"

    @property
    def has_run(self) -> bool:
        return self.written

    def bars_beside_others(self, display: Display) -> int:
        """Half as many on a phone, where the charts are one below another."""
        return math.ceil(self.bars / 2) if display.narrow else self.bars

    def entry(self, side: Side) -> Entry:
        kind = getattr(self, f"{side}_kind")
        return Entry(kind, getattr(self, f"{side}_{kind}"))

    @property
    def settings(self) -> list[Sampler]:
        """For whole continuations: the sliders', and one or two more that share the rarer controls."""
        second = replace(self.sampler, temperature=self.temperature_2, top_k=self.top_k_2, top_p=self.top_p_2)
        third = replace(self.sampler, temperature=self.temperature_3, top_k=self.top_k_3, top_p=self.top_p_3)
        return [self.sampler, second, third] if self.third else [self.sampler, second]
