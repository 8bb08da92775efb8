"""Count a class's guesses, draw from them, and measure the class's surprise. No model is involved."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from playground.ui.widgets.guesses.wording import key_of, right_keys, tidy

POSSIBLE_WORDS = 50_000
"""Smoothing spreads one extra guess over so many words."""


class Entry(NamedTuple):
    guess: str
    students: int


def count(guesses: Iterable[str]) -> list[Entry]:
    """The commonest guess first, each in its commonest spelling."""
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for guess in guesses:
        spellings[key_of(guess)][tidy(guess)] += 1
    entries = [Entry(group.most_common(1)[0][0], group.total()) for group in spellings.values()]
    return sorted(entries, key=lambda entry: (-entry.students, key_of(entry.guess)))


def right_for(tally: Sequence[Entry], word: str) -> list[Entry]:
    keys = right_keys(word)
    return [entry for entry in tally if key_of(entry.guess) in keys]


def credit(tally: Sequence[Entry], word: str) -> list[Entry]:
    """With the guesses that are right for `word` as one entry, named after the commonest of them."""
    right = right_for(tally, word)
    others = [entry for entry in tally if entry not in right]
    merged = [Entry(right[0].guess, total(right))] if right else []
    return sorted([*merged, *others], key=lambda entry: -entry.students)


def total(tally: Sequence[Entry]) -> int:
    return sum(entry.students for entry in tally)


def students_for(tally: Sequence[Entry], word: str) -> int:
    key = key_of(word)
    return total([entry for entry in tally if key_of(entry.guess) == key])


def draw(tally: Sequence[Entry], number: float) -> Entry:
    """Where a random number in [0, 1) lands, on the guesses laid end to end."""
    edges = list(accumulate(entry.students for entry in tally))
    return tally[bisect_right(edges, number * edges[-1])]


def surprise_bits(tally: Sequence[Entry], word: str) -> float:
    """-log2 of the class's share for `word`, by additive smoothing, so that it is never infinite."""
    right = total(right_for(tally, word))
    return -math.log2((right + 1 / POSSIBLE_WORDS) / (total(tally) + 1))
