"""ChatGPT's tokenizers, run by OpenAI's `tiktoken` and kept in its cache."""

import contextlib
import hashlib
import os
import tempfile
import uuid
from pathlib import Path
from typing import Any

import httpx2
import regex
import tiktoken

from playground.problems import Problem
from playground.runtime.cores import usable_cores
from playground.tokens.tokenizer import Tokenizer, failing_as
from playground.tokens.tokens import Encoded
from playground.tokens.vocabulary import ALIAS_OF_BYTE, Spelling, Vocabulary

ENCODINGS = {
    "o200k_base": "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d",
    "cl100k_base": "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
}
"""Each with the SHA-256 of its file."""
_ADDRESS = "https://openaipublic.blob.core.windows.net/encodings"
_CONNECT_SECONDS = 4
_BYTES_PER_PIECE = 450
"""The memory that it takes, as measured."""


class TiktokenTokenizer(Tokenizer):
    """A token's id is its rank: of all neighbours that make a token, the lowest id is joined first."""

    algorithm = "byte_bpe"

    def __init__(self, name: str, encoding: tiktoken.Encoding) -> None:
        self.name = name
        self._encoding = encoding
        pieces, data = [""] * encoding.n_vocab, [b""] * encoding.n_vocab
        for token, token_id in encoding._mergeable_ranks.items():
            pieces[token_id], data[token_id] = _as_piece(token), token
        special = {encoding.encode_single_token(piece): piece for piece in encoding.special_tokens_set}
        for token_id, piece in special.items():
            pieces[token_id] = piece
        self.vocabulary = Vocabulary(pieces, data, Spelling(byte_level=True), frozenset(special))
        self.nbytes = self.vocab_size * _BYTES_PER_PIECE

    def encode(self, text: str) -> Encoded:
        with failing_as("cannot_tokenize", self.name, "failed"):
            return self._encoding.encode_ordinary(text), list  # Nothing is lost, so nobody asks for offsets.

    def encode_with_special(self, text: str) -> Encoded:
        with failing_as("cannot_tokenize", self.name, "failed"):
            return self._encoding.encode(text, allowed_special="all"), list

    def _encode_batch(self, texts: list[str]) -> list[list[int]]:
        with failing_as("cannot_tokenize", self.name, "failed"):
            return self._encoding.encode_ordinary_batch(texts, num_threads=min(8, usable_cores()))

    def words(self, text: str) -> list[str]:
        return [_as_piece(word.encode()) for word in regex.findall(self._encoding._pat_str, text)]

    def rules(self) -> dict[str, Any]:
        pieces = self.vocabulary.pieces
        ids = {pieces[token_id]: token_id for token_id in self._encoding._mergeable_ranks.values()}
        scores = {piece: -token_id for piece, token_id in ids.items()}
        return {"type": "BPE", "vocab": ids, "scores": scores, "ignore_merges": True}


def encoding_named(name: str) -> str | None:
    """The one of `ENCODINGS` that `name` means: its own name, "ChatGPT", or a model such as "gpt-4o"."""
    name = name.lower()
    if name == "chatgpt":
        return "o200k_base"
    with contextlib.suppress(KeyError):
        name = name if "/" in name else tiktoken.encoding_name_for_model(name)
    return name if name in ENCODINGS else None


def load(name: str, encoding: str) -> TiktokenTokenizer:
    fetch(encoding)
    try:
        return TiktokenTokenizer(name, tiktoken.get_encoding(encoding))
    except (OSError, ValueError) as error:  # tiktoken found the stored file damaged, and could get no other.
        raise _unreachable(encoding) from error


def is_stored(encoding: str) -> bool:
    return _cache_file(encoding).is_file()


def fetch(encoding: str) -> None:
    """Put the file where tiktoken looks for it. Its own download has no time limit."""
    if is_stored(encoding):
        return
    address = os.environ.get("TOKEN_PLAYGROUND_TIKTOKEN_MIRROR") or _ADDRESS
    try:
        timeout = httpx2.Timeout(30, connect=_CONNECT_SECONDS)
        response = httpx2.get(f"{address}/{encoding}.tiktoken", timeout=timeout, follow_redirects=True)
        response.raise_for_status()
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise _unreachable(encoding) from error
    if hashlib.sha256(response.content).hexdigest() != ENCODINGS[encoding]:  # Such as a network's login page.
        raise _unreachable(encoding)
    file = _cache_file(encoding)
    unfinished = file.with_suffix(f".{uuid.uuid4().hex}")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        unfinished.write_bytes(response.content)
        unfinished.replace(file)
    except OSError as error:
        raise Problem("cannot_save", f"{encoding} cannot be saved: {error}", name=encoding) from error


def _cache_file(encoding: str) -> Path:
    """tiktoken names it by the hash of its address."""
    chosen = os.environ.get("TIKTOKEN_CACHE_DIR") or os.environ.get("DATA_GYM_CACHE_DIR")
    folder = Path(chosen or Path(tempfile.gettempdir(), "data-gym-cache"))
    return folder / hashlib.sha1(f"{_ADDRESS}/{encoding}.tiktoken".encode()).hexdigest()


def _unreachable(encoding: str) -> Problem:
    message = f"{encoding} is not downloaded and OpenAI's server cannot be reached"
    return Problem("openai_unreachable", message, name=encoding)


def _as_piece(data: bytes) -> str:
    return data.decode("latin-1").translate(ALIAS_OF_BYTE)
