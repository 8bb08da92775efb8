"""Unigram gives each piece a log probability, and takes the split whose sum is highest.

With a = -2, b = -2 and ab = -3, `ab` (-3) beats `a b` (-4).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from playground.tokens.vocabulary import Vocabulary
from playground.tokens.why.pieces import Pieces

BEST = 5
_UNKNOWN_PENALTY = 10
"""SentencePiece scores an unknown character this much below the rarest piece."""


@dataclass(frozen=True)
class Part:
    ids: tuple[int, ...]
    """One, unless unknown characters fall back on bytes."""
    score: float


@dataclass(frozen=True)
class Segmentation:
    parts: tuple[Part, ...]
    score: float


@dataclass(frozen=True)
class Segmentations:
    best: tuple[Segmentation, ...]
    count: int
    """How many there are in all."""

    @property
    def ids(self) -> tuple[int, ...]:
        return tuple(token_id for part in self.best[0].parts for token_id in part.ids)


class _Path(NamedTuple):
    score: float
    pieces: tuple[str, ...]


class Unigram(Pieces):
    def __init__(self, model: dict[str, Any], vocabulary: Vocabulary) -> None:
        super().__init__({piece: n for n, (piece, _) in enumerate(model["vocab"])}, vocabulary)
        self._scores: dict[str, float] = {
            piece: score
            for n, (piece, score) in enumerate(model["vocab"])
            if n not in vocabulary.special and not self.spelling.is_fallback_byte(piece)
        }
        self._unknown_score: float = min(score for _, score in model["vocab"]) - _UNKNOWN_PENALTY
        self._longest = max(map(len, self._scores), default=1)

    def explain(self, words: list[str]) -> Segmentations:
        best, count = [Segmentation((), 0.0)], 1
        for word in words:
            paths, ways = self._paths(word)
            joined = (
                Segmentation((*before.parts, *self._parts(path)), before.score + path.score)
                for before in best
                for path in paths
            )
            best, count = sorted(joined, key=lambda split: -split.score)[:BEST], count * ways
        return Segmentations(tuple(best), count)

    def _paths(self, word: str) -> tuple[list[_Path], int]:
        """Viterbi's method: a best split of `word[:end]` is one of a shorter start, and one more piece."""
        best, ways = [[_Path(0.0, ())]], [1]
        for end in range(1, len(word) + 1):
            starts = [n for n in range(max(0, end - self._longest), end - 1) if word[n:end] in self._scores]
            starts.append(end - 1)  # One character always goes, if only as an unknown.
            paths = [
                _Path(path.score + self._score(word[start:end]), (*path.pieces, word[start:end]))
                for start in starts
                for path in best[start]
            ]
            best.append(sorted(paths, key=lambda path: -path.score)[:BEST])
            ways.append(sum(ways[start] for start in starts))
        return best[-1], ways[-1]

    def _score(self, piece: str) -> float:
        return self._scores.get(piece, self._unknown_score)

    def _parts(self, path: _Path) -> Iterator[Part]:
        """Unknown characters in a row become one unknown."""
        for is_known, run in groupby(path.pieces, self._scores.__contains__):
            if is_known:
                yield from (Part((self.ids[piece],), self._scores[piece]) for piece in run)
            else:
                text = "".join(run)
                yield Part(self.fallback(text), len(text) * self._unknown_score)
