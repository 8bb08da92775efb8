"""What visitors have uploaded or trained. Each item is held in memory only, for its owner only, and expires.

Nothing in use is ever pushed out: when there is no room, the newcomer is refused.
Equal items share one value. Each owner's limit counts it in full, and the server's counts it once.
"""

import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from playground.problems import Problem
from playground.runtime.cache import MB
from playground.runtime.holdings import Holdings
from playground.ui.host import limits

OWN = "own:"
"""Starts a stored item's name in a scene."""
OWN_NAME = re.compile(OWN + "[0-9a-f]{16}")
Kind = Literal["file", "tokenizer", "model"]
_BYTES_PER_ITEM = 64 * 1024
"""More than an empty item takes. It also bounds their number, since they are searched one by one."""


@dataclass
class Item:
    name: str
    kind: Kind
    title: str
    value: Any
    nbytes: int
    identity: str
    """Equal for equal contents, so that forty uploads of one novel are read once."""
    released: bool = False
    """It was refused, replaced or removed. It stays until its room is needed."""

    @property
    def content(self) -> tuple[str, ...]:
        """What equal items have in common. A tokenizer or a model knows its title, and a file does not."""
        return self.kind, self.identity, "" if self.kind == "file" else self.title


def _bytes_of(items: list[Item]) -> int:
    return sum({item.content: item.nbytes for item in items}.values())


def _sharing_its_value(item: Item, held: Iterable[Item]) -> Item:
    return next((replace(item, value=other.value) for other in held if other.content == item.content), item)


class Store:
    def __init__(self) -> None:
        self._held: Holdings[tuple[str, str], Item] = Holdings(
            limits.STORED_BYTES_IN_ALL,
            limits.STORED_SECONDS,
            size=lambda items: _bytes_of(items) + _BYTES_PER_ITEM * len(items),
            disposable=lambda item: item.released,
        )

    def keep(
        self, visitor: str, kind: Kind, title: str, value: object, nbytes: int, identity: str = ""
    ) -> Item:
        share, most = limits.STORED_BYTES_PER_VISITOR, limits.STORED_ITEMS_PER_VISITOR
        if nbytes > share:
            raise Problem("too_big_to_keep", f"{title} is too large to keep", name=title, limit=share // MB)
        name = OWN + secrets.token_hex(8)
        new = Item(name, kind, title, value, nbytes, identity or name)
        held = sorted(self.of(visitor), key=lambda item: not item.released)
        while len(held) >= most or _bytes_of([new, *held]) > share:
            if not held[0].released:
                message = f"there is no room for {title} beside what this visitor has"
                raise Problem("own_store_full", message, name=title, count=most, limit=share // MB)
            self._held.discard((visitor, held.pop(0).name))
        item = self._held.add((visitor, name), new, _sharing_its_value)
        if item is None:
            raise Problem("server_full", "the server has no room for more")
        return item

    def get(self, visitor: str, name: str, kind: Kind) -> Item:
        item = self._held.get((visitor, name))
        if item is None or item.kind != kind:
            raise Problem("expired", f"{name} has expired or is someone else's")
        item.released = False  # A copy of the page in another browser tab may still be using it.
        return item

    def release(self, visitor: str, names: Iterable[str], kind: Kind = "file") -> None:
        """Those of that kind stay only until their room is needed."""
        for name in names:
            if (item := self._held.get((visitor, name))) and item.kind == kind:
                item.released = True

    def of(self, visitor: str, kind: Kind | None = None) -> list[Item]:
        """From the one used longest ago."""
        owned = self._held.items(lambda key: key[0] == visitor)
        return [item for _, item in owned if kind in (None, item.kind)]
