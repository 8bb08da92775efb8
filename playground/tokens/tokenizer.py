"""What every tokenizer does, and the kind that a `tokenizer.json` describes."""

import json
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

import numpy as np
import tokenizers
from numpy.typing import ArrayLike

from playground.problems import Problem, check_text
from playground.runtime.cache import lazy
from playground.tokens.spec import check_growth, describe, for_plain_text, pieces_of
from playground.tokens.tokens import Offsets, Tokens, offsets_from_bytes
from playground.tokens.vocabulary import Vocabulary

Encoded = tuple[list[int], Callable[[], ArrayLike]]
"""Ids, and a way to get their character offsets, which are needed only if the ids lose something."""


class Tokenizer(ABC):
    name: str
    algorithm: str
    """A code such as "byte_bpe" or "unigram_bytes"."""
    vocabulary: Vocabulary
    prefix_ids: tuple[int, ...] = ()
    """What the tokenizer puts before a text, such as BOS."""
    nbytes = 0
    """About how much memory it takes."""

    @abstractmethod
    def encode(self, text: str) -> Encoded: ...

    def encode_batch(self, texts: Sequence[str]) -> list[list[int]]:
        """The ids that `tokenize` gives for each text, at the speed of the library's own batch call."""
        return [self.encode(text)[0] for text in texts]

    @property
    def vocab_size(self) -> int:
        return len(self.vocabulary)

    @lazy
    def identity(self) -> str:
        """For cache keys: two tokenizers may have one name."""
        return secrets.token_hex(8)

    def normalize(self, text: str) -> str:
        """`text` as it is rewritten before it is split."""
        return text

    def tokenize(self, text: str) -> Tokens:
        """The tokens of `text`. Nothing is put around it, and a typed `</s>` is ordinary text."""
        data = check_text(text)
        ids, reported = self.encode(text)
        vocabulary = self.vocabulary
        spelled = vocabulary.join(ids)
        lossless = spelled == data
        if lossless:
            offsets = offsets_from_bytes(text, ids, vocabulary)
        elif self.lacking and spelled == data.translate(None, self.lacking):
            # The library's own offsets slip by one for every byte that it drops.
            offsets = offsets_from_bytes(text, ids, vocabulary, self.lacking)
        else:
            offsets = _in_order(reported(), len(text))
        return Tokens(text, ids, offsets, vocabulary, lossless)

    def decode(self, ids: Iterable[int]) -> str:
        return self.vocabulary.decode(ids)

    def __repr__(self) -> str:
        return f"Tokenizer({self.name!r}, {self.algorithm}, {self.vocab_size:,} tokens)"

    @lazy
    def lacking(self) -> bytes:
        """The bytes that a byte-level vocabulary has no token for."""
        if not self.vocabulary.spelling.byte_level:
            return b""
        return bytes(set(range(256)) - {data[0] for data in self.vocabulary.data if len(data) == 1})


class FileTokenizer(Tokenizer):
    """The `tokenizers` library running the pipeline of a `tokenizer.json`."""

    def __init__(self, name: str, source: str | bytes) -> None:
        self.name = name
        self.source = source
        """The `tokenizer.json` as it was given."""
        with _failing_as("bad_tokenizer", name, "is no usable tokenizer.json"):
            spec = json.loads(source)
            check_growth(spec)
            original = pieces_of(spec)
            self.backend = tokenizers.Tokenizer.from_str(json.dumps(for_plain_text(spec)))
            self.backend.encode_special_tokens = True
            self.algorithm, self.vocabulary = describe(spec, original, self.backend)
            probe = self.backend.post_process(tokenizers.Encoding.merge([self._encoding("a")]))
        leading = probe.special_tokens_mask.index(0) if 0 in probe.special_tokens_mask else 0
        self.prefix_ids = tuple(probe.ids[:leading])
        self.nbytes = self.vocab_size * (
            1500 if self.algorithm.startswith("unigram") else 900
        )  # As measured.

    def encode(self, text: str) -> Encoded:
        encoding = self._encoding(text)
        return encoding.ids, lambda: encoding.offsets

    def encode_batch(self, texts: Sequence[str]) -> list[list[int]]:
        with self._running():
            return [each.ids for each in self.backend.encode_batch_fast(texts, add_special_tokens=False)]

    def normalize(self, text: str) -> str:
        with self._running():
            normalizer = self.backend.normalizer
            return str(normalizer.normalize_str(text)) if normalizer else text

    def words(self, text: str) -> list[str]:
        """What the algorithm is handed, written as the pieces are. No token crosses from one to the next."""
        text, splitter = self.normalize(text), self.backend.pre_tokenizer
        with self._running():
            return [word for word, _ in splitter.pre_tokenize_str(text)] if splitter else [text] * bool(text)

    def _encoding(self, text: str) -> tokenizers.Encoding:
        with self._running():
            # Unlike encode, encode_batch lets other threads run meanwhile.
            encoding: tokenizers.Encoding = self.backend.encode_batch([text], add_special_tokens=False)[0]
            return encoding

    def _running(self) -> AbstractContextManager[None]:
        return _failing_as("cannot_tokenize", self.name, "failed")


@contextmanager
def _failing_as(code: str, name: str, what: str) -> Iterator[None]:
    """The library raises bare Exceptions, and for a damaged file a Rust panic, which is not even that."""
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        raise Problem(code, f"{name} {what}: {error!r}", name=name) from None


def _in_order(reported: ArrayLike, length: int) -> Offsets:
    """Normalisers can report offsets that run backwards."""
    offsets = np.array(reported, np.int64).reshape(-1, 2).clip(0, length)
    offsets[:, 0] = np.minimum.accumulate(offsets[::-1, 0])[::-1]
    offsets[:, 1] = np.maximum.accumulate(offsets[:, 1])
    return offsets
