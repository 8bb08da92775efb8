"""Added tokens are picked out of a text first. The algorithm gets only what lies between them."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from playground.tokens.tokens import Encoded


@dataclass(frozen=True)
class AddedToken:
    """The fields are those of a `tokenizer.json`."""

    content: str
    special: bool = False
    lstrip: bool = False
    """It takes in the white space before it."""
    rstrip: bool = False
    single_word: bool = False
    normalized: bool = False

    @classmethod
    def read(cls, value: str | dict[str, Any], *, special: bool = False) -> Self:
        fields: dict[str, Any] = {"content": value} if isinstance(value, str) else value
        special = special or bool(fields.get("special"))
        flags = {flag: bool(fields.get(flag)) for flag in ("lstrip", "rstrip", "single_word")}
        return cls(fields["content"], special, **flags, normalized=fields.get("normalized", not special))


class AddedTokens:
    def __init__(self, tokens: Mapping[int, AddedToken]) -> None:
        self._by_content = {token.content: (n, token) for n, token in tokens.items() if token.content}
        longest_first = sorted(self._by_content, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")

    def occur_in(self, text: str) -> bool:
        return bool(self._by_content and self._pattern.search(text))

    def find(self, text: str) -> Iterator[tuple[int, int, int]]:
        """The id, start and end of each one in `text`."""
        end = 0
        for match in self._pattern.finditer(text):
            token_id, token = self._by_content[match[0]]
            start, stop = match.span()
            if start < end or (token.single_word and _touches_word(text, start, stop)):
                continue
            if token.lstrip:
                start = end + len(text[end:start].rstrip())
            end = stop
            while token.rstrip and text[end : end + 1].isspace():
                end += 1
            yield token_id, start, end

    def encode(self, text: str, encode_part: Callable[[str, bool], Encoded]) -> Encoded:
        """`encode_part` gets each stretch between them, and whether it starts the text."""
        if not self.occur_in(text):
            return encode_part(text, True)
        parts: list[tuple[int, Encoded]] = []
        done = 0
        for token_id, start, end in self.find(text):
            parts += [(done, encode_part(text[done:start], done == 0)), (start, _one(token_id, end - start))]
            done = end
        parts.append((done, encode_part(text[done:], done == 0)))

        def offsets() -> ArrayLike:
            return np.concatenate([start + np.reshape(own(), (-1, 2)) for start, (_, own) in parts])

        return [token_id for _, (ids, _) in parts for token_id in ids], offsets


def _one(token_id: int, length: int) -> Encoded:
    return [token_id], lambda: [(0, length)]


def _touches_word(text: str, start: int, end: int) -> bool:
    return bool(re.search(r"\w", text[max(start - 1, 0) : start] + text[end : end + 1]))
