"""Where a `tokenizer.json` that was ported from a SentencePiece model splits a text otherwise than it.

The port leaves voiced marks uncomposed, so XLM-R's reads `ﾊﾟ` as ハ and a mark, where SentencePiece reads パ.
"""

from dataclasses import replace
from typing import TypeGuard
from weakref import WeakKeyDictionary

from playground.problems import Problem
from playground.tokens.formats.sentence_piece import SentencePieceTokenizer
from playground.tokens.isolated import IsolatedTokenizer
from playground.tokens.tokenizer import FileTokenizer, Tokenizer
from playground.tokens.tokens import Tokens

_originals: WeakKeyDictionary[Tokenizer, Tokenizer | None] = WeakKeyDictionary()


def departure(tokenizer: Tokenizer, tokens: Tokens) -> Tokens | None:
    """SentencePiece's own tokens for the text of `tokens`, if it has a say and splits it otherwise.

    `tokens` are from `tokenizer.tokenize(text)`.
    """
    if tokenizer not in _originals:
        _originals[tokenizer] = _original(tokenizer)
    if not (original := _originals[tokenizer]):
        return None
    ids, _ = original.encode(tokens.text)
    # Bytes are compared, since a port may number the same pieces in its own way.
    if [original.vocabulary.data[n] for n in ids] == [tokens.vocabulary.data[n] for n in tokens.ids]:
        return None
    return original.tokenize(tokens.text)


def is_port(tokenizer: Tokenizer) -> TypeGuard[FileTokenizer | IsolatedTokenizer]:
    """It is a `tokenizer.json` that came with a SentencePiece model."""
    return isinstance(tokenizer, FileTokenizer | IsolatedTokenizer) and tokenizer.ported_from is not None


def _original(port: Tokenizer) -> Tokenizer | None:
    if not is_port(port):
        return None
    try:
        original = SentencePieceTokenizer(port.name, port.ported_from or b"", port.config)
    except Problem:  # The port works without it.
        return None
    original.vocabulary = replace(original.vocabulary, reuses_space=False)  # SentencePiece itself never does.
    port.nbytes += original.nbytes
    return original
