"""Which model is B when two are compared and the visitor has named only one."""

from functools import cache

from playground.api import NGRAMS
from playground.corpus import corpus

_SAMPLED_CHARACTERS = 5000


def default_second_model(text: str, first: str, host_default: str) -> str:
    """The built-in n-gram that knows most of `text`. If that is `first`, the host's model comes next."""
    best, *others = sorted(NGRAMS, key=lambda name: -_known_bytes(text, NGRAMS[name]))
    return next(name for name in (best, host_default, *others) if name != first)


def _known_bytes(text: str, language: str) -> int:
    """In a sample from all over `text`. Counting bytes lets a kanji weigh more than a letter."""
    sample, known = text[:: len(text) // _SAMPLED_CHARACTERS + 1], _characters(language)
    return sum(len(character.encode()) for character in sample if character in known)


@cache
def _characters(language: str) -> frozenset[str]:
    return frozenset(corpus(language))
