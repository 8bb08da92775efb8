"""Learn a vocabulary one merge at a time, small enough to follow by eye.

Every word starts as its characters. Each step joins one pair of neighbouring pieces everywhere:

    BPE         the pair with the highest count(ab)
    WordPiece   the pair with the highest count(ab) / (count(a) * count(b))

In `hug hug pug my`, BPE takes u + g, seen 3 times. WordPiece takes m + ##y, seen once but never apart.
Ties go to the pair that comes first in the text.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Literal, NamedTuple, Self

import regex

from playground.problems import check_text
from playground.runtime.cache import lazy

Criterion = Literal["bpe", "wordpiece"]
_WORD = regex.compile(r"[^\s\p{P}]+")


class Piece(NamedTuple):
    text: str
    continues: bool = False
    """WordPiece tells a piece inside a word from the same letters at its start, and writes it with ##."""


Word = tuple[Piece, ...]


class Pair(NamedTuple):
    left: Piece
    right: Piece
    together: int
    left_count: int
    right_count: int

    @property
    def joined(self) -> Piece:
        return Piece(self.left.text + self.right.text, self.left.continues)

    @property
    def score(self) -> Fraction:
        """WordPiece's."""
        return Fraction(self.together, self.left_count * self.right_count)


@dataclass(frozen=True)
class Merging:
    criterion: Criterion
    words: dict[Word, int]
    """Each distinct word as it is split now, and how often it occurs."""
    alphabet: frozenset[Piece]
    merges: tuple[Pair, ...] = ()

    @classmethod
    def start(cls, text: str, criterion: Criterion = "bpe") -> Self:
        """Words end at white space and punctuation."""
        check_text(text)
        words = Counter(
            tuple(Piece(character, criterion == "wordpiece" and n > 0) for n, character in enumerate(word))
            for word in _WORD.findall(text)
        )
        return cls(criterion, words, frozenset(piece for word in words for piece in word))

    @property
    def vocab_size(self) -> int:
        return len(self.alphabet | {pair.joined for pair in self.merges})

    @property
    def token_count(self) -> int:
        return sum(len(word) * times for word, times in self.words.items())

    @lazy
    def pairs(self) -> list[Pair]:
        """In the order that they first occur."""
        pieces: Counter[Piece] = Counter()
        pairs: Counter[tuple[Piece, Piece]] = Counter()
        for word, times in self.words.items():
            for piece in word:
                pieces[piece] += times
            for pair in pairwise(word):
                pairs[pair] += times
        return [Pair(a, b, times, pieces[a], pieces[b]) for (a, b), times in pairs.items()]

    @property
    def ranked(self) -> list[Pair]:
        """Best first. Equal fractions of whole numbers divide to equal floats, so ties stay ties."""
        if self.criterion == "bpe":
            return sorted(self.pairs, key=lambda pair: -pair.together)
        return sorted(self.pairs, key=lambda pair: -pair.together / (pair.left_count * pair.right_count))

    def step(self) -> "Merging":
        """After one more merge. Once every word is one piece, nothing changes."""
        if not self.pairs:
            return self
        best = self.ranked[0]
        words = {
            tuple(best.joined if len(run) == 2 else run[0] for run in runs(word, best)): times
            for word, times in self.words.items()
        }
        return Merging(self.criterion, words, self.alphabet, (*self.merges, best))


def runs(word: Word, pair: Pair | None) -> Iterator[Word]:
    """A word's pieces one by one, except that each occurrence of `pair`, from the left, comes as two."""
    index, wanted = 0, pair and (pair.left, pair.right)
    while index < len(word):
        size = 2 if word[index : index + 2] == wanted else 1
        yield word[index : index + size]
        index += size
