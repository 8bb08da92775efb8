"""The chat template of a transformers folder, and the special tokens that it may name."""

import inspect
from pathlib import Path

from transformers.models.auto.tokenization_auto import TOKENIZER_MAPPING_NAMES, tokenizer_class_from_name

from playground.models.chat_template import ChatTemplate
from playground.tokens.formats.config import FILES, TokenizerConfig


def load_chat_template(name: str, folder: Path) -> ChatTemplate | None:
    """From `chat_template.jinja`, or else `tokenizer_config.json`, which may hold several by name."""
    config = TokenizerConfig.read(
        {file: (folder / file).read_bytes() for file in FILES if (folder / file).is_file()}
    )
    file = folder / "chat_template.jinja"
    source = file.read_text("utf-8") if file.is_file() else config.get("chat_template")
    if isinstance(source, list):
        source = {named["name"]: named["template"] for named in source}
    if isinstance(source, dict):
        source = source.get("default")
    return ChatTemplate.of(name, source, _special_tokens(config)) if source else None


def _special_tokens(config: TokenizerConfig) -> dict[str, str]:
    """By role. One that the settings leave out is the default of transformers' tokenizer class."""
    class_name = config.tokenizer_class or TOKENIZER_MAPPING_NAMES.get(config.model_type)
    if class_name and (tokenizer_class := tokenizer_class_from_name(class_name)):
        parameters = inspect.signature(tokenizer_class).parameters
        config = config.with_defaults(**{key: parameter.default for key, parameter in parameters.items()})
    return {
        key: config.token(key.removesuffix("_token")) or ""
        for key, value in config.settings.items()
        if key.endswith("_token") and isinstance(value, str | dict)
    }
