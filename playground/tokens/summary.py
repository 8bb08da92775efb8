"""What a tokenizer makes of a text, in figures: how long it gets, and what is lost on the way."""

from collections import Counter
from dataclasses import dataclass

import regex

from playground.tokens.display.labels import GRAPHEME
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Tokens

_JOINS = regex.compile(r"[^\p{GCB=Other}\p{GCB=Control}\p{GCB=LF}\p{GCB=LV}\p{GCB=LVT}]")
"""Without any of these, each code point is a character as the reader sees it."""


@dataclass(frozen=True)
class Change:
    typed: str
    seen: str
    times: int


@dataclass(frozen=True)
class Summary:
    characters: int
    """Code points."""
    tokens: int
    split_characters: int
    unknowns: int
    unknown_characters: int
    dropped: Counter[str]
    changes: tuple[Change, ...]
    """What normalisation rewrote, commonest first."""
    keeps_white_space: bool
    lossless: bool

    @property
    def characters_per_token(self) -> float:
        return self.characters / self.tokens if self.tokens else 0.0

    @property
    def flattered(self) -> bool:
        """The count is low partly because some of the text never reaches the model."""
        return bool(self.unknowns or self.dropped)


def summarize(tokenizer: Tokenizer, tokens: Tokens) -> Summary:
    text, exact = tokens.text, tokens.lossless
    typed = Counter() if exact else Counter(GRAPHEME.findall(text) if _JOINS.search(text) else text)
    spelled = "" if exact else tokens.vocabulary.join(tokens.ids).decode(errors="ignore")
    spaces = {" ", *(character for grapheme in typed for character in grapheme if character.isspace())}
    changes = [Change(grapheme, _seen(tokenizer, grapheme), n) for grapheme, n in typed.most_common()]
    # Offsets miss what vanishes from the middle of a token.
    vanished = Counter({change.typed: change.times for change in changes if not change.seen})
    return Summary(
        characters=len(text),
        tokens=len(tokens),
        split_characters=tokens.split_characters,
        unknowns=tokens.unknowns,
        unknown_characters=len(tokens.unknown_text),
        dropped=Counter(tokens.dropped_text) | vanished,
        changes=tuple(change for change in changes if change.seen not in ("", change.typed)),
        keeps_white_space=exact or all(spelled.count(space) == text.count(space) for space in spaces),
        lossless=exact,
    )


def _seen(tokenizer: Tokenizer, grapheme: str) -> str:
    """Spaces around it are the tokenizer's own, put there to mark a word."""
    if grapheme.isspace():
        return grapheme
    spelling, normal = tokenizer.vocabulary.spelling, tokenizer.normalize(grapheme)
    seen = "".join(character for character in normal if set(character.encode()).isdisjoint(tokenizer.lacking))
    seen = seen.replace(spelling.space, " ") if spelling.space else seen
    return seen.strip(" ") or seen
