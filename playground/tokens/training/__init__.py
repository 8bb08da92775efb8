"""Learn a tokenizer from a text, at full size, as a `tokenizer.json`."""

import json
from functools import partial
from typing import Any, Literal, get_args

import tokenizers
from tokenizers import Regex, decoders, models, pre_tokenizers, trainers

from playground.problems import Problem, check_choice, check_text, check_whole
from playground.runtime.worker import Worker
from playground.tokens.tokenizer import FileTokenizer
from playground.tokens.training.unigram import learn_pieces

Algorithm = Literal["byte_bpe", "char_bpe", "wordpiece", "unigram", "unigram_bytes"]
ALGORITHMS: tuple[Algorithm, ...] = get_args(Algorithm)
LARGEST_VOCABULARY = 100_000
_UNKNOWN = "[UNK]"
_BYTE_PIECES = [f"<0x{byte:02X}>" for byte in range(256)]
_LONGEST_WORD = 64
"""Characters. Japanese has no spaces, and some steps are quadratic in the length of a word."""
_LONG_TEXT = 50_000
"""Characters. Training takes seconds on more than this."""


def train_tokenizer(
    text: str, algorithm: str = "byte_bpe", vocab_size: int = 2000, *, name: str | None = None
) -> FileTokenizer:
    """Learn about `vocab_size` tokens.

    There are fewer if the text runs out of pieces that occur twice, and more if its characters alone
    outnumber `vocab_size`: none of them is given up. Nothing is normalised. Every run gives the same file.
    """
    check_text(text)
    vocab_size = check_whole("vocab_size", vocab_size, 1, LARGEST_VOCABULARY)
    check_choice("algorithm", algorithm, ALGORITHMS)
    if not text.strip():
        raise Problem("nothing_to_learn", "the text to learn from is empty")
    train = partial(_train, text, algorithm, vocab_size)
    # The libraries cannot be interrupted, so a long text is left to a process that can be ended.
    spec = Worker(train).call(dict) if len(text) > _LONG_TEXT else train()
    return FileTokenizer(name or f"{algorithm}-{vocab_size}", json.dumps(spec, ensure_ascii=False))


def _train(text: str, algorithm: str, size: int) -> dict[str, Any]:
    if algorithm == "wordpiece":
        return _wordpiece(text, size)
    if algorithm.endswith("bpe"):
        return _bpe(text, size, byte_level=algorithm == "byte_bpe")
    return _unigram(text, size, _BYTE_PIECES if algorithm == "unigram_bytes" else [])


def _bpe(text: str, size: int, *, byte_level: bool) -> dict[str, Any]:
    backend = tokenizers.Tokenizer(models.BPE(unk_token=None if byte_level else _UNKNOWN))
    if byte_level:
        backend.pre_tokenizer = _in_short_words(pre_tokenizers.ByteLevel(add_prefix_space=False))
        backend.decoder = decoders.ByteLevel()
    else:
        _mark_spaces(backend)
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        min_frequency=2,
        show_progress=False,
        special_tokens=[] if byte_level else [_UNKNOWN],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet() if byte_level else [],
    )
    return _trained(backend, trainer, text)


def _wordpiece(text: str, size: int) -> dict[str, Any]:
    backend = tokenizers.Tokenizer(models.WordPiece(unk_token=_UNKNOWN))
    backend.pre_tokenizer = _in_short_words(pre_tokenizers.BertPreTokenizer())
    backend.decoder = decoders.WordPiece(cleanup=False)
    # Ties go by id, and the trainer would number the ## characters in hash order. Listing them first
    # fixes the result, and lets a known character stand inside any word.
    alphabet = sorted(character for character in set(text) if not character.isspace())
    first = [_UNKNOWN, *alphabet, *(f"##{character}" for character in alphabet if character.isalnum())]
    trainer = trainers.WordPieceTrainer(
        vocab_size=size, min_frequency=2, show_progress=False, special_tokens=first
    )
    spec = _trained(backend, trainer, text)
    return spec | {"added_tokens": spec["added_tokens"][:1]}


def _unigram(text: str, size: int, byte_pieces: list[str]) -> dict[str, Any]:
    backend = tokenizers.Tokenizer(models.Unigram())
    _mark_spaces(backend, *([decoders.ByteFallback()] if byte_pieces else []))
    lines = map(backend.pre_tokenizer.pre_tokenize_str, text.splitlines(keepends=True))
    learned = learn_pieces(
        [word for line in lines for word, _ in line], size - 1 - len(byte_pieces), _UNKNOWN
    )
    vocab = [*((piece, 0.0) for piece in (_UNKNOWN, *byte_pieces)), *learned]
    backend.model = models.Unigram(vocab, 0, bool(byte_pieces))
    backend.add_special_tokens([_UNKNOWN])
    spec: dict[str, Any] = json.loads(backend.to_str())
    return spec


def _mark_spaces(backend: tokenizers.Tokenizer, *first: decoders.Decoder) -> None:
    """As SentencePiece does, write a space as ▁. A word also ends at punctuation and at a line's end."""
    backend.pre_tokenizer = _in_short_words(
        pre_tokenizers.Metaspace(prepend_scheme="never"),
        pre_tokenizers.Split(Regex(r"▁?[\p{P}\s]"), "isolated"),
    )
    backend.decoder = decoders.Sequence([*first, decoders.Metaspace(prepend_scheme="never")])


def _in_short_words(*stages: pre_tokenizers.PreTokenizer) -> pre_tokenizers.PreTokenizer:
    cut = pre_tokenizers.Split(Regex(rf"[^\s\p{{P}}]{{{_LONGEST_WORD}}}"), "merged_with_previous")
    return pre_tokenizers.Sequence([cut, *stages])


def _trained(backend: tokenizers.Tokenizer, trainer: trainers.Trainer, text: str) -> dict[str, Any]:
    backend.train_from_iterator(text.splitlines(keepends=True), trainer)
    spec: dict[str, Any] = json.loads(backend.to_str())
    return spec
