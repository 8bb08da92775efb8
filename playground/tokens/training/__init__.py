"""Learn a tokenizer from a text, at full size, with the `tokenizers` library."""

import json
import math
from functools import partial
from typing import Any, Literal, get_args

import tokenizers
from tokenizers import Regex, decoders, models, pre_tokenizers, trainers

from playground.problems import Problem, check_text, check_whole
from playground.runtime.worker import Worker
from playground.tokens.tokenizer import FileTokenizer

Algorithm = Literal["byte_bpe", "char_bpe", "wordpiece", "unigram", "unigram_bytes"]
ALGORITHMS: tuple[Algorithm, ...] = get_args(Algorithm)
LARGEST_VOCABULARY = 100_000
_UNKNOWN = "[UNK]"
_BYTE_PIECES = [f"<0x{byte:02X}>" for byte in range(256)]
_LONGEST_WORD = 64
"""Characters. Japanese has no spaces, and some steps are quadratic in the length of a word."""
_LONG_TEXT = 50_000
"""Characters. Unigram takes seconds on more than this, and a minute on a long novel."""


def train_tokenizer(
    text: str, algorithm: str = "byte_bpe", vocab_size: int = 2000, *, name: str | None = None
) -> FileTokenizer:
    """Learn about `vocab_size` tokens.

    There are fewer if the text runs out of pieces that occur twice, and more if its characters alone
    outnumber `vocab_size`: none of them is given up. Nothing is normalised.

    BPE and WordPiece give the same file on every run. So does Unigram, except where the library prunes
    among tied pieces, which was seen only with `vocab_size` close to the number of characters.
    """
    check_text(text)
    vocab_size = check_whole("vocab_size", vocab_size, 1, LARGEST_VOCABULARY)
    if algorithm not in ALGORITHMS:
        message = f"algorithm must be one of {', '.join(ALGORITHMS)}, not {algorithm!r}"
        raise Problem("no_such_algorithm", message, value=algorithm)
    if not text.strip():
        raise Problem("nothing_to_learn", "the text to learn from is empty")
    if algorithm == "wordpiece":
        spec = _wordpiece(text, vocab_size)
    elif algorithm.endswith("bpe"):
        spec = _bpe(text, vocab_size, byte_level=algorithm == "byte_bpe")
    else:
        spec = _unigram(text, vocab_size, _BYTE_PIECES if algorithm == "unigram_bytes" else [])
    return FileTokenizer(name or f"{algorithm}-{vocab_size}", json.dumps(spec, ensure_ascii=False))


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
    trainer = trainers.UnigramTrainer(
        vocab_size=max(size - len(byte_pieces), len(set(text)) + 2),
        show_progress=False,
        special_tokens=[_UNKNOWN],
        unk_token=_UNKNOWN,
    )
    spec = _trained(backend, trainer, text)
    unknown, *learned = spec["model"]["vocab"]
    vocab = [unknown, *([piece, 0.0] for piece in byte_pieces), *_settled(learned)]
    return spec | {"model": spec["model"] | {"vocab": vocab, "byte_fallback": bool(byte_pieces)}}


def _settled(scored: list[tuple[str, float]]) -> list[tuple[str, float]]:
    """Take out the two things that differ from run to run.

    Sums are taken in hash order, which moves the last digits. And characters that no segmentation used are
    put back in hash order, at the lowest score plus 0, 0.0001, 0.0002, ...
    """
    lowest = min(score for _, score in scored)
    settled = [
        (piece, round(lowest if abs(math.remainder(score - lowest, 1e-4)) < 1e-11 else score, 6))
        for piece, score in scored
    ]
    return sorted(settled, key=lambda item: (-item[1], item[0]))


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
    """The library cannot be interrupted, so a long text is left to a process that can be ended."""
    train = partial(_train, backend, trainer, text)
    spec: dict[str, Any] = json.loads(Worker(train).call(str) if len(text) > _LONG_TEXT else train())
    return spec


def _train(backend: tokenizers.Tokenizer, trainer: trainers.Trainer, text: str) -> str:
    backend.train_from_iterator(text.splitlines(keepends=True), trainer)
    return str(backend.to_str())
