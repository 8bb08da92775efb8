"""A tokenizer in a process of its own, for a server that must go on answering others.

The `tokenizers` library holds the interpreter while it builds one, for seconds if the file is large.
"""

import sys
from collections.abc import Callable, Mapping
from functools import partial
from operator import methodcaller
from typing import Any, TypeVar

from playground.problems import Problem
from playground.runtime.cache import MB
from playground.runtime.worker import Worker
from playground.tokens.formats.config import TokenizerConfig
from playground.tokens.loading import tokenizer_from_files
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Encoded, Offsets, Tokens

R = TypeVar("R")
_COPIED = (
    *("name", "algorithm", "vocabulary", "prefix_ids", "suffix_ids", "special_tokens"),
    *("ported_from", "config"),
)
_BYTES_PER_PIECE = 200
"""Here, beside the pieces themselves, once the rules have been fetched to explain a split."""
_BYTES_PER_PORTED_BYTE = 20
"""A SentencePiece model that came with it is loaded here, to compare the two."""


class IsolatedTokenizer(Tokenizer):
    """`tokenizer_from_files(contents)`. It is refused as soon as loading takes more than `most_bytes`."""

    ported_from: bytes | None = None
    config: TokenizerConfig

    def __init__(self, contents: Mapping[str, bytes], most_bytes: int) -> None:
        self.name = name = ", ".join(contents)
        try:
            self._worker = Worker(partial(_fully_loaded, dict(contents)), most_bytes)
        except (MemoryError, ChildProcessError):  # The system ends a process when memory runs out.
            message = f"{name} takes more than {most_bytes // MB} MB"
            raise Problem("too_big_to_keep", message, name=name, limit=most_bytes // MB) from None
        vars(self).update(self._call(_attributes))
        pieces = sum(map(sys.getsizeof, (*self.vocabulary.pieces, *self.vocabulary.data)))
        original = _BYTES_PER_PORTED_BYTE * len(self.ported_from or b"")
        files = sum(map(len, contents.values()))  # The worker keeps them, to start again if it dies.
        self.nbytes = self._worker.nbytes + files + original + pieces + _BYTES_PER_PIECE * self.vocab_size

    def tokenize(self, text: str, *, as_library: bool = False) -> Tokens:
        ids, offsets, lossless = self._call(_tokenize, text, as_library)
        return Tokens(text, ids, offsets, self.vocabulary, lossless)

    def encode(self, text: str) -> Encoded:
        tokens = self.tokenize(text)
        return tokens.ids, lambda: tokens.offsets

    def _encode_batch(self, texts: list[str]) -> list[list[int]]:
        return self._call(Tokenizer.encode_batch, texts)

    def normalize(self, text: str) -> str:
        return str(self._call(methodcaller("normalize", text)))

    def words(self, text: str) -> list[str]:
        return list(self._call(methodcaller("words", text)))

    def rules(self) -> dict[str, Any] | None:
        rules: dict[str, Any] | None = self._call(methodcaller("rules"))
        return rules

    def _call(self, function: Callable[..., R], *args: object) -> R:
        try:
            return self._worker.call(function, *args)
        except (ChildProcessError, MemoryError):
            message = f"the process that runs {self.name} stopped twice, perhaps for lack of memory"
            raise Problem("tokenizer_stopped", message, name=self.name) from None


def _fully_loaded(contents: Mapping[str, bytes]) -> Tokenizer:
    tokenizer = tokenizer_from_files(contents)
    tokenizer.tokenize("", as_library=True)  # This builds a second pipeline, whose memory must be counted.
    return tokenizer


def _attributes(tokenizer: Tokenizer) -> dict[str, Any]:
    return {name: getattr(tokenizer, name) for name in _COPIED if hasattr(tokenizer, name)}


def _tokenize(tokenizer: Tokenizer, text: str, as_library: bool) -> tuple[list[int], Offsets, bool]:
    tokens = tokenizer.tokenize(text, as_library=as_library)
    return tokens.ids, tokens.offsets, tokens.lossless
