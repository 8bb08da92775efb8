"""BPE starts from single symbols, and keeps joining the neighbours whose merge was learned earliest.

With the merges (l, o), (e, r), (lo, w):   l o w e r  →  lo w e r  →  lo w er  →  low er

SentencePiece and tiktoken keep no list of pairs. They score the pieces, and join any two that make one.
"""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, NamedTuple

from playground.tokens.vocabulary import Vocabulary
from playground.tokens.why.pieces import Pieces

Words = tuple[tuple[int, ...], ...]
"""The ids of each word."""


@dataclass(frozen=True)
class Merge:
    rank: int
    """1 is the merge that was learned first."""
    pair: tuple[int, int]
    word: int
    position: int
    """Of the new token in its word."""
    after: Words


@dataclass(frozen=True)
class Merges:
    start: Words
    steps: tuple[Merge, ...]
    learned: int
    """How many merges the tokenizer has."""

    @property
    def ids(self) -> tuple[int, ...]:
        return tuple(chain(*(self.steps[-1].after if self.steps else self.start)))


class _Rule(NamedTuple):
    rank: int
    token_id: int


class Bpe(Pieces):
    def __init__(self, model: dict[str, Any], vocabulary: Vocabulary) -> None:
        super().__init__(model["vocab"], vocabulary)
        self._fuses_unknowns = bool(model.get("fuse_unk"))
        self._whole_words = self.ids if model.get("ignore_merges") else set(model.get("whole_words", ()))
        self._pieces = vocabulary.pieces
        costs = {piece: -score for piece, score in model.get("scores", {}).items() if len(piece) > 1}
        ordered = sorted(costs.values())
        self._ranks = {piece: bisect_left(ordered, cost) + 1 for piece, cost in costs.items()}
        ids, mark = self.ids, len(self.spelling.continuation)
        pairs = (merge.split(" ") if isinstance(merge, str) else merge for merge in model.get("merges", ()))
        self._merges = {
            (ids[a], ids[b]): _Rule(rank, ids[a + b[mark:]]) for rank, (a, b) in enumerate(pairs, 1)
        }

    def explain(self, words: list[str]) -> Merges:
        start = now = tuple(map(self._symbols, words))
        steps = []
        while candidates := [
            (merge.rank, word, position, pair, merge.token_id)
            for word, symbols in enumerate(now)
            for position, pair in enumerate(pairwise(symbols))
            if (merge := self._rule(pair))
        ]:
            rank, word, position, pair, merged = min(candidates)
            symbols = (*now[word][:position], merged, *now[word][position + 2 :])
            now = (*now[:word], symbols, *now[word + 1 :])
            steps.append(Merge(rank, pair, word, position, now))
        return Merges(start, tuple(steps), len(self._merges or self._ranks))

    def _rule(self, pair: tuple[int, int]) -> _Rule | None:
        joined = self._pieces[pair[0]] + self._pieces[pair[1]]
        if joined in self._ranks:
            return _Rule(self._ranks[joined], self.ids[joined])
        return self._merges.get(pair)

    def _symbols(self, word: str) -> tuple[int, ...]:
        if word in self._whole_words:
            return (self.ids[word],)
        symbols: list[int] = []
        for n, character in enumerate(word, 1):
            piece = self.spelling.continuation + character if n > 1 else character
            if n == len(word):
                piece += self.spelling.word_end
            own = (self.ids[piece],) if piece in self.ids else self.fallback(piece)
            if not (self._fuses_unknowns and own == tuple(symbols[-1:]) == (self.unknown,)):
                symbols += own
        return tuple(symbols)
