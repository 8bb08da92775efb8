"""Which files make a tokenizer, and getting them from a folder or the hub."""

import os
import re
from pathlib import Path

from playground.problems import Problem
from playground.resources import hub, tuned
from playground.resources.files import read_bytes
from playground.tokens.formats import bert, config
from playground.tokens.formats.config import TokenizerConfig
from playground.tokens.tokenizer import failing_as

TOKENIZER_JSON, VOCAB_TXT = "tokenizer.json", "vocab.txt"
VOCAB_JSON, MERGES_TXT = "vocab.json", "merges.txt"
_SENTENCEPIECE = ("tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "spm.model")
_VOCABULARIES = (TOKENIZER_JSON, *_SENTENCEPIECE, VOCAB_TXT)
"""In the order of preference."""
_NEEDED_BESIDE = {
    VOCAB_TXT: config.FILES,
    VOCAB_JSON: (MERGES_TXT, *config.FILES),
    MERGES_TXT: (VOCAB_JSON, *config.FILES),
}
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
    return any(hub.stored(name, file) for file in (*_VOCABULARIES, MERGES_TXT))


def fetch(name: str) -> list[Path]:
    """The tokenizer's files in the folder or repository `name`, which may also be the path of one file."""
    if os.path.isfile(path := os.path.expanduser(name)):  # noqa: PTH111, PTH113 - these never raise
        # A list of pieces says nothing of how a text is prepared, so it needs the settings beside it.
        beside = _NEEDED_BESIDE.get(Path(path).name, ())
        return [Path(path), *_stored(str(Path(path).parent), beside)]

    name, vocabulary = locate(name)
    # A stored tokenizer.json can run without the settings. The other formats would give wrong ids.
    settings = hub.fetch_optional(name, config.FILES, insist=vocabulary.name != TOKENIZER_JSON)
    if read_config(name, {path.name: read_bytes(path) for path in settings}).tokenizer_class == bert.JAPANESE:
        hub.fetch_optional(name, [VOCAB_TXT], insist=True)
    elif vocabulary.name == TOKENIZER_JSON and "▁".encode() in read_bytes(vocabulary):
        hub.fetch_optional(name, _SENTENCEPIECE)  # It may be a port of one of these.
    merges = [hub.fetch(name, MERGES_TXT)] if vocabulary.name == VOCAB_JSON else []
    return list(dict.fromkeys([vocabulary, *merges, *_stored(name, _VOCABULARIES), *settings]))


def locate(name: str) -> tuple[str, Path]:
    """What holds the vocabulary of `name`, and that file. A tuned model that has none takes its origin's."""
    if vocabulary := _fetch_vocabulary(name):
        return name, vocabulary
    for origin in tuned.origins(name):
        try:
            if vocabulary := _fetch_vocabulary(origin):
                return origin, vocabulary
        except Problem as problem:
            if problem.code != "not_found":  # Such as a path on the computer that trained it.
                raise
    message = f"{name} has no tokenizer.json, SentencePiece model, vocab.txt or vocab.json"
    raise Problem("no_tokenizer", message, name=name)


def read_config(name: str, files: dict[str, bytes]) -> TokenizerConfig:
    with failing_as("damaged_tokenizer", name, "has unusable settings"):
        return TokenizerConfig.read(files)


def _fetch_vocabulary(name: str) -> Path | None:
    try:
        return hub.fetch_first(name, (*_VOCABULARIES, VOCAB_JSON))
    except Problem as problem:
        if problem.code != "file_missing":
            raise
    if hub.is_folder(name):
        # SentencePiece's trainer lets the user name the file.
        models = list(Path(name).expanduser().glob("*.model"))
        if len(models) == 1:
            return models[0]
    return None


def _stored(name: str, files: tuple[str, ...]) -> list[Path]:
    return [path for file in files if (path := hub.stored(name, file))]
