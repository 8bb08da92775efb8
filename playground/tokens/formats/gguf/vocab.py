"""The worker's side: llama.cpp's `llama_vocab`, loaded without the weights."""

import ctypes
import re
from functools import partial
from typing import Any, NamedTuple

from playground.problems import Problem
from playground.resources.gguf.files import Files
from playground.runtime.cores import usable_cores
from playground.runtime.engine import in_parallel
from playground.tokens.formats.gguf import binding
from playground.tokens.vocabulary import Spelling, Vocabulary

_SENTENCEPIECE_BPE, _BPE, _PLAMO = 1, 2, (6, 8)
"""Values of `llama_vocab_type`."""
_UNKNOWN, _UNUSED, _NORMAL, _CONTROL, _USER_DEFINED, _BYTE = 1, 2, 4, 8, 16, 32
"""Bits of `llama_token_attr`."""
_ORDINARY_TYPES = (1, 4)
"""Of `llama_token_type`: normal and user-defined."""
_FILLER = re.compile(r"\[PAD\d+\]")
"""What the converter calls an id that has no token."""


class Description(NamedTuple):
    algorithm: str
    vocabulary: Vocabulary
    prefix_ids: tuple[int, ...]
    suffix_ids: tuple[int, ...]
    roles: dict[str, int]
    """Such as `bos_token`."""
    end_ids: frozenset[int]


class Vocab:
    def __init__(self, name: str, files: Files) -> None:
        self._api = api = binding.library()
        self._path = files.parts[0]
        model = binding.load(name, files, vocab_only=True, n_gpu_layers=0)
        self._vocab = vocab = api.llama_model_get_vocab(model)
        self._type = api.llama_vocab_type(vocab)
        if self._type not in (_SENTENCEPIECE_BPE, _BPE, *_PLAMO):  # The others are mostly encoders'.
            family = binding.metadata(model).get("tokenizer.ggml.model", "none")
            message = f"{name} has a tokenizer of the kind {family!r}; it is probably no next-token model"
            raise Problem("gguf_tokenizer", message, name=name, kind=family)
        ids = range(api.llama_vocab_n_tokens(vocab))
        self._pieces = [api.llama_vocab_get_text(vocab, n).decode(errors="backslashreplace") for n in ids]
        self._kinds = [api.llama_vocab_get_attr(vocab, n) for n in ids]
        self._keep_ordinary_tokens(binding.metadata(model).get("tokenizer.chat_template", ""))

    def describe(self) -> Description:
        api, vocab, vocabulary = self._api, self._vocab, self._vocabulary()
        named = {
            f"{role}_token": getattr(api, f"llama_vocab_{role}")(vocab) for role in ("bos", "eos", "pad")
        }
        roles = {role: token_id for role, token_id in named.items() if 0 <= token_id < len(vocabulary)}
        prefix, suffix = (
            (roles[f"{role}_token"],) if f"{role}_token" in roles and adds(vocab) else ()
            for role, adds in (("bos", api.llama_vocab_get_add_bos), ("eos", api.llama_vocab_get_add_eos))
        )
        ends = frozenset(
            n for n in {*vocabulary.special, *roles.values()} if api.llama_vocab_is_eog(vocab, n)
        )
        algorithm = "byte_bpe" if vocabulary.spelling.byte_level else "char_bpe_bytes"
        algorithm = "unigram_bytes" if self._type in _PLAMO else algorithm
        return Description(algorithm, vocabulary, prefix, suffix, roles, ends)

    def encode(self, text: str, special: bool = False) -> list[int]:
        data = text.encode()
        # A byte gives one token at most, a stretch between two special tokens an added space too.
        ids = (ctypes.c_int32 * (4 * len(data) + 4))()
        return ids[: self._api.llama_tokenize(self._vocab, data, len(data), ids, len(ids), False, special)]

    def encode_batch(self, texts: list[str]) -> list[list[int]]:
        """llama.cpp has no call for a batch, but several threads may share a vocabulary."""
        return in_parallel(self.encode, texts, usable_cores())

    def rules(self) -> dict[str, Any] | None:
        if self._type in _PLAMO:
            return None
        ids = {piece: n for n, piece in enumerate(self._pieces) if not self._kinds[n] & (_CONTROL | _UNKNOWN)}
        if self._type == _BPE:
            pairs = (merge.split(" ") for merge in binding.array(self._path, "tokenizer.ggml.merges"))
            merges = [pair for pair in pairs if len(pair) == 2 and {*pair, "".join(pair)} <= ids.keys()]
            return {"type": "BPE", "vocab": ids, "merges": merges}
        score = partial(self._api.llama_vocab_get_score, self._vocab)
        scores = {piece: score(n) for piece, n in ids.items() if self._kinds[n] & _NORMAL}
        return {"type": "BPE", "vocab": ids, "scores": scores}

    def _keep_ordinary_tokens(self, chat_template: str) -> None:
        """llama.cpp takes some pieces for ends by their look alone, such as Gemma's HTML tag `</s>`."""
        api, vocab = self._api, self._vocab
        named = {api.llama_vocab_bos(vocab), api.llama_vocab_eos(vocab), api.llama_vocab_pad(vocab)}
        for n, in_file in enumerate(binding.array(self._path, "tokenizer.ggml.token_type")):
            is_promoted = self._kinds[n] & _CONTROL and in_file in _ORDINARY_TYPES
            if is_promoted and n not in named and self._pieces[n] not in chat_template:
                self._kinds[n] = _USER_DEFINED

    def _vocabulary(self) -> Vocabulary:
        kinds, has_bytes = self._kinds, any(kind & _BYTE for kind in self._kinds)
        space = "" if self._type in _PLAMO else "▁"
        # Gemma 4's is BPE with a list of merges, but spelled as SentencePiece spells.
        byte_level = self._type == _BPE and not has_bytes
        spelling = Spelling(byte_level=True) if byte_level else Spelling(byte_fallback=has_bytes, space=space)
        pieces = [
            "" if kind & (_UNUSED | _USER_DEFINED) and _FILLER.fullmatch(piece) else piece
            for piece, kind in zip(self._pieces, kinds, strict=True)
        ]
        while not pieces[-1]:
            pieces.pop()
        special = frozenset(n for n, kind in enumerate(kinds) if kind & (_CONTROL | _UNKNOWN))
        data = list(map(spelling.bytes_of, pieces))
        for n, kind in enumerate(kinds[: len(pieces)]):
            if n in special:
                data[n] = b""
            elif byte_level and kind & _USER_DEFINED:
                data[n] = pieces[n].encode()  # Added tokens are plain text, not byte aliases.
        unknown = next((n for n in sorted(special) if kinds[n] & _UNKNOWN), None)
        adds_space = b"".join(data[n] for n in self.encode("a")).startswith(b" ")
        return Vocabulary(pieces, data, spelling, special, unknown, adds_space)
