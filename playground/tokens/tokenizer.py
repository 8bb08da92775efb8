"""What every tokenizer does, and the kind that a `tokenizer.json` describes."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import tokenizers
from numpy.typing import ArrayLike

from playground.cache import lazy
from playground.problems import Problem, check_text
from playground.tokens.tokens import Offsets, Tokens, offsets_from_bytes
from playground.tokens.vocabulary import BYTE_PIECE, Spelling, Vocabulary

Encoded = tuple[list[int], Callable[[], ArrayLike]]
"""Ids, and a way to get their character offsets, which are needed only if the ids lose something."""


class Tokenizer(ABC):
    name: str
    algorithm: str
    """A code such as "byte_bpe" or "unigram_bytes"."""
    vocabulary: Vocabulary
    prefix_ids: tuple[int, ...] = ()
    """What the tokenizer puts before a text, such as BOS."""

    @abstractmethod
    def encode(self, text: str) -> Encoded: ...

    @property
    def vocab_size(self) -> int:
        return len(self.vocabulary)

    def tokenize(self, text: str) -> Tokens:
        """The tokens of `text`. Nothing is put around it, and a typed `</s>` is ordinary text."""
        data = check_text(text)
        ids, reported = self.encode(text)
        vocabulary = self.vocabulary
        spelled = vocabulary.join(ids)
        lossless = spelled == data
        if lossless:
            offsets = offsets_from_bytes(text, ids, vocabulary)
        elif self._lacking and spelled == data.translate(None, self._lacking):
            # The library's own offsets slip by one for every byte that it drops.
            offsets = offsets_from_bytes(text, ids, vocabulary, self._lacking)
        else:
            offsets = _in_order(reported(), len(text))
        return Tokens(text, ids, offsets, vocabulary, lossless)

    def decode(self, ids: Iterable[int]) -> str:
        return self.vocabulary.decode(ids)

    def __repr__(self) -> str:
        return f"Tokenizer({self.name!r}, {self.algorithm}, {self.vocab_size:,} tokens)"

    @lazy
    def _lacking(self) -> bytes:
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
        try:
            spec = json.loads(source)
            original = _pieces(spec)
            self.backend = tokenizers.Tokenizer.from_str(json.dumps(_for_plain_text(spec)))
        except Exception as error:  # The library raises bare Exceptions.
            raise Problem("bad_tokenizer", f"{name} is no tokenizer.json: {error!r}", name=name) from None
        self.backend.encode_special_tokens = True
        self.algorithm, self.vocabulary = _describe(spec, original, self.backend)
        probe = self.backend.post_process(tokenizers.Encoding.merge([self._encoding("a")]))
        leading = probe.special_tokens_mask.index(0) if 0 in probe.special_tokens_mask else 0
        self.prefix_ids = tuple(probe.ids[:leading])

    def encode(self, text: str) -> Encoded:
        encoding = self._encoding(text)
        return encoding.ids, lambda: encoding.offsets

    def words(self, text: str) -> list[str]:
        """What the algorithm is handed, written as the pieces are. No token crosses from one to the next."""
        normalizer, splitter = self.backend.normalizer, self.backend.pre_tokenizer
        text = normalizer.normalize_str(text) if normalizer else text
        return [word for word, _ in splitter.pre_tokenize_str(text)] if splitter else [text] * bool(text)

    def _encoding(self, text: str) -> tokenizers.Encoding:
        try:
            # Unlike encode, encode_batch lets other threads run meanwhile.
            encoding: tokenizers.Encoding = self.backend.encode_batch([text], add_special_tokens=False)[0]
        except Exception as error:
            raise Problem("cannot_tokenize", f"{self.name} failed: {error}", name=self.name) from None
        return encoding


def _in_order(reported: ArrayLike, length: int) -> Offsets:
    """Normalisers can report offsets that run backwards."""
    offsets = np.array(reported, np.int64).reshape(-1, 2).clip(0, length)
    offsets[:, 0] = np.minimum.accumulate(offsets[::-1, 0])[::-1]
    offsets[:, 1] = np.maximum.accumulate(offsets[:, 1])
    return offsets


def _pieces(spec: dict[str, Any]) -> list[str]:
    vocab = spec["model"]["vocab"]
    by_id = dict(enumerate(piece for piece, _ in vocab)) if isinstance(vocab, list) else {}
    by_id |= {token_id: piece for piece, token_id in vocab.items()} if isinstance(vocab, dict) else {}
    by_id |= {token["id"]: token["content"] for token in spec.get("added_tokens") or ()}
    if max(by_id) > 2 * len(by_id) + 1000:
        raise ValueError("most of its ids have no token")
    return [by_id.get(token_id, "") for token_id in range(max(by_id) + 1)]


def _for_plain_text(spec: dict[str, Any]) -> dict[str, Any]:
    """The same pipeline, but never cutting, padding or dicing, nor taking typed text for a control piece."""
    model = dict(spec["model"])
    if "dropout" in model:
        model["dropout"] = None
    if isinstance(model["vocab"], list):
        # To Unigram, `</s>` and `<0xE9>` are pieces like any other. Make spelling them out the better score.
        special = {token["content"] for token in spec.get("added_tokens") or () if token["special"]}
        hopeless = 100 * min(-1.0, *(score for _, score in model["vocab"]))
        fallback = model.get("byte_fallback")
        model["vocab"] = [
            [piece, hopeless if piece in special or (fallback and BYTE_PIECE.fullmatch(piece)) else score]
            for piece, score in model["vocab"]
        ]
    return {**spec, "model": model, "truncation": None, "padding": None}


def _stages(stage: dict[str, Any] | None) -> Iterator[dict[str, Any]]:
    if stage:
        yield stage
        for key in ("normalizers", "pretokenizers", "decoders"):
            for inner in stage.get(key, ()):
                yield from _stages(inner)


def _describe(
    spec: dict[str, Any], pieces: list[str], backend: tokenizers.Tokenizer
) -> tuple[str, Vocabulary]:
    model = spec["model"]
    stages = [stage for key in ("normalizer", "pre_tokenizer", "decoder") for stage in _stages(spec.get(key))]
    kinds = {stage["type"] for stage in stages}
    byte_level = "ByteLevel" in kinds
    marks = (stage.get("replacement") or ("▁" if stage.get("content") == "▁" else "") for stage in stages)
    space = next(filter(None, marks), "")
    spelling = Spelling(
        byte_level=byte_level,
        byte_fallback=bool(model.get("byte_fallback")),
        space=space,
        continuation=model.get("continuing_subword_prefix") or "",
        word_end=model.get("end_of_word_suffix") or "",
        drops_spaces=not (byte_level or space)
        and bool(kinds & {"BertPreTokenizer", "Whitespace", "WhitespaceSplit"}),
    )

    data = [spelling.bytes_of(piece) for piece in pieces]
    unknown = model.get("unk_id")
    if model.get("unk_token"):
        unknown = backend.token_to_id(model["unk_token"])
    special = set() if unknown is None else {unknown}
    for token in spec.get("added_tokens") or ():
        if token["special"]:
            special.add(token["id"])
        elif byte_level and backend.model.token_to_id(token["content"]) is None:
            data[token["id"]] = token["content"].encode()  # Added tokens are plain text, not byte aliases.
    for token_id in special:
        data[token_id] = b""

    probe = backend.normalizer.normalize_str("a") if backend.normalizer else "a"
    if backend.pre_tokenizer:
        probe = "".join(word for word, _ in backend.pre_tokenizer.pre_tokenize_str(probe))
    adds_space = spelling.bytes_of(probe).startswith(b" ")

    family = type(backend.model).__name__.lower()
    if family == "bpe":
        family = "byte_bpe" if byte_level else "char_bpe"
    algorithm = f"{family}_bytes" if spelling.byte_fallback else family
    return algorithm, Vocabulary(pieces, data, spelling, frozenset(special), unknown, adds_space)
