"""Pages of a long text. They depend on the text alone, so two models show the same passage."""

from collections.abc import Iterator
from itertools import takewhile

from playground.cache import lazy
from playground.tokens.groups import Group, group_start, groups
from playground.tokens.tokens import Tokens

_PAGE_BYTES = 600


class Pages:
    """Numbered from 1. A character that would lie across two pages is whole on the second."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens

    @lazy
    def count(self) -> int:
        return -(-len(self._tokens.text) // self._characters)

    def groups(self, number: int) -> Iterator[Group]:
        found = groups(self._tokens, self._start(number))
        if number == self.count:
            return found
        end = self._start(number + 1)
        return takewhile(lambda group: group.start < end, found)

    def holding(self, index: int) -> int:
        """The page of token `index`."""
        start = int(self._tokens.offsets[index, 0])
        number = min(start // self._characters + 1, self.count)
        while number < self.count and self._start(number + 1) <= start:
            number += 1
        return number

    def _start(self, number: int) -> int:
        return group_start(self._tokens, (number - 1) * self._characters)

    @lazy
    def _characters(self) -> int:
        text = self._tokens.text
        return _PAGE_BYTES * len(text) // len(text.encode())
