"""Add tokens to a byte-level BPE tokenizer by carrying its training on, on another text.

The new merges rank after all the old ones. So every old id keeps its meaning, and no text gets longer.
"""

import json
from collections.abc import Iterator

import tokenizers
from tokenizers import models, trainers

from playground.problems import Problem, check_text, check_whole
from playground.tokens.tokenizer import FileTokenizer, Tokenizer
from playground.tokens.training import LARGEST_VOCABULARY

_FIRST_STAND_IN = 0x10000
"""The library's trainer starts from characters, so each old token is written as one: this plus its id."""
_LONGEST_WORD = 256
"""Tokens. Longer words are counted in parts, since a merge's time grows with the square of this."""


def extend_tokenizer(base: Tokenizer, text: str, count: int, *, name: str | None = None) -> FileTokenizer:
    """With `count` more tokens, or fewer if `text` runs out of pairs that occur twice."""
    check_text(text)
    count = check_whole("count", count, 1, LARGEST_VOCABULARY)
    if base.algorithm != "byte_bpe" or not isinstance(base, FileTokenizer):
        message = f"only byte-level BPE in a tokenizer.json can be extended, and {base.name} is not that"
        raise Problem("bad_value", message, name="tokenizer", value=base.name)
    spec, pieces = base.spec(), base.vocabulary.pieces
    vocab = {piece: token_id for token_id, piece in enumerate(pieces) if piece}
    merges = [m.split(" ") if isinstance(m, str) else m for m in spec["model"]["merges"]]

    size = len(pieces)
    for pair in _learn(list(_words(base, text)), count):
        left, right = ("".join(pieces[ord(old) - _FIRST_STAND_IN] for old in side) for side in pair)
        merges.append([left, right])
        if left + right not in vocab:
            vocab[left + right], size = size, size + 1
    spec["model"] |= {"vocab": vocab, "merges": merges}
    return FileTokenizer(name or f"{base.name}+{size - len(pieces)}", json.dumps(spec, ensure_ascii=False))


def _words(base: FileTokenizer, text: str) -> Iterator[str]:
    """As `base` splits them."""
    for encoding in base.backend.encode_batch(text.splitlines(keepends=True), add_special_tokens=False):
        words: dict[int | None, list[str]] = {}
        for word, token_id in zip(encoding.word_ids, encoding.ids, strict=True):
            words.setdefault(word, []).append(chr(_FIRST_STAND_IN + token_id))
        for tokens in words.values():
            for start in range(0, len(tokens), _LONGEST_WORD):
                yield "".join(tokens[start : start + _LONGEST_WORD])


def _learn(words: list[str], count: int) -> list[list[str]]:
    learner = tokenizers.Tokenizer(models.BPE())
    size = len(set("".join(words))) + count
    learner.train_from_iterator(
        words, trainers.BpeTrainer(vocab_size=size, min_frequency=2, show_progress=False)
    )
    merges: list[list[str]] = json.loads(learner.to_str())["model"]["merges"]
    return merges
