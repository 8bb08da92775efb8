"""What visitors have uploaded or trained. Each item is held in memory only, for its owner only, and expires.

Nothing in use is ever pushed out: when there is no room, the newcomer is refused.
Equal items share one value. Each owner's quota counts it in full, and the server's budget counts it once.
"""

import math
import re
import secrets
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from cachetools import TTLCache

from playground.problems import Problem
from playground.runtime.cache import MB
from playground.runtime.memory import expire_regularly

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


class Store:
    def __init__(self, *, budget: int, quota: int, most_items: int, seconds: float) -> None:
        """`quota`, in bytes, and `most_items` are for each visitor. What is unused for `seconds` expires."""
        self._budget, self._quota, self._most_items = budget, quota, most_items
        self._items: TTLCache[tuple[str, str], Item] = TTLCache(math.inf, seconds)
        """By visitor and name."""
        self._lock = threading.Lock()
        expire_regularly(self)

    def keep(
        self, visitor: str, kind: Kind, title: str, value: object, nbytes: int, identity: str = ""
    ) -> Item:
        name, limit = OWN + secrets.token_hex(8), self._quota // MB
        if nbytes > self._quota:
            raise Problem("too_big_to_keep", f"{title} is too large to keep", name=title, limit=limit)
        new = Item(name, kind, title, value, nbytes, identity or name)
        with self._lock, self._items.timer:  # The clock stands still, so nothing expires meanwhile.
            held = dict(self._items.items())
            new.value = next((item.value for item in held.values() if item.content == new.content), value)
            own = {key: item for key, item in held.items() if key[0] == visitor}
            while len(own) >= self._most_items or _bytes_of([new, *own.values()]) > self._quota:
                if (key := _first_released(own)) is None:
                    message = f"there is no room for {title} beside what this visitor has"
                    raise Problem("own_store_full", message, name=title, count=self._most_items, limit=limit)
                del own[key], held[key]
            while _bytes_of([new, *held.values()]) + _BYTES_PER_ITEM * (len(held) + 1) > self._budget:
                if (key := _first_released(held)) is None:
                    raise Problem("server_full", "the server has no room for more")
                del held[key]
            for key in self._items.keys() - held.keys():
                del self._items[key]
            self._items[visitor, name] = new
        return new

    def get(self, visitor: str, name: str, kind: Kind) -> Item:
        with self._lock:
            item = self._items.get((visitor, name))
            if item is None or item.kind != kind:
                raise Problem("expired", f"{name} has expired or is someone else's")
            self._items[visitor, name] = item  # Use puts its expiry off.
            item.released = False  # Undo, or a copy of the page in another browser tab, has brought it back.
            return item

    def shared(self, kind: Kind, identity: str) -> Any:
        """The value that any visitor holds under `identity`, or None."""
        with self._lock, self._items.timer:
            equal = (item for item in self._items.values() if (item.kind, item.identity) == (kind, identity))
            return next((item.value for item in equal), None)

    def release(self, visitor: str, names: Iterable[str], kind: Kind = "file") -> None:
        """Those of that kind stay only until their room is needed."""
        with self._lock:
            for name in names:
                if (item := self._items.get((visitor, name))) and item.kind == kind:
                    self._items[visitor, name] = item
                    item.released = True

    def of(self, visitor: str, kind: Kind | None = None) -> list[Item]:
        """From the one used longest ago."""
        with self._lock, self._items.timer:
            owned = [self._items[key] for key in self._items if key[0] == visitor]
        return [item for item in owned if kind in (None, item.kind)]

    def expire(self) -> None:
        with self._lock:
            self._items.expire()


def _bytes_of(items: list[Item]) -> int:
    return sum({item.content: item.nbytes for item in items}.values())


def _first_released(items: dict[tuple[str, str], Item]) -> tuple[str, str] | None:
    return next((key for key, item in items.items() if item.released), None)
