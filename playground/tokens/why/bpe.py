"""BPE starts from single symbols, and keeps joining the neighbours whose merge was learned earliest.

With the merges (l, o), (e, r), (lo, w):   l o w e r  →  lo w e r  →  lo w er  →  low er
"""

from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

from playground.tokens.vocabulary import Vocabulary
from playground.tokens.why.pieces import Pieces

Texts = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Merge:
    rank: int
    """1 is the merge that was learned first."""
    pair: tuple[int, int]
    word: int
    position: int
    """Of the new token in its word."""
    after: Texts


@dataclass(frozen=True)
class Merges:
    start: Texts
    steps: tuple[Merge, ...]
    learned: int
    """How many merges the tokenizer has."""

    @property
    def ids(self) -> tuple[int, ...]:
        return tuple(chain(*(self.steps[-1].after if self.steps else self.start)))


class Bpe(Pieces):
    def __init__(self, model: dict[str, Any], vocabulary: Vocabulary) -> None:
        super().__init__(model["vocab"], vocabulary)
        self._fuses_unknowns = bool(model.get("fuse_unk"))
        self._looks_words_up = bool(model.get("ignore_merges"))
        ids, mark = self.ids, len(self.spelling.continuation)
        pairs = (merge.split(" ") if isinstance(merge, str) else merge for merge in model["merges"])
        self._merges = {(ids[a], ids[b]): (rank, ids[a + b[mark:]]) for rank, (a, b) in enumerate(pairs, 1)}

    def explain(self, words: list[str]) -> Merges:
        start = now = tuple(map(self._symbols, words))
        steps = []
        while candidates := [
            (self._merges[pair], word, position, pair)
            for word, symbols in enumerate(now)
            for position, pair in enumerate(pairwise(symbols))
            if pair in self._merges
        ]:
            (rank, merged), word, position, pair = min(candidates)
            symbols = (*now[word][:position], merged, *now[word][position + 2 :])
            now = (*now[:word], symbols, *now[word + 1 :])
            steps.append(Merge(rank, pair, word, position, now))
        return Merges(start, tuple(steps), len(self._merges))

    def _symbols(self, word: str) -> tuple[int, ...]:
        if self._looks_words_up and word in self.ids:
            return (self.ids[word],)
        symbols: list[int] = []
        for n, character in enumerate(word, 1):
            piece = (
                self.spelling.continuation * (n > 1) + character + self.spelling.word_end * (n == len(word))
            )
            own = (self.ids[piece],) if piece in self.ids else self.fallback(piece)
            if not (self._fuses_unknowns and own == tuple(symbols[-1:]) == (self.unknown,)):
                symbols += own
        return tuple(symbols)
