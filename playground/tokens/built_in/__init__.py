"""Tokenizers that need no download. Those with a vocabulary learn it from the built-in corpus."""

from collections import Counter
from collections.abc import Callable

import tokenizers
from tokenizers import models, pre_tokenizers

from playground.corpus import LANGUAGES, corpus
from playground.tokens.built_in.plain import Bytes, Characters
from playground.tokens.formats import mecab
from playground.tokens.tokenizer import FileTokenizer, Tokenizer
from playground.tokens.training import train_tokenizer

_SIZE = 4000


def _text() -> str:
    return "\n".join(map(corpus, LANGUAGES))


def _spaces(name: str) -> Tokenizer:
    """Whatever stands between two spaces is a word, and only the corpus's words are known."""
    words = ["[UNK]", *(word for word, _ in Counter(_text().split()).most_common())]
    backend = tokenizers.Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "[UNK]"))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return FileTokenizer(name, backend.to_str())


def _mecab(name: str) -> Tokenizer:
    words = " ".join(mecab.segment(_text()))
    return mecab.MecabTokenizer(train_tokenizer(words, "wordpiece", _SIZE, name=name))


BUILDERS: dict[str, Callable[[str], Tokenizer]] = {
    "built-in/characters": Characters,
    "built-in/bytes": Bytes,
    "built-in/spaces": _spaces,
    "built-in/char-bpe": lambda name: train_tokenizer(_text(), "char_bpe", _SIZE, name=name),
    "built-in/unigram-bytes": lambda name: train_tokenizer(_text(), "unigram_bytes", _SIZE, name=name),
    "built-in/mecab-wordpiece": _mecab,
}
