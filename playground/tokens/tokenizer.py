"""What every tokenizer does, and the kind that a `tokenizer.json` describes."""

import json
import secrets
from abc import ABC, abstractmethod
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

import numpy as np
import tokenizers
from numpy.typing import ArrayLike, NDArray

from playground.problems import Problem, check_text
from playground.runtime.cache import lazy
from playground.tokens.formats.added import AddedToken
from playground.tokens.formats.config import TokenizerConfig
from playground.tokens.formats.spec import check_growth, configure, describe, for_plain_text, pieces_of
from playground.tokens.tokens import Encoded, Offsets, Tokens, byte_lengths, offsets_from_bytes
from playground.tokens.vocabulary import Vocabulary

_BYTES_PER_PIECE = 900
_BYTES_PER_UNIGRAM_PIECE = 1500
"""The memory that a loaded `tokenizer.json` takes, as measured."""
_CACHED_WORDS = 10_000
"""The library's own default."""
_LONGEST_CAUSE = 100


class FlatIds(NamedTuple):
    """The ids of several texts end to end, and how many each text has."""

    ids: NDArray[np.int64]
    lengths: NDArray[np.int64]


class Tokenizer(ABC):
    name: str
    algorithm: str
    """A code such as "byte_bpe" or "unigram_bytes"."""
    vocabulary: Vocabulary
    prefix_ids: tuple[int, ...] = ()
    """What the tokenizer puts before a text, such as BOS."""
    suffix_ids: tuple[int, ...] = ()
    """And after it, such as [SEP]."""
    nbytes = 0
    """About how much memory it takes."""

    @abstractmethod
    def encode(self, text: str) -> Encoded: ...

    def encode_with_special(self, text: str) -> Encoded:
        """As `encode`, but the name of a special token in the text becomes that token."""
        return self.encode(text)

    def encode_batch(self, texts: Sequence[str]) -> list[list[int]]:
        """The ids that `tokenize` gives for each text, at the speed of the library's own batch call."""
        for text in texts:
            check_text(text)
        return self._encode_batch(list(texts))

    def _encode_batch(self, texts: list[str]) -> list[list[int]]:
        return [self.encode(text)[0] for text in texts]

    def cache_words(self) -> None:  # noqa: B027 - only BPE has such a cache
        """Spend memory that is never given back on speed. For a process that ends with its corpus."""

    def encode_flat(self, texts: Sequence[str]) -> FlatIds:
        """`encode_batch` in arrays, for counting."""
        batch = self.encode_batch(texts)
        lengths = np.fromiter(map(len, batch), np.int64, len(batch))
        ids = array("I")  # It takes a list three times as fast as NumPy does.
        for own in batch:
            ids.fromlist(own)
        return FlatIds(np.array(ids, np.int64), lengths)

    @property
    def vocab_size(self) -> int:
        return len(self.vocabulary)

    @lazy
    def special_tokens(self) -> dict[int, AddedToken]:
        """Those that have a name that can be typed, by id."""
        pieces = self.vocabulary.pieces
        return {n: AddedToken(pieces[n], special=True) for n in sorted(self.vocabulary.special) if pieces[n]}

    @lazy
    def identity(self) -> str:
        """For cache keys: two tokenizers may have one name."""
        return secrets.token_hex(8)

    def normalize(self, text: str) -> str:
        """`text` as it is rewritten before it is split."""
        return text

    def words(self, text: str) -> list[str]:
        """What the algorithm is handed, written as the pieces are. No token crosses from one to the next."""
        return [text] if text else []

    def rules(self) -> dict[str, Any] | None:
        """What the algorithm decides by, if anything, in the form of a `tokenizer.json`'s "model"."""
        return None

    def tokenize(self, text: str, *, as_library: bool = False) -> Tokens:
        """The tokens of `text`. Nothing is put around it, and a typed `</s>` is ordinary text.

        With `as_library` they are what the library's own call gives, which does both.
        """
        data, vocabulary = check_text(text), self.vocabulary
        ids, reported = self.encode_with_special(text) if as_library else self.encode(text)
        spelling = vocabulary.with_typed_special if as_library else vocabulary
        spelled = spelling.join(ids)
        lossless = spelled == data
        if lossless:
            offsets = offsets_from_bytes(text, byte_lengths(ids, spelling))
        elif self.lacking and spelled == data.translate(None, self.lacking):
            # The library's own offsets slip by one for every byte that it drops.
            offsets = offsets_from_bytes(text, byte_lengths(ids, spelling), self.lacking)
        else:
            offsets = _in_order(reported(), len(text))
            if (
                vocabulary.adds_space
                and len(ids) > 1
                and spelling.data[ids[0]] == b" "
                and offsets[1, 0] == 0
            ):
                offsets[0] = 0  # The library puts an added space on the first character.
        if as_library:
            ids = [*self.prefix_ids, *ids, *self.suffix_ids]
            around = ((len(self.prefix_ids), len(self.suffix_ids)), (0, 0))
            offsets = np.pad(offsets, around, constant_values=(0, len(text)))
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

    def __init__(
        self,
        name: str,
        source: str | bytes,
        config: TokenizerConfig | None = None,
        *,
        ported_from: bytes | None = None,
    ) -> None:
        self.name = name
        self.source = source
        """The `tokenizer.json` as it was given."""
        self.config = config or TokenizerConfig()
        self.ported_from = ported_from
        """The SentencePiece model that lay beside it."""
        with failing_as("bad_tokenizer", name, "is no usable tokenizer.json"):
            spec = self.spec()
            check_growth(spec)
            original = pieces_of(spec)
            self.backend = _pipeline(for_plain_text(spec))
            self.backend.encode_special_tokens = True
            self.algorithm, self.vocabulary = describe(spec, original, self.backend)
            wrapped = self.backend.post_process(tokenizers.Encoding.merge([self._encoding("a")]))
        inside = [n for n, is_added in enumerate(wrapped.special_tokens_mask) if not is_added]
        if inside:
            self.prefix_ids = tuple(wrapped.ids[: inside[0]])
            self.suffix_ids = tuple(wrapped.ids[inside[-1] + 1 :])
        is_unigram = self.algorithm.startswith("unigram")
        self.nbytes = self.vocab_size * (_BYTES_PER_UNIGRAM_PIECE if is_unigram else _BYTES_PER_PIECE)

    def spec(self) -> dict[str, Any]:
        """The parsed `tokenizer.json`, with the settings applied. It is too large to keep."""
        spec: dict[str, Any] = json.loads(self.source)
        configure(spec, self.config)
        return spec

    def encode(self, text: str) -> Encoded:
        # With bytes it seldom loses anything, and finding offsets would take a third of the time.
        if self.vocabulary.spelling.has_bytes:
            return self._encode_batch([text])[0], lambda: self._encoding(text).offsets
        encoding = self._encoding(text)
        return encoding.ids, lambda: encoding.offsets

    def encode_with_special(self, text: str) -> Encoded:
        with self._running():
            [encoding] = self._library.encode_batch([text], add_special_tokens=False)
        return encoding.ids, lambda: encoding.offsets

    def _encode_batch(self, texts: list[str]) -> list[list[int]]:
        with self._running():
            return [each.ids for each in self.backend.encode_batch_fast(texts, add_special_tokens=False)]

    def cache_words(self) -> None:
        _resize_cache(self.backend, _CACHED_WORDS)

    def normalize(self, text: str) -> str:
        with self._running():
            normalizer = self.backend.normalizer
            return str(normalizer.normalize_str(text)) if normalizer else text

    def rules(self) -> dict[str, Any]:
        # Older files do not name the type.
        return {**self.spec()["model"], "type": type(self.backend.model).__name__}

    def words(self, text: str) -> list[str]:
        text, splitter = self.normalize(text), self.backend.pre_tokenizer
        with self._running():
            return [word for word, _ in splitter.pre_tokenize_str(text)] if splitter else super().words(text)

    @lazy
    def _library(self) -> tokenizers.Tokenizer:
        """Unlike `backend`, it reads special tokens from the text."""
        if self.algorithm.startswith("unigram"):  # `for_plain_text` has changed its pieces.
            library = _pipeline(self.spec())
            self.nbytes *= 2
        else:  # It shares the model, which would take seconds to build again.
            library = tokenizers.Tokenizer(self.backend.model)
            library.normalizer, library.pre_tokenizer = self.backend.normalizer, self.backend.pre_tokenizer
            added = self.backend.get_added_tokens_decoder()
            library.add_tokens([added[token_id] for token_id in sorted(added)])
        library.post_processor = None  # It would trim the spaces out of the offsets.
        return library

    def _encoding(self, text: str) -> tokenizers.Encoding:
        with self._running():
            # Unlike encode, encode_batch lets other threads run meanwhile.
            encoding: tokenizers.Encoding = self.backend.encode_batch([text], add_special_tokens=False)[0]
            return encoding

    def _running(self) -> AbstractContextManager[None]:
        return failing_as("cannot_tokenize", self.name, "failed")


