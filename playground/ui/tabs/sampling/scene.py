"""The Sampling tab's scene."""

from dataclasses import replace
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from playground.sampling.sampler import Sampler
from playground.ui.framework.scene import Prompt, SamplerScene, text_of
from playground.ui.host import limits

Side = Literal["a", "b"]
SIDES: tuple[Side, ...] = ("a", "b")
Kind = Literal["text", "probabilities", "logits"]
Numbers = Annotated[str, text_of(limits.TYPED_CHARACTERS)]
Temperature = Annotated[float, Field(ge=0, le=10**6)]
TopK = Annotated[int, Field(ge=0, le=10**9)]
TopP = Annotated[float, Field(ge=0, le=1)]
Rank = Annotated[int, Field(ge=1, le=limits.BARS)]


class Entry(NamedTuple):
    """What one side's box holds."""

    kind: Kind
    text: str


class SamplingScene(SamplerScene):
    section: Literal["compare", "working", "temperature", "draws", "continuations"] = "compare"
    side: Side = "a"
    """The one that the sections after the first look at."""

    # Each kind keeps its own text, so that switching between them loses nothing.
    a_kind: Kind = "text"
    a_text: Prompt = ""
    a_probabilities: Numbers = "0.5, 0.3, 0.1, 0.08, 0.02"
    a_logits: Numbers = "3, 0.5, 0, -0.5, -1, -1.5, -2, -2.5, -3, -3.5"
    b_kind: Kind = "text"
    b_text: Prompt = ""
    b_probabilities: Numbers = "0.4, 0.35, 0.25"
    b_logits: Numbers = "0.5, 0.4, 0.3, 0.2, 0.1, 0, -0.1, -0.2, -0.3, -0.4"

    left_temperature: Temperature = 0.5
    right_temperature: Temperature = 2.0
    rank_i: Rank = 1
    rank_j: Rank = 2

    draws: int = Field(100, ge=1, le=limits.DRAWS)

    length: int = Field(32, ge=1, le=limits.CONTINUATION_TOKENS)
    samples: int = Field(4, ge=1, le=limits.SAMPLES)
    beams: int = Field(4, ge=1, le=limits.BEAMS)
    temperature_2: Temperature = 1.2
    top_k_2: TopK = 200
    top_p_2: TopP = 0.97
    third: bool = False
    temperature_3: Temperature = 2.0
    top_k_3: TopK = 0
    top_p_3: TopP = 1.0
    as_tokens: bool = False

    @property
    def shown_sides(self) -> tuple[Side, ...]:
        return SIDES if self.section == "compare" else (self.side,)

    @property
    def uses_model(self) -> bool:
        return any(self.entry(side).kind == "text" for side in self.shown_sides)

    @property
    def has_work(self) -> bool:
        return self.section == "continuations"

    def entry(self, side: Side) -> Entry:
        kind = getattr(self, f"{side}_kind")
        return Entry(kind, getattr(self, f"{side}_{kind}"))

    @property
    def settings(self) -> list[Sampler]:
        """For whole continuations: the sliders', and one or two more that share the rarer controls."""
        second = replace(self.sampler, temperature=self.temperature_2, top_k=self.top_k_2, top_p=self.top_p_2)
        third = replace(self.sampler, temperature=self.temperature_3, top_k=self.top_k_3, top_p=self.top_p_3)
        return [self.sampler, second, third][: 2 + self.third]
