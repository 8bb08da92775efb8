"""A model's own chat template, rendered by transformers in its sandbox."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from transformers.utils.chat_template_utils import render_jinja_template

from playground.models.predictor import ChatTemplate, Message
from playground.problems import Problem
from playground.tokens.formats.config import FILES, TokenizerConfig


@dataclass(frozen=True)
class JinjaTemplate(ChatTemplate):
    source: str
    variables: Mapping[str, str]
    """The special tokens by role, such as `bos_token`."""

    def render(self, messages: Sequence[Message], *, add_generation_prompt: bool) -> str:
        try:
            result: Any = render_jinja_template(
                [[message._asdict() for message in messages]],
                chat_template=self.source,
                add_generation_prompt=add_generation_prompt,
                **self.variables,  # type: ignore[arg-type]
            )
        except Exception as error:  # A template is a program, and may fail in any way.
            cause = str(error)[:200]
            raise Problem(
                "chat_refused", f"the chat template refuses these messages: {cause}", cause=cause
            ) from None
        texts, _ = result  # transformers annotates this pair as a str.
        return str(texts[0])


def load_chat_template(folder: Path) -> JinjaTemplate | None:
    """From `chat_template.jinja`, or else `tokenizer_config.json`, which may list several by name."""
    config = TokenizerConfig.read(
        {file: (folder / file).read_bytes() for file in FILES if (folder / file).is_file()}
    )
    file = folder / "chat_template.jinja"
    source = file.read_text("utf-8") if file.is_file() else config.get("chat_template")
    if isinstance(source, list):
        source = next((named["template"] for named in source if named["name"] == "default"), None)
    if not source:
        return None
    roles = [
        key
        for key, value in config.settings.items()
        if key.endswith("_token") and isinstance(value, str | dict)
    ]
    return JinjaTemplate(source, {key: config.token(key.removesuffix("_token")) or "" for key in roles})
