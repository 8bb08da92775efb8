"""A model's chat template: plain values, from a file of any format, rendered in transformers' sandbox."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from playground.problems import Problem
from playground.resources import catalogue


class Message(NamedTuple):
    role: str
    content: str


@dataclass(frozen=True)
class ChatTemplate:
    """Writes messages as the text that a chat model was tuned on."""

    source: str
    """In Jinja."""
    tokens: Mapping[str, str]
    """The special tokens by role, such as `bos_token`."""
    system: str = ""
    """The system message of a chat that has none."""
    thinking: bool = False

    @classmethod
    def of(cls, name: str, source: str | None, tokens: Mapping[str, str]) -> Self | None:
        """The template that the model `name` ships, unless the catalogue knows it as a base model."""
        entry = catalogue.MODELS.get(name)
        if not source or (entry and not entry.base):
            return None
        # A copy of a listed model goes by another name, but its template spells out the same preamble.
        tuned = (e.system for e in catalogue.MODELS.values() if e is entry or e.system in source)
        return cls(source, tokens, next(filter(None, tuned), ""))

    @property
    def can_think(self) -> bool:
        """Whether it has the switch that `thinking` sets."""
        return "enable_thinking" in self.source

    def render(self, messages: Sequence[Message], *, add_generation_prompt: bool) -> str:
        """With `add_generation_prompt`, the text ends where the assistant's reply begins."""
        from transformers.utils.chat_template_utils import render_jinja_template  # It takes a second.

        if self.system and all(message.role != "system" for message in messages):
            messages = [Message("system", self.system), *messages]
        try:
            result: Any = render_jinja_template(
                [[message._asdict() for message in messages]],
                chat_template=self.source,
                add_generation_prompt=add_generation_prompt,
                enable_thinking=self.thinking,
                **self.tokens,  # type: ignore[arg-type]
            )
        except Exception as error:  # A template is a program, and may fail in any way.
            cause = str(error)[:200]
            raise Problem(
                "chat_refused", f"the chat template refuses these messages: {cause}", cause=cause
            ) from None
        texts, _ = result  # transformers annotates this pair as a str.
        return str(texts[0])
