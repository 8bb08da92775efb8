"""The fields of a change."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import Field

from playground.generation.formats import LONGEST_FORMAT, Format
from playground.models.taught import MOST_STEPS
from playground.ui.framework.scene import Name, Prompt, SamplerScene, text_of

FIELDS = {
    "": (),
    "read": ("read_first",),
    "learn": ("learn_text", "learn_steps"),
    "format": ("format_kind", "format_text"),
    "model": ("other_model",),
}
"""Of each kind of change."""


class WhatIfScene(SamplerScene):
    what_if: Literal["", "read", "learn", "format", "model"] = ""
    """The change that is shown beside the model as it was."""
    read_first: Prompt = ""
    """Goes before the sentence or the last message, on a line of its own."""
    learn_text: Annotated[str, text_of(2_000)] = ""
    """The sentence that the last layer learns."""
    learn_steps: int = Field(20, ge=0, le=MOST_STEPS)
    format_kind: Literal["choice", "regex", "json"] = "choice"
    format_text: Annotated[str, text_of(LONGEST_FORMAT)] = ""
    """Choices, on lines or between commas; a regular expression; or a JSON schema."""
    other_model: Name = ""
    """The model that writes instead."""

    def shown_fields(self) -> set[str]:
        return super().shown_fields() | ({"what_if", *FIELDS[self.what_if]} if self.what_if else set())

    def voids_run(self, changed: Mapping[str, Any]) -> bool:
        """Generated ids may break a new format, and mean nothing to another model."""
        now = changed.get("what_if", self.what_if)
        if self.what_if == "model" and now != "model":
            return True
        return now in ("format", "model") and not changed.keys().isdisjoint({"what_if", *FIELDS[now]})


@lru_cache(64)
def format_of(kind: str, text: str, *, after_a_word: bool) -> Format:
    """A choice that follows a word of the sentence may start with a space."""
    if kind == "choice":
        parts = text.splitlines() if "\n" in text.strip() else re.split("[,、，]", text)
        choices = list(filter(None, map(str.strip, parts)))
        return Format.choice(choices + [f" {choice}" for choice in choices] if after_a_word else choices)
    return Format.regex(text.strip("\r\n")) if kind == "regex" else Format.json(text)
