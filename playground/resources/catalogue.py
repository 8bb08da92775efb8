"""The models and tokenizers that are offered by name."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files
from pathlib import PurePath

from playground.resources import hub, tuned

BUILT_IN = hub.BUILT_IN


@dataclass(frozen=True)
class Entry:
    name: str
    algorithm: str
    licence: str
    title: str = ""
    languages: tuple[str, ...] = ()
    megabytes: int = 0
    start: bool = False
    base: str = ""
    """Of an instruct model: the model that it was tuned from."""
    system: str = ""
    """The system message that it was tuned with, if its template does not add one by itself."""


def _entries(kind: str) -> dict[str, Entry]:
    text = files("playground.resources").joinpath("data/catalogue.toml").read_text("utf-8")
    rows = tomllib.loads(text)[kind]
    return {row["name"]: Entry(**row | {"languages": tuple(row.get("languages", ()))}) for row in rows}


MODELS = _entries("model")
TOKENIZERS = _entries("tokenizer")
LINEUP = (
    "o200k_base",
    "llm-jp/llm-jp-3-150m",
    "Qwen/Qwen3-0.6B-Base",
    "openai-community/gpt2",
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/xlm-roberta-base",
    "HuggingFaceTB/SmolLM2-135M",
    "built-in/unigram-bytes",
    "built-in/char-bpe",
    "built-in/characters",
    "built-in/bytes",
)
LINEUP_SIZE = 4
"""The Tokenizers tab opens on the first so many of `LINEUP` that can be had."""


def entry(name: str) -> Entry | None:
    return MODELS.get(name) or TOKENIZERS.get(name)


def base_of(name: str) -> str:
    """The model that `name` was tuned from, if it is an instruct model of ours or an adapter."""
    return MODELS[name].base if name in MODELS else tuned.stored_base(name)


def title(name: str) -> str:
    """A short name for a picker."""
    known = entry(name)
    return known.title if known and known.title else PurePath(name).name or name
