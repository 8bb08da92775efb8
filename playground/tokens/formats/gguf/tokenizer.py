"""llama.cpp's own tokenizer for a GGUF file."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from playground.problems import Problem
from playground.resources.gguf.files import Files
from playground.tokens.formats.gguf import binding
from playground.tokens.formats.gguf.vocab import Vocab
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Encoded, Offsets
from playground.tokens.vocabulary import ALIAS_OF_BYTE

R = TypeVar("R")
_BYTES_PER_PIECE = 130
"""In this process, as measured."""


class GgufTokenizer(Tokenizer):
    def __init__(self, name: str, files: Files) -> None:
        self.name = name
        self._worker = binding.start_worker(name, partial(Vocab, name, files))
        self.algorithm, self.vocabulary, self.prefix_ids, self.suffix_ids, self.roles, self.end_ids = (
            self._call(Vocab.describe)
        )
        self.nbytes = self._worker.nbytes + _BYTES_PER_PIECE * self.vocab_size

    def encode(self, text: str) -> Encoded:
        ids = self._call(Vocab.encode, text)
        return ids, lambda: self._offsets(text, ids)

    def encode_with_special(self, text: str) -> Encoded:
        ids = self._call(Vocab.encode, text, True)
        return ids, lambda: self._offsets(text, ids)

    def _encode_batch(self, texts: list[str]) -> list[list[int]]:
        return self._call(Vocab.encode_batch, texts)

    def words(self, text: str) -> list[str]:
        """The whole text as one, since llama.cpp does not tell where it cuts a text before BPE."""
        spelling = self.vocabulary.spelling
        if spelling.byte_level:
            return super().words(text.encode().decode("latin-1").translate(ALIAS_OF_BYTE))
        spaced = " " + text if text and self.vocabulary.adds_space else text
        return super().words(spaced.replace(" ", spelling.space or " "))

    def rules(self) -> dict[str, Any] | None:
        return self._call(Vocab.rules)

    def _offsets(self, text: str, ids: Sequence[int]) -> Offsets:
        """llama.cpp reports none, so each token is looked for after the last.

        It does not normalise. It only adds a space before a stretch, lets a special token take in the
        white space beside it, and drops the bytes that it has no token for.
        """
        vocabulary, space = self.vocabulary, self.vocabulary.spelling.space
        source = (text.replace(space, " ") if space else text).encode()
        spelled, skipped = vocabulary.with_typed_special.data, b" \t\n\r\v\f" + self.lacking
        spans, end = [], 0
        for token_id in ids:
            data, start = spelled[token_id].translate(None, self.lacking), end
            if vocabulary.adds_space and not source.startswith(data, start):
                data = data.removeprefix(b" ")
            while start < len(source) and source[start] in skipped and not source.startswith(data, start):
                start += 1
            end = min(start + len(data), len(source))
            spans.append((start, end))
        starts_character = np.frombuffer(source + b" ", np.uint8) & 0xC0 != 0x80
        owner = np.cumsum(starts_character) - 1
        first, last = np.array(spans, np.int64).reshape(-1, 2).T
        return np.stack([owner[first], np.where(last > first, owner[last - 1] + 1, owner[first])], axis=1)

    def _call(self, function: Callable[..., R], *args: object) -> R:
        try:
            return self._worker.call(function, *args)
        except ChildProcessError:
            message = f"{self.name} failed: llama.cpp stopped"
            raise Problem("cannot_tokenize", message, name=self.name) from None
