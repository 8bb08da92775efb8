"""The Tokenizers tab's scene."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from playground.resources.corpus import passages
from playground.ui.framework.scene import Name, Prompt
from playground.ui.host import limits
from playground.ui.widgets.text_file import ReadingScene

ALL_STEPS = 1000


class TokenizersScene(ReadingScene):
    view: Literal["compare", "why", "cost", "vocabulary"] = "compare"
    tokenizers: tuple[Name, ...] = Field((), max_length=limits.TOKENIZERS)
    tokenizer_name: Name = ""
    """Typed, but not yet added."""
    tokenizer_file: Name = ""
    """Uploaded, but not yet added."""

    tokenizer: Name = ""
    """The one that is explained or searched. Empty is the first of `tokenizers`."""
    word: Name = ""
    steps: Annotated[int, Field(ge=0, le=ALL_STEPS)] = ALL_STEPS
    """How much of the replay is shown."""
    query: Name = ""
    ids: Prompt = ""

    language: Name = "ja"
    own_pair: bool = False
    reference: Prompt = "If it rains tomorrow, I will stay at home and read a book."
    translation: Prompt = "明日雨が降ったら、家で本を読みます。"

    @field_validator("language")
    @classmethod
    def _has_a_passage(cls, code: str) -> str:
        if code not in passages():
            raise ValueError(code)
        return code

    @property
    def examined(self) -> str:
        return self.tokenizer or next(iter(self.tokenizers), "built-in/char-bpe")

    def follows(self, changed: Mapping[str, Any]) -> dict[str, Any]:
        follows = super().follows(changed)
        if changed.keys() & {"word", "tokenizer"} and self.steps:
            follows["steps"] = ALL_STEPS
        return follows
