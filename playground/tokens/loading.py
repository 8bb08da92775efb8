"""From a name, or from a set of files, to a tokenizer."""

import json
import os
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import PurePath
from weakref import WeakValueDictionary

from playground.problems import Problem
from playground.resources.files import read_bytes
from playground.resources.gguf import files as gguf
from playground.resources.hub import revision
from playground.runtime.tasks import once
from playground.tokens.built_in import BUILDERS
from playground.tokens.formats import bert, chatgpt, config, files, gpt2
from playground.tokens.formats.gguf.binding import check_installed
from playground.tokens.formats.gguf.tokenizer import GgufTokenizer
from playground.tokens.formats.sentence_piece import SentencePieceTokenizer
from playground.tokens.tokenizer import FileTokenizer, Tokenizer, failing_as

_SENTENCEPIECE = "SentencePiece"
_SENTENCEPIECE_START = re.compile(rb"\n[\x03-\x7f]\n[\x01-\x7f].{1,127}?\x15", re.DOTALL)
"""In protobuf, a first piece: its text, then its score."""
_MODEL_OBJECT = re.compile(rb'"model"\s*:\s*\{')
_FAMILIES = {"unigram": "Unigram", "bpe": "BPE", "wordpiece": "WordPiece", "characters": "Characters"}
_IN_USE: WeakValueDictionary[str, Tokenizer] = WeakValueDictionary()


def load_tokenizer(name: str | os.PathLike[str]) -> Tokenizer:
    """Load by hub name or address, folder, path, or a name such as "ChatGPT" or "built-in/bytes".

    It may be a `tokenizer.json`, a SentencePiece model, a `vocab.txt` or a GGUF model. No code in it is run.
    """
    if gguf.is_gguf(name := os.fspath(name)):
        check_installed(name)
        model = gguf.fetch(name)
        return _shared(name + model.revision, partial(GgufTokenizer, name, model))
    name = files.repository(name)
    if name in BUILDERS:
        return BUILDERS[name](name)
    if encoding := _chatgpt_encoding(name):
        return chatgpt.load(name, encoding)
    paths = files.fetch(name)
    return _shared(
        name + revision(paths),
        lambda: tokenizer_from_files({path.name: read_bytes(path) for path in paths}, name=name),
    )


def _shared(identity: str, load: Callable[[], Tokenizer]) -> Tokenizer:
    """A model takes the tokenizer that the page has loaded meanwhile, since a large one takes seconds."""
    tokenizer = _IN_USE[identity] = once(identity, lambda: _IN_USE.get(identity) or load())
    vars(tokenizer)["identity"] = vars(tokenizer.vocabulary)["identity"] = identity
    return tokenizer


def download_tokenizer(name: str) -> None:
    """Store all that `load_tokenizer(name)` needs."""
    if gguf.is_gguf(name):
        check_installed(name)
        gguf.fetch(name)
    elif encoding := _chatgpt_encoding(name):
        chatgpt.fetch(encoding)
    elif name not in BUILDERS:
        files.fetch(files.repository(name))


def is_downloaded(name: str) -> bool:
    if encoding := _chatgpt_encoding(name):
        return chatgpt.is_stored(encoding)
    return name in BUILDERS or files.is_stored(name)


