"""Which files make a tokenizer, and getting them from a folder or the hub."""

import os
import re
from pathlib import Path

from playground.problems import Problem
from playground.resources import hub
from playground.resources.files import read_bytes
from playground.tokens.formats import bert, config
from playground.tokens.formats.config import TokenizerConfig
from playground.tokens.tokenizer import failing_as

TOKENIZER_JSON, VOCAB_TXT = "tokenizer.json", "vocab.txt"
_SENTENCEPIECE = ("tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "spm.model")
_VOCABULARIES = (TOKENIZER_JSON, *_SENTENCEPIECE, VOCAB_TXT)
"""In the order of preference."""
_ADDRESS = re.compile(
    r"(?:https?://)?(?:www\.)?(?:huggingface|hf)\.co/(?P<name>[\w.-]+(?:/[\w.-]+)??)"
    r"(?:/(?:tree|blob|resolve|raw)/(?P<revision>[^/?#]+)[^?#]*)?/*(?:[?#].*)?"
)


def repository(name: str) -> str:
    """The name in a pasted hub address. Any other name is returned as it is."""
    if not (address := _ADDRESS.fullmatch(name.strip())):
        return name
    if (revision := address["revision"] or "main") != "main":
        message = f"only the main branch of {address['name']} can be loaded by name, not {revision}"
        raise Problem("not_main_branch", message, name=address["name"], revision=revision)
    return address["name"]


def is_stored(name: str) -> bool:
    return any(hub.stored(name, file) for file in _VOCABULARIES)


def fetch(name: str) -> list[Path]:
    """The tokenizer's files in the folder or repository `name`, which may also be the path of one file."""
    if os.path.isfile(path := os.path.expanduser(name)):  # noqa: PTH111, PTH113 - these never raise
        # A list of pieces says nothing of how a text is prepared, so it needs the settings beside it.
        beside = _stored(str(Path(path).parent), config.FILES) if Path(path).name == VOCAB_TXT else []
        return [Path(path), *beside]

    vocabulary = _fetch_vocabulary(name)
    # A stored tokenizer.json can run without the settings. The other formats would give wrong ids.
    settings = hub.fetch_optional(name, config.FILES, insist=vocabulary.name != TOKENIZER_JSON)
    if read_config(name, {path.name: read_bytes(path) for path in settings}).tokenizer_class == bert.JAPANESE:
        hub.fetch_optional(name, [VOCAB_TXT], insist=True)
    elif vocabulary.name == TOKENIZER_JSON and "▁".encode() in read_bytes(vocabulary):
        hub.fetch_optional(name, _SENTENCEPIECE)  # It may be a port of one of these.
    return list(dict.fromkeys([vocabulary, *_stored(name, _VOCABULARIES), *settings]))


def read_config(name: str, files: dict[str, bytes]) -> TokenizerConfig:
    with failing_as("damaged_tokenizer", name, "has unusable settings"):
        return TokenizerConfig.read(files)


def _fetch_vocabulary(name: str) -> Path:
    try:
        return hub.fetch_first(name, _VOCABULARIES)
    except Problem as problem:
        if problem.code != "file_missing":
            raise
    if hub.is_folder(name):
        # SentencePiece's trainer lets the user name the file.
        models = list(Path(name).expanduser().glob("*.model"))
        if len(models) == 1:
            return models[0]
    message = f"{name} has no tokenizer.json, SentencePiece model or vocab.txt"
    raise Problem("no_tokenizer", message, name=name)


def _stored(name: str, files: tuple[str, ...]) -> list[Path]:
    return [path for file in files if (path := hub.stored(name, file))]
