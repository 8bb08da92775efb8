"""Words as people guess them: those of a text, how a guess may be written, and which guesses are equal."""

import unicodedata
from itertools import chain, product
from typing import NamedTuple

import regex

from playground.tokens.formats import mecab
from playground.tokens.segmenting import JAPANESE, SPACED_LETTER, find_words

_CONTEXT = 50
"""Characters."""
_LONGEST_COMPOUND = 8
"""Kana."""
KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}ー]+")
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
_TO_KATAKANA = {code: code + 0x60 for code in (*range(ord("ぁ"), ord("ゖ") + 1), ord("ゝ"), ord("ゞ"))}
_TO_HIRAGANA = {katakana: hiragana for hiragana, katakana in _TO_KATAKANA.items()}
_INVISIBLE = regex.compile(r"(?![\s\u200d])[\p{Cc}\p{Cf}]")
"""U+200D joins emoji, so it stays."""
_SPACE_IN_JAPANESE = regex.compile(rf"(?<={JAPANESE}) (?={JAPANESE})")
_OPENING = regex.compile(r'^[\p{Ps}\p{Pi}"¿¡ ]+')
_CLOSING = regex.compile(r"""(?r)[\p{Terminal_Punctuation}\p{Pe}\p{Pf}"'~〜 ]+$""")
_UNSEEN = regex.compile(r"[ \u200d\p{Variation_Selector}]")
_KANJI = regex.compile(r"\p{Han}")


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
    if KANA.fullmatch(guess):
        forms += [guess.translate(_TO_HIRAGANA), guess.translate(_TO_KATAKANA)]
    if regex.search(JAPANESE, text):
        forms.append(guess.translate(_FULL_WIDTH))
    return [space + form for space in spaces_between(text, guess) for form in dict.fromkeys(forms)]


def tidy(guess: str) -> str:
    """In the usual width, with single spaces, nothing invisible, and no punctuation around a word."""
    words = unicodedata.normalize("NFKC", _INVISIBLE.sub("", guess)).split()
    spaced = _SPACE_IN_JAPANESE.sub("", " ".join(words))
    return _OPENING.sub("", _CLOSING.sub("", spaced)) or spaced


def key_of(guess: str) -> str:
    """Equal for guesses that differ only in width, case, spaces, closing punctuation or kind of kana."""
    return _UNSEEN.sub("", tidy(guess).casefold()).replace("’", "'").translate(_TO_HIRAGANA)


def in_kanji(kana: str) -> list[str]:
    """What is read so. The dictionary lacks 図書館 and お茶, so any two of its words may be joined."""

    def written(part: str) -> list[str]:
        return [part.translate(_TO_HIRAGANA), *filter(_KANJI.search, mecab.homophones(part))]

    whole = kana.translate(_TO_KATAKANA)
    joints = range(1, len(whole)) if len(whole) <= _LONGEST_COMPOUND else ()
    compounds = (map("".join, product(written(whole[:n]), written(whole[n:]))) for n in joints)
    return list(filter(_KANJI.search, chain(written(whole), *compounds)))


def right_keys(word: str) -> set[str]:
    """Of the guesses that are right for `word`: itself and, if it has kanji, its readings in kana."""
    readings = mecab.readings(_UNSEEN.sub("", tidy(word))) if _KANJI.search(word) else ()
    return set(map(key_of, (word, *readings)))