def tokenizer_from_files(contents: Mapping[str, bytes], *, name: str | None = None) -> Tokenizer:
    """From files by their names: a vocabulary, known by what it holds, and any settings that go with it.

    Without `name`, it is named by what it is, such as "Unigram 32,000 · spiece.model".
    """
    kinds: dict[str, str] = {}
    vocabularies = [file for file, data in contents.items() if _is_vocabulary(file, data)]
    for file in [*vocabularies, *contents]:
        kinds.setdefault(_kind(file, contents[file]), file)
    called = name or ", ".join(contents)
    settings = files.read_config(called, {kind: contents[file] for kind, file in kinds.items()})

    preferred = [files.TOKENIZER_JSON, _SENTENCEPIECE, files.VOCAB_TXT, files.VOCAB_JSON]
    if settings.tokenizer_class == bert.JAPANESE:  # A tokenizer.json cannot say that MeCab comes first.
        preferred.reverse()
    if not (kind := next((kind for kind in preferred if kind in kinds), None)):
        message = f"{called} is not a tokenizer.json, a SentencePiece model, a vocab.txt or a vocab.json"
        raise Problem("not_a_tokenizer", message, name=called)

    file = kinds[kind]
    tokenizer: Tokenizer
    if kind == files.TOKENIZER_JSON:
        original = contents[kinds[_SENTENCEPIECE]] if _SENTENCEPIECE in kinds else None
        tokenizer = FileTokenizer(name or file, contents[file], settings, ported_from=original)
    elif kind == _SENTENCEPIECE:
        tokenizer = SentencePieceTokenizer(name or file, contents[file], settings)
    elif kind == files.VOCAB_JSON:
        if files.MERGES_TXT not in kinds:
            raise Problem("no_merges", f"{called} needs its merges.txt too", name=called)
        merges = contents[kinds[files.MERGES_TXT]]
        tokenizer = gpt2.read_vocab_and_merges(name or file, contents[file], merges, settings)
    else:
        tokenizer = bert.read_vocab_txt(name or file, contents[file], settings)
    tokenizer.name = name or _description(tokenizer, file)
    for other in () if name else vocabularies:  # What lies in one folder belongs together.
        is_same_kind = _kind(other, contents[other]) == kind
        if contents[other] != contents[file] and (
            is_same_kind or not _is_copy(tokenizer, other, contents[other])
        ):
            raise two_tokenizers(file, other)
    return tokenizer


def two_tokenizers(one: str, other: str) -> Problem:
    message = f"{one} and {other} are two tokenizers; open one at a time"
    return Problem("two_tokenizers", message, one=one, other=other)


def _is_vocabulary(file: str, data: bytes) -> bool:
    """Settings are JSON too, but have no `model` object."""
    if (kind := _kind(file, data)) == files.TOKENIZER_JSON:
        return bool(_MODEL_OBJECT.search(data))
    return kind in (_SENTENCEPIECE, files.VOCAB_TXT, files.VOCAB_JSON)


def _is_copy(tokenizer: Tokenizer, file: str, data: bytes) -> bool:
    """Whether the file is the same vocabulary in another format, which may differ in its special tokens."""
    if _kind(file, data) == files.VOCAB_JSON:
        with failing_as("damaged_tokenizer", file, "is no usable vocab.json"):
            pieces = set(json.loads(data))
    else:
        pieces = set(tokenizer_from_files({file: data}).vocabulary.pieces)
    return len(pieces.intersection(tokenizer.vocabulary.pieces)) >= 0.9 * len(pieces)


def _chatgpt_encoding(name: str) -> str | None:
    """A folder of the user's own that is called "gpt-4" is that folder."""
    return None if os.path.exists(name) else chatgpt.encoding_named(name)  # noqa: PTH110 - it never raises


def _kind(file: str, data: bytes) -> str:
    """The usual name of such a file, or nothing."""
    usual = re.sub(r" ?\(\d+\)", "", PurePath(file).name)  # As in `config (1).json`, from a browser.
    if usual in config.FILES:
        return usual
    if _SENTENCEPIECE_START.match(data):
        return _SENTENCEPIECE
    if usual.endswith(files.MERGES_TXT) or data.startswith(b"#version"):
        return files.MERGES_TXT
    if usual.endswith((files.VOCAB_JSON, "encoder.json")) and not _MODEL_OBJECT.search(data):
        return files.VOCAB_JSON
    if re.match(rb"(\xef\xbb\xbf)?\s*\{", data):
        return files.TOKENIZER_JSON
    if usual == files.VOCAB_TXT or re.search(rb"^\[UNK\]\r?$", data, re.MULTILINE):
        return files.VOCAB_TXT
    return ""


def _description(tokenizer: Tokenizer, file: str) -> str:
    family = next((_FAMILIES[word] for word in tokenizer.algorithm.split("_") if word in _FAMILIES), "Words")
    mecab = "MeCab + " if tokenizer.algorithm.startswith("mecab") else ""
    return f"{mecab}{family} {tokenizer.vocab_size:,} · {PurePath(file).name}"
