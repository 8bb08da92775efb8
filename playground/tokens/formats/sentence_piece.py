"""A SentencePiece `.model`, run by SentencePiece itself, with what its transformers class puts around it."""

import copy
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sentencepiece import SentencePieceProcessor, sentencepiece_model_pb2

from playground.problems import check_text
from playground.runtime.cache import lazy
from playground.runtime.cores import usable_cores
from playground.tokens.formats.added import AddedTokens
from playground.tokens.formats.alignment import in_original
from playground.tokens.formats.config import TokenizerConfig
from playground.tokens.formats.sentence_piece_classes import class_of
from playground.tokens.tokenizer import FlatIds, Tokenizer, failing_as
from playground.tokens.tokens import Encoded
from playground.tokens.vocabulary import Spelling, Vocabulary

_Model: Any = vars(sentencepiece_model_pb2)["ModelProto"]
_Piece = _Model.SentencePiece
_ALGORITHMS = {1: "unigram", 2: "char_bpe", 3: "wordlevel", 4: "characters"}
"""By the file's `model_type`."""
_BYTES_PER_PIECE = 550
"""The memory that it takes, as measured."""


class SentencePieceTokenizer(Tokenizer):
    """With an empty `config`, the ids are those of the `sentencepiece` library."""

    def __init__(self, name: str, source: bytes, config: TokenizerConfig) -> None:
        self.name = name
        with failing_as("damaged_tokenizer", name, "is no usable SentencePiece model"):
            model = _Model.FromString(source)
            self._class = class_of(name, config)
            pieces = [piece.piece for piece in model.pieces]  # Each walk through the model is slow.
            config = config.with_defaults(**self._class.defaults).with_defaults(**_own_tokens(model, pieces))
            pieces = _renumber(model, pieces, self._class.order(pieces, config))
            added = config.added_tokens({piece: n for n, piece in enumerate(pieces)})
            for token_id, token in added.items():
                if token_id >= len(pieces):
                    pieces.append(token.content)
                    model.pieces.append(_Piece(piece=token.content, type=_Piece.CONTROL))
                elif token.special and model.pieces[token_id].type in (_Piece.NORMAL, _Piece.USER_DEFINED):
                    model.pieces[token_id].type = _Piece.CONTROL  # SentencePiece never reads these from text.
            normalizer = model.normalizer_spec
            normalizer.add_dummy_prefix = config.get("add_prefix_space", normalizer.add_dummy_prefix)
            self._processor = SentencePieceProcessor(model_proto=model.SerializeToString())
            self._model = model

            ordinary = {token_id: token for token_id, token in added.items() if not token.special}
            self.vocabulary = self._vocabulary(pieces, set(ordinary))
            self._added = AddedTokens(ordinary)
            self._added_and_special = AddedTokens(self.special_tokens | added)
            self._lowercases = bool(config.get("do_lower_case"))
            self._strips_accents = self._class.strips_accents and not config.get("keep_accents")
            self._spaces_every_part = self._class.spaces_every_part or config.get("legacy", False)
            self.prefix_ids, self.suffix_ids = (
                tuple(map(self._processor.PieceToId, side)) for side in self._class.around(config)
            )
        family = _ALGORITHMS[model.trainer_spec.model_type]
        has_variant = model.trainer_spec.byte_fallback and family in ("unigram", "char_bpe")
        self.algorithm = f"{family}_bytes" if has_variant else family
        self.nbytes = self.vocab_size * _BYTES_PER_PIECE

    def encode(self, text: str) -> Encoded:
        return self._added.encode(text, self._encode_part)

    def encode_with_special(self, text: str) -> Encoded:
        return self._added_and_special.encode(text, self._encode_part)

    def _encode_batch(self, texts: list[str]) -> list[list[int]]:
        return self._batch(texts, int)

    def encode_flat(self, texts: Sequence[str]) -> FlatIds:
        """SentencePiece can give arrays, which spares an object for every token."""
        for text in texts:
            check_text(text)
        batch = self._batch(texts, "numpy")
        # NumPy takes an empty list for floats.
        ids = np.concatenate([[], *batch], dtype=np.int64, casting="unsafe")
        return FlatIds(ids, np.fromiter(map(len, batch), np.int64, len(batch)))

    def _batch(self, texts: Sequence[str], return_type: Any) -> list[Any]:
        prepared = list(map(self._prepared, texts))
        batch: list[Any] = self._processor.Encode(
            prepared, return_type=return_type, num_threads=usable_cores()
        )
        for n, text in enumerate(texts):
            if self._added.occur_in(text) or self._processor_for(text) is not self._processor:
                batch[n] = self.encode(text)[0]
        return batch

    def normalize(self, text: str) -> str:
        return str(self._processor_for(text).Normalize(self._prepared(text)))

    def words(self, text: str) -> list[str]:
        """The whole text is one word, except that user-defined pieces stand alone."""
        normal = self.normalize(text)
        user_defined = sorted(self._user_defined, key=len, reverse=True)
        return list(filter(None, re.split(f"({'|'.join(map(re.escape, user_defined)) or '(?!)'})", normal)))

    def rules(self) -> dict[str, Any] | None:
        pieces, usable = self._model.pieces, (_Piece.NORMAL, _Piece.USER_DEFINED, _Piece.BYTE)
        if self.algorithm.startswith("unigram"):
            scored = [(p.piece, p.score) if p.type in usable else ("", 0.0) for p in pieces]
            return {"type": "Unigram", "vocab": scored}
        if not self.algorithm.startswith("char_bpe"):
            return None
        return {
            "type": "BPE",
            "vocab": {piece.piece: n for n, piece in enumerate(pieces) if piece.type in usable},
            "scores": {piece.piece: piece.score for piece in pieces if piece.type == _Piece.NORMAL},
            "whole_words": self._user_defined,
            "fuse_unk": True,
        }

    def _vocabulary(self, pieces: list[str], ordinary: set[int]) -> Vocabulary:
        model, silent_types = self._model, (_Piece.CONTROL, _Piece.UNKNOWN)
        spelling = Spelling(byte_fallback=model.trainer_spec.byte_fallback, space="▁")
        silent = {n for n, piece in enumerate(model.pieces) if piece.type in silent_types}
        special = frozenset(silent - ordinary)
        data = [b"" if n in special else spelling.bytes_of(piece) for n, piece in enumerate(pieces)]
        adds_space = self._processor.Normalize("a").startswith("▁")
        reuses_space = adds_space and self._class.reuses_space
        return Vocabulary(pieces, data, spelling, special, self._processor.unk_id(), adds_space, reuses_space)

    @lazy
    def _user_defined(self) -> list[str]:
        return [piece.piece for piece in self._model.pieces if piece.type == _Piece.USER_DEFINED]

    def _prepared(self, text: str) -> str:
        """What the class does to a text before SentencePiece normalises it."""
        if self._class.strips_accents:
            text = text.replace("``", '"').replace("''", '"')
        if self._strips_accents:
            text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
        return text.lower() if self._lowercases else text

    def _encode_part(self, text: str, is_first: bool) -> Encoded:
        processor, prepared = self._processor_for(text, is_first), self._prepared(text)
        ids: list[int] = processor.Encode(prepared)

        def offsets() -> ArrayLike:
            spans = np.reshape(processor.Encode(prepared, return_type="offset_mapping")["offsets"], (-1, 2))
            # Of several tokens that come from one character, SentencePiece gives it only to the last.
            is_empty = spans[:, 0] == spans[:, 1]
            is_empty[:1] &= [self.vocabulary.data[token_id] != b" " for token_id in ids[:1]]
            spans[is_empty, 1] += 1
            return in_original(spans, text, self._prepared)

        return ids, offsets if ids else list

    def _processor_for(self, text: str, is_first: bool = True) -> SentencePieceProcessor:
        """SentencePiece puts a space before every text. Some classes leave it out at times."""
        has_space = self.vocabulary.reuses_space and text.startswith((" ", "▁"))
        if self.vocabulary.adds_space and (has_space or not (is_first or self._spaces_every_part)):
            return self._processor_without_space
        return self._processor

    @lazy
    def _processor_without_space(self) -> SentencePieceProcessor:
        model = copy.deepcopy(self._model)
        model.normalizer_spec.add_dummy_prefix = False
        return SentencePieceProcessor(model_proto=model.SerializeToString())


def _own_tokens(model: Any, pieces: list[str]) -> dict[str, str]:
    """The start and end tokens that the file itself names."""
    named = {"bos_token": model.trainer_spec.bos_piece, "eos_token": model.trainer_spec.eos_piece}
    return {
        role: piece
        for role, piece in named.items()
        if piece in pieces and model.pieces[pieces.index(piece)].type == _Piece.CONTROL
    }


def _renumber(model: Any, pieces: list[str], order: list[str]) -> list[str]:
    """Put the model's `pieces` in the class's `order`, so that SentencePiece gives those ids itself."""
    if order != pieces:
        ids = {piece: n for n, piece in enumerate(order)}
        model.pieces.extend(_Piece(piece=piece, type=_Piece.CONTROL) for piece in ids.keys() - pieces)
        model.pieces.sort(key=lambda piece: ids[piece.piece])
    return order
