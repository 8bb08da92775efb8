"""What a vocabulary holds: its tokens by script, and how much of Japanese has a token of its own."""

from collections import Counter
from dataclasses import dataclass

import regex
from kanji_lists import JOYO

from playground.tokens.display.labels import is_utf8
from playground.tokens.vocabulary import Vocabulary

_PATTERNS = {
    "kanji": r"\p{Han}",
    "hiragana": r"\p{Hiragana}",
    "katakana": r"\p{Katakana}",
    "hangul": r"\p{Hangul}",
    "latin": r"\p{Latin}",
    "cyrillic": r"\p{Cyrillic}",
    "arabic": r"\p{Arabic}",
    "other_letters": r"[\p{L}--\p{Script=Common}]",
    "digits": r"\p{N}",
    "symbols": r"\S",
    "white_space": r"\s",
}
_SCRIPTS = {script: regex.compile(pattern, regex.V1) for script, pattern in _PATTERNS.items()}
SCRIPTS = (*_SCRIPTS, "bytes", "special")
"""A token is of the first that it has a character of. "bytes" is not whole characters, or a fallback byte."""
JOYO_KANJI = "".join(sorted("".join(JOYO).translate(str.maketrans("𠮟塡剝頰", "叱填剥頬"))))
"""The 2,136 kanji for general use, as Japan's government listed them in 2010.

Four have a listed form that JIS X 0208 lacks. They are taken in its form, which is what people type.
"""
KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_LONGEST = 20


@dataclass(frozen=True)
class Contents:
    scripts: dict[str, int]
    """How many tokens are of each of `SCRIPTS`. Each token is counted once, so 食べる is under kanji."""
    with_kanji: int
    with_kana: int
    """Tokens that have any hiragana or katakana, beside kanji or not."""
    joyo_whole: str
    """The jōyō kanji that have a token of their own."""
    joyo_lacking: str
    """The others. Alone, each is spelled in bytes or is unknown."""
    longest_japanese: tuple[int, ...]
    """The ids of the tokens with kana that have the most characters, longest first."""


def contents(vocabulary: Vocabulary) -> Contents:
    """Japanese is told by kana, since a token of kanji alone may as well be Chinese."""
    scripts: Counter[str] = Counter()
    texts: dict[int, str] = {}
    for token_id, (piece, data) in enumerate(zip(vocabulary.pieces[:], vocabulary.data[:], strict=True)):
        if token_id in vocabulary.special:
            scripts["special"] += 1
        elif data and (vocabulary.spelling.is_fallback_byte(piece) or not is_utf8(data)):
            scripts["bytes"] += 1
        elif data:
            text = texts[token_id] = data.decode()
            scripts[next(script for script, pattern in _SCRIPTS.items() if pattern.search(text))] += 1

    whole = set(texts.values())
    with_kana = [token_id for token_id, text in texts.items() if KANA.search(text)]
    return Contents(
        scripts={script: scripts[script] for script in SCRIPTS},
        with_kanji=scripts["kanji"],
        with_kana=len(with_kana),
        joyo_whole="".join(kanji for kanji in JOYO_KANJI if kanji in whole),
        joyo_lacking="".join(kanji for kanji in JOYO_KANJI if kanji not in whole),
        longest_japanese=tuple(sorted(with_kana, key=lambda n: -len(texts[n].strip()))[:_LONGEST]),
    )
