"""One token for each character of a training text, and one for all the characters that it lacks."""

from playground.problems import check_text
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Encoded
from playground.tokens.vocabulary import Spelling, Vocabulary

_UNKNOWN = 0


class Alphabet(Tokenizer):
    """Ids follow the order of the code points, so the same text gives the same ids anywhere."""

    algorithm = "characters"

    def __init__(self, text: str) -> None:
        check_text(text)
        self.name = "characters"
        characters = sorted({*text, "\n"})
        self._ids = {character: token_id for token_id, character in enumerate(characters, 1)}
        data = [b"", *map(str.encode, characters)]
        self.vocabulary = Vocabulary(
            ["[UNK]", *characters], data, Spelling(), frozenset({_UNKNOWN}), _UNKNOWN
        )

    def encode(self, text: str) -> Encoded:
        ids = [self._ids.get(character, _UNKNOWN) for character in text]
        return ids, lambda: [(start, start + 1) for start in range(len(text))]
