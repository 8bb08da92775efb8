"""The model's own probability of each guess, however many tokens it takes, and its own guesses."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from playground.generation.run import Run, prefetch_logits
from playground.generation.word_probability import Ids, bits_of, ids_of, steps_of
from playground.runtime.fingerprint import fingerprint
from playground.ui.framework.cache import cached
from playground.ui.host import limits
from playground.ui.widgets.guesses.wording import KANA, Piece, cut, in_kanji, spellings

_GUESSES_AT_ONCE = 16
_BEAMS = 8
_LONGEST_WORD = 9
"""Tokens. Three Japanese characters may take so many bytes."""


class Weighed(NamedTuple):
    spelling: str
    """With the space before it, if it has one."""
    tokens: int
    bits: float

    @property
    def probability(self) -> float:
        return 2**-self.bits


def weigh(run: Run, guesses: Sequence[str]) -> list[Weighed]:
    """Each guess in the spelling that the model finds likeliest after the run, at T = 1 and with no cut."""
    known = _figures(run)
    new = [guess for guess in dict.fromkeys(guesses) if fingerprint(guess) not in known]
    for first in range(0, len(new), _GUESSES_AT_ONCE):
        batch = new[first : first + _GUESSES_AT_ONCE]
        forms = [[ids_of(run, form) for form in spellings(run.text, guess)] for guess in batch]
        known.update(zip(map(fingerprint, batch), _likeliest(run, forms), strict=True))
    figures = (known[fingerprint(guess)] for guess in guesses)
    return [
        Weighed(spellings(run.text, guess)[form], tokens, bits)
        for guess, (form, tokens, bits) in zip(guesses, figures, strict=True)
    ]


def weigh_as_read(run: Run, guesses: Sequence[str]) -> list[Weighed]:
    """As `weigh`, but a guess in kana is the likeliest word that is read so."""
    weighed = weigh(run, guesses)
    for n, guess in enumerate(guesses):
        if KANA.fullmatch(guess) and (found := _likelier_in_kanji(run, guess, weighed[n].bits)):
            weighed[n] = Weighed(in_kanji(guess)[found.form], found.tokens, found.bits)
    return weighed


class _Figures(NamedTuple):
    form: int
    """Which of the guess's spellings."""
    tokens: int
    bits: float


@cached(lambda figures: 250 * limits.CLASS_STUDENTS)
def _figures(run: Run) -> dict[str, _Figures]:
    """Empty at first, and filled by `weigh`. Guesses are known by their fingerprints, so none is kept."""
    return {}


@cached(lambda figures: 0)
def _likelier_in_kanji(run: Run, kana: str, to_beat: float) -> _Figures | None:
    """Thousands of words may be read so, so this is a beam search through their tokens."""
    forms = {ids_of(run, word): form for form, word in enumerate(in_kanji(kana))}
    best, length = None, 0
    while forms:
        length += 1
        bits = _bits_of(run, list({ids[:length] for ids in forms}))
        for ids in sorted(bits.keys() & forms.keys()):
            form = forms.pop(ids)
            if bits[ids] < to_beat:
                best, to_beat = _Figures(form, length, bits[ids]), bits[ids]
        starts = sorted((bits[start], start) for start in {ids[:length] for ids in forms})
        beams = [start for cost, start in starts[:_BEAMS] if cost < to_beat]
        forms = {ids: form for ids, form in forms.items() if ids[:length] in beams}
    return best


def _likeliest(run: Run, forms: list[list[Ids]]) -> list[_Figures]:
    """Of each guess's spellings, the one with the likeliest first token is weighed first.

    Another is weighed only if its first token alone costs less than that whole spelling.
    """
    at_least = _bits_of(run, [ids[:1] for spelled in forms for ids in spelled])
    leaders = [min(spelled, key=lambda ids: at_least[ids[:1]]) for spelled in forms]
    bits = _bits_of(run, leaders)
    rivals = [
        ids
        for spelled, leader in zip(forms, leaders, strict=True)
        for ids in spelled
        if ids != leader and at_least[ids[:1]] < bits[leader]
    ]
    bits |= _bits_of(run, rivals)
    best = [min(spelled, key=lambda ids: bits.get(ids, math.inf)) for spelled in forms]
    return [
        _Figures(spelled.index(ids), len(ids), bits.get(ids, math.inf))
        for spelled, ids in zip(forms, best, strict=True)
    ]


def _bits_of(run: Run, paths: Sequence[Ids]) -> dict[Ids, float]:
    return dict(zip(paths, map(bits_of, steps_of(run, paths)), strict=True))


def likely_words(run: Run, count: int) -> list[str]:
    """The word that each of the likeliest tokens begins, finished greedily. Punctuation begins none."""

    def pieces(path: Run) -> list[Piece]:
        written = path.text[len(run.text) :].lstrip(" ")
        return cut(written, path.text.removesuffix(written))

    def is_unfinished(path: Run) -> bool:
        first, *rest = pieces(path)
        return not (path.ended or first.given or rest[1:] or (rest and rest[0].given))

    paths = [run.choose(token_id) for token_id in run.distribution().order[:count].tolist()]
    for _ in range(_LONGEST_WORD):
        prefetch_logits([path for path in paths if is_unfinished(path)])
        paths = [path.choose(int(path.logits.argmax())) if is_unfinished(path) else path for path in paths]
    return [first.word for first, *_ in map(pieces, paths) if first.word and not first.given]
