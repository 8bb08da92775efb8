"""Cut a run into words, each a run of whole tokens.

In a language that has spaces, a word goes up to the next space or punctuation: ` E` `iff` `el` is one.
Anywhere else it is one token, or the tokens that share a character.
"""

from collections.abc import Container, Iterator
from typing import NamedTuple

import regex

from playground.tokens.display.groups import extents, group_at, group_start
from playground.tokens.tokens import Tokens

_UNSPACED = r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Line_Break=SA}\p{Tibetan}\p{Yi}]"
"""Chinese, Japanese, the scripts of South East Asia, and the like."""
_LETTER = regex.compile(rf"\p{{M}}(?<!{_UNSPACED})|(?!{_UNSPACED})[\p{{L}}\p{{N}}]")


class Segment(NamedTuple):
    text: str
    start: int
    """Where `text` starts in the run's text."""
    positions: range
    """Of its tokens, in the run's ids."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def words(
    prompt: Tokens, continuation: Tokens, *, shift: int, first: int = 0, kept: Container[int] = ()
) -> list[Segment]:
    """The words from the prompt's token `first` on. `shift` ids come before the prompt.

    The prompt's tokens in `kept`, special tokens and an unfinished character are in no word.
    """
    start = group_start(prompt, int(prompt.offsets[first, 0])) if first else 0
    found: list[Segment] = []
    for segment in (
        *_segments(prompt, start, start, shift, kept),
        *_segments(continuation, 0, len(prompt.text), shift + len(prompt), ()),
    ):
        if found and _same_word(before := found[-1], segment):
            positions = range(before.positions.start, segment.positions.stop)
            found[-1] = Segment(before.text + segment.text, before.start, positions)
        else:
            found.append(segment)
    return [word for word in found if word.text]


def _segments(tokens: Tokens, start: int, place: int, shift: int, kept: Container[int]) -> Iterator[Segment]:
    """Pieces that tear neither a token nor a character. `start` is at `place` in the run's text."""
    for extent in extents(tokens, start):
        group, indices = group_at(tokens, extent), range(extent.first, extent.stop)
        text = group.text.encode(errors="surrogateescape").decode(errors="backslashreplace")
        is_control = any(token.special and not token.unknown for token in group.tokens)
        if indices and group.fate != "pending" and not is_control and not any(i in kept for i in indices):
            yield Segment(text, place, range(shift + extent.first, shift + extent.stop))
        place += len(text)


def _same_word(before: Segment, after: Segment) -> bool:
    """A space that is a token by itself starts the word after it, as in ` ` `1` `8` `8` `9`."""
    if (before.end, before.positions.stop) != (after.start, after.positions.start):
        return False
    goes_on = before.text in ("", " ") or _LETTER.match(before.text[-1])
    return bool(goes_on and _LETTER.match(after.text))