def _pipeline(spec: dict[str, Any]) -> tokenizers.Tokenizer:
    """Without BPE's cache of words, which saves a fifth of the time on English and none on Japanese.

    Each thread has its own, of 60 MB after a Japanese novel, and keeps it after the tokenizer has gone.
    """
    backend: tokenizers.Tokenizer = tokenizers.Tokenizer.from_str(json.dumps(spec))
    _resize_cache(backend, 0)
    return backend


def _resize_cache(backend: tokenizers.Tokenizer, words: int) -> None:
    if isinstance(model := backend.model, tokenizers.models.BPE) and hasattr(model, "_resize_cache"):
        model._resize_cache(words)


@contextmanager
def failing_as(code: str, name: str, what: str) -> Iterator[None]:
    """The libraries raise bare Exceptions, and for a damaged file a Rust panic, which is not even that."""
    try:
        yield
    except (KeyboardInterrupt, SystemExit, Problem):
        raise
    except BaseException as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise Problem(code, f"{name} {what}: {cause[:_LONGEST_CAUSE]}", name=name) from None


def _in_order(reported: ArrayLike, length: int) -> Offsets:
    """Normalisers can report offsets that run backwards."""
    offsets = np.array(reported, np.int64).reshape(-1, 2).clip(0, length)
    offsets[:, 0] = np.minimum.accumulate(offsets[::-1, 0])[::-1]
    offsets[:, 1] = np.maximum.accumulate(offsets[:, 1])
    return offsets
