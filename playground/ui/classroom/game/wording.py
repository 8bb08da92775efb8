"""Words as a class guesses them: where one ends in a text, and the ways in which a guess may be written."""

from typing import NamedTuple

import regex

JAPANESE = r"[\p{Han}\p{Hiragana}\p{Katakana}ー〆]"
_LETTER = r"[\p{L}\p{M}\p{N}]"
_SPACED_LETTER = rf"(?:(?!{JAPANESE}){_LETTER})"
_MARK = regex.compile("[/／]")
_MARKED_WORD = regex.compile(rf"{_LETTER}+(?:['’-]{_LETTER}+)*")
_WORD = regex.compile(
    r"[\p{Han}〆]+|\p{Hiragana}[\p{Hiragana}ー]*|[\p{Katakana}ー][\p{Katakana}ーｰﾞﾟ]*"
    rf"|{_SPACED_LETTER}+(?:(?:['’-]|(?<=\d)[.,](?=\d)){_SPACED_LETTER}+)*"
)
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


class Piece(NamedTuple):
    given: str
    """The spaces and punctuation before the word, which nobody has to guess."""
    word: str


def cut(text: str) -> list[Piece]:
    """Japanese is cut at its slashes or, if it has none, where the script changes.

    The last piece has no word. It holds what follows the last one.
    """
    is_marked = regex.search(JAPANESE, text) and _MARK.search(text)
    pattern = _MARKED_WORD if is_marked else _WORD
    between = [_MARK.sub("", gap) if is_marked else gap for gap in pattern.split(text)]
    return list(map(Piece, between, [*pattern.findall(text), ""]))


def spaces_between(text: str, word: str) -> list[str]:
    """What may stand between a text and its next word, the more usual first."""
    if not text or text[-1].isspace():
        return [""]
    if regex.fullmatch(f"{_SPACED_LETTER}{{2}}", text[-1] + word[:1]):
        return [" "]
    if text[-1] in ".,;:!?)" and regex.match(_SPACED_LETTER, word):
        return [" ", ""]
    return ["", " "]


def spellings(text: str, guess: str) -> list[str]:
    """The ways to write a guess after `text`, since its case, its width and its space do not count."""
    forms = [guess, guess.lower(), guess.capitalize(), guess.title(), guess.upper()]
    if regex.search(JAPANESE, text):
        forms.append(guess.translate(_FULL_WIDTH))
    return [space + form for space in spaces_between(text, guess) for form in dict.fromkeys(forms)]
