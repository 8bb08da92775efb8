"""Pages of a long text. They depend on the text alone, so two models show the same passage."""

import math

from playground.tokens.display.groups import Extent, extents_between
from playground.tokens.tokens import Tokens

_PAGE_BYTES = 360
"""Bytes are nearer to tokens than characters are, so Japanese and English pages look equally full."""


class Pages:
    """Numbered from 1. A group that lies across two pages is whole on both."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._characters = _PAGE_BYTES * len(tokens.text) // len(tokens.text.encode())
        self.count = math.ceil(len(tokens.text) / self._characters)

    def extents(self, number: int) -> list[Extent]:
        end = number * self._characters if number < self.count else math.inf
        return extents_between(self._tokens, (number - 1) * self._characters, end)

    def holding(self, index: int) -> int:
        """The page of token `index`."""
        return min(int(self._tokens.offsets[index, 0]) // self._characters + 1, self.count)
