"""What the three algorithms share."""

from playground.tokens.vocabulary import Vocabulary


class Pieces:
    """The algorithm's own pieces. Tokens that were added to the vocabulary later are not among them."""

    def __init__(self, ids: dict[str, int], vocabulary: Vocabulary) -> None:
        self.ids = ids
        self.unknown = vocabulary.unknown
        self.spelling = vocabulary.spelling

    def fallback(self, piece: str) -> tuple[int, ...]:
        """What stands in for a piece that the vocabulary lacks: its bytes, the unknown token, or nothing."""
        names = [f"<0x{byte:02X}>" for byte in piece.encode()]
        if self.spelling.byte_fallback and all(name in self.ids for name in names):
            return tuple(self.ids[name] for name in names)
        return () if self.unknown is None else (self.unknown,)
