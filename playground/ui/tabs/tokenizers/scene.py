"""The Tokenizers tab's scene."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator

from playground.corpus import passages
from playground.ui import limits
from playground.ui.scene import Name, Prompt, Text
from playground.ui.widgets.source import FileScene

ALL_STEPS = 1000


class TokenizersScene(FileScene):
    view: Literal["compare", "why", "cost", "vocabulary"] = "compare"
    tokenizers: tuple[Name, ...] = Field((), max_length=limits.TOKENIZERS)
    tokenizer_name: Name = ""
    """Typed, but not yet added."""
    tokenizer_file: Name = ""
    """Uploaded, but not yet added."""
    text: Text = ""
    page: int = Field(1, ge=1, le=limits.TEXT_CHARACTERS)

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

    def edited(self, edits: Mapping[str, Any]) -> Self:
        changed = {name for name, value in edits.items() if value != getattr(self, name, None)}
        follows: dict[str, Any] = {}
        if "text" in changed:
            follows["file"] = ""
        if changed & {"file", "strip_aozora"}:
            follows["page"] = 1
        if changed & {"word", "tokenizer"} and self.steps:
            follows["steps"] = ALL_STEPS
        return super().edited({**follows, **edits})
