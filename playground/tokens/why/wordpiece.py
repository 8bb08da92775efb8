"""WordPiece takes the longest start of a word that it knows, and goes on from there.

snowboarding:  ✕ snowboarding ... ✓ snow,  ✕ ##boarding ... ✓ ##board,  ✓ ##ing
"""

from dataclasses import dataclass
from typing import Any

from playground.tokens.vocabulary import Vocabulary
from playground.tokens.why.pieces import Pieces


@dataclass(frozen=True)
class Match:
    missed: tuple[str, ...]
    """The longer pieces that were looked up in vain."""
    found: int | None
    """None if not even one character is known here. Then the whole word is unknown."""
    ids: tuple[int, ...]
    """All the tokens so far."""


@dataclass(frozen=True)
class Matches:
    steps: tuple[Match, ...]

    @property
    def ids(self) -> tuple[int, ...]:
        return self.steps[-1].ids if self.steps else ()


class WordPiece(Pieces):
    def __init__(self, model: dict[str, Any], vocabulary: Vocabulary) -> None:
        super().__init__(model["vocab"], vocabulary)
        self._longest_word = model["max_input_chars_per_word"]

    def explain(self, words: list[str]) -> Matches:
        steps: list[Match] = []
        for word in words:
            before = ids = steps[-1].ids if steps else ()
            start = 0
            while start < len(word):
                mark = self.spelling.continuation if start else ""
                ends = range(len(word), start, -1) if len(word) <= self._longest_word else ()
                tried = [mark + word[start:end] for end in ends]
                misses = next((n for n, piece in enumerate(tried) if piece in self.ids), None)
                if misses is None:
                    steps.append(Match(tuple(tried), None, before + self.fallback(word)))
                    break
                ids += (self.ids[tried[misses]],)
                steps.append(Match(tuple(tried[:misses]), ids[-1], ids))
                start = len(word) - misses
        return Matches(tuple(steps))
