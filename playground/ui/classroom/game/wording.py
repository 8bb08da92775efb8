"""Words as a class guesses them: those of the teacher's text, and how a guess may be written."""

from typing import NamedTuple

import regex

from playground.tokens.segmenting import JAPANESE, SPACED_LETTER, find_words

_CONTEXT = 50
"""Characters."""
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}ー]+")
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
_TO_KATAKANA = {code: code + 0x60 for code in (*range(ord("ぁ"), ord("ゖ") + 1), ord("ゝ"), ord("ゞ"))}
TO_HIRAGANA = {katakana: hiragana for hiragana, katakana in _TO_KATAKANA.items()}


class Piece(NamedTuple):
    given: str
    """The spaces and punctuation before the word, which nobody has to guess."""
    word: str


def cut(text: str, after: str = "") -> list[Piece]:
    """The last piece has no word. It holds what follows the last one.

    `after` is what comes before the text, by which MeCab knows how its first word is meant.
    """
    after = after[-_CONTEXT:]
    whole, pieces, reached = after + text, [], len(after)
    for start, end in find_words(whole):
        if end > reached:
            pieces.append(Piece(whole[reached:start], whole[max(start, reached) : end]))
            reached = end
    return [*pieces, Piece(whole[reached:], "")]


def spaces_between(text: str, word: str) -> list[str]:
    """What may stand between a text and its next word, the more usual first."""
    if not text or text[-1].isspace():
        return [""]
    if regex.fullmatch(f"{SPACED_LETTER}{{2}}", text[-1] + word[:1]):
        return [" "]
    if text[-1] in ".,;:!?)" and regex.match(SPACED_LETTER, word):
        return [" ", ""]
    return ["", " "]


def spellings(text: str, guess: str) -> list[str]:
    """The ways to write a guess after `text`, since its case, width, space and kind of kana do not count."""
    forms = [guess, guess.lower(), guess.capitalize(), guess.title(), guess.upper()]
    if _KANA.fullmatch(guess):
        forms += [guess.translate(TO_HIRAGANA), guess.translate(_TO_KATAKANA)]
    if regex.search(JAPANESE, text):
        forms.append(guess.translate(_FULL_WIDTH))
    return [space + form for space in spaces_between(text, guess) for form in dict.fromkeys(forms)]
