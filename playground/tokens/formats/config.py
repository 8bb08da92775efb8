"""The settings that lie beside a vocabulary, in `tokenizer_config.json` and its older companions."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from playground.problems import Problem
from playground.tokens.formats.added import AddedToken

FILES = ("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "config.json")
_GENERIC_CLASSES = ("PreTrainedTokenizer", "TokenizersBackend", "SentencePieceBackend")


@dataclass(frozen=True)
class TokenizerConfig:
    settings: Mapping[str, Any] = field(default_factory=dict)
    model_type: str = ""
    """From the model's `config.json`."""

    @classmethod
    def read(cls, files: Mapping[str, bytes]) -> Self:
        """From those of `FILES` that are in `files`."""
        settings, special, added, model = (_json_object(file, files.get(file, b"{}")) for file in FILES)
        if "added_tokens_decoder" not in settings:  # It replaced the two older files.
            decoder = {str(token_id): {"content": content} for content, token_id in added.items()}
            settings |= special | {"added_tokens_decoder": decoder}
        settings["tokenizer_class"] = settings.get("tokenizer_class") or model.get("tokenizer_class")
        return cls(settings, str(model.get("model_type") or ""))

    def get(self, key: str, default: Any = None) -> Any:
        value = self.settings.get(key)
        return default if value is None else value

    def with_defaults(self, **defaults: object) -> Self:
        return replace(self, settings=defaults | dict(self.settings))

    @property
    def tokenizer_class(self) -> str:
        """The first Llama folders spell it LLaMATokenizer."""
        return str(self.get("tokenizer_class", "")).removesuffix("Fast").replace("LLaMA", "Llama")

    @property
    def is_generic(self) -> bool:
        """The class takes the vocabulary file as it stands, and has no options."""
        return self.tokenizer_class in _GENERIC_CLASSES

    def token(self, role: str) -> str | None:
        """The piece that plays a role, such as "bos" or "unk"."""
        value = self.get(f"{role}_token")
        return None if value is None else AddedToken.read(value).content

    def added_tokens(self, ids: Mapping[str, int]) -> dict[int, AddedToken]:
        """The added and special tokens by id. Those that `ids` lacks are numbered after it, in order."""
        listed = sorted(self.get("added_tokens_decoder", {}).items(), key=lambda item: int(item[0]))
        tokens = {token.content: token for token in (AddedToken.read(value) for _, value in listed)}
        for token in self._special_tokens():
            # Some tokenizers pad with `!`, which must still be written as text.
            if len(token.content) > 1:
                tokens[token.content] = replace(tokens.get(token.content, token), special=True)
        new = [content for content in tokens if content not in ids]
        new_ids = {content: token_id for token_id, content in enumerate(new, max(ids.values()) + 1)}
        return {(new_ids if content in new_ids else ids)[content]: token for content, token in tokens.items()}

    def _special_tokens(self) -> Iterator[AddedToken]:
        """In the order in which transformers numbers them."""
        roles = [f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask")]
        roles += [key for key in self.settings if key.endswith("_token") and key not in roles]
        extra = self.get("extra_special_tokens") or self.get("additional_special_tokens", [])
        for value in (*map(self.get, roles), *(extra.values() if isinstance(extra, dict) else extra)):
            if isinstance(value, str | dict):
                yield AddedToken.read(value, special=True)


def unsupported(name: str, feature: str) -> Problem:
    """Better no ids than ids that the model never saw."""
    message = f"{name} needs {feature}, which cannot be run here"
    return Problem("unsupported_tokenizer", message, name=name, feature=feature)


def _json_object(file: str, data: bytes) -> dict[str, Any]:
    try:
        value = json.loads(data)
    except ValueError as error:
        raise ValueError(f"{file} is no JSON ({error})") from None
    if not isinstance(value, dict):
        raise ValueError(f"{file} is no JSON object")
    return value
