"""A reasoning model's turn: `<think>` its thinking `</think>` its reply."""

from collections.abc import Sequence

from playground.tokens.vocabulary import Vocabulary

OPENING, CLOSING = TAGS = ("<think>", "</think>")


def write_with_tags(vocabulary: Vocabulary, ids: Sequence[int]) -> bytes:
    """As `Vocabulary.write`, except that a tag is written even if it is a special token."""
    pieces = (vocabulary.pieces[token_id] for token_id in ids)
    parts = zip(pieces, vocabulary.parts(ids, at_start=False), strict=True)
    return b"".join(piece.encode() if piece in TAGS else data for piece, data in parts)


def split_turn(prompt: str, turn: str) -> tuple[str, str]:
    """The thinking and the reply. Some templates open the thinking themselves, at the end of the prompt."""
    if not (prompt.rstrip().endswith(OPENING) or turn.lstrip().startswith(OPENING)):
        return "", turn
    thinking, _, reply = turn.lstrip().removeprefix(OPENING).partition(CLOSING)
    return thinking.strip(), reply.lstrip()
