"""What visitors have uploaded or trained. Each is held in memory only, for its owner only, and expires."""

import re
import secrets
from dataclasses import dataclass
from typing import Any, Literal

from playground.problems import Problem
from playground.runtime.cache import MB, Cache
from playground.ui.host import limits

OWN = "own:"
"""Starts a belonging's name in a scene."""
OWN_NAME = re.compile(OWN + "[0-9a-f]{16}")
Kind = Literal["file", "tokenizer", "model"]


@dataclass(frozen=True)
class Item:
    name: str
    kind: Kind
    title: str
    value: Any
    nbytes: int


class Store:
    def __init__(self) -> None:
        self._held: Cache[tuple[str, str], Item] = Cache(
            limits.STORED_BYTES_IN_ALL, lambda item: item.nbytes + 4096, limits.STORED_SECONDS
        )

    def keep(self, visitor: str, kind: Kind, title: str, value: object, nbytes: int) -> Item:
        """Beyond a visitor's share, what they used longest ago makes room."""
        share = limits.STORED_BYTES_PER_VISITOR
        if nbytes > share:
            raise Problem("too_big_to_keep", f"{title} is too large to keep", name=title, limit=share // MB)
        held = self.of(visitor)
        while (
            len(held) >= limits.STORED_ITEMS_PER_VISITOR or nbytes + sum(item.nbytes for item in held) > share
        ):
            self._held.pop((visitor, held.pop(0).name))
        name = OWN + secrets.token_hex(8)
        return self._held.put((visitor, name), Item(name, kind, title, value, nbytes))

    def get(self, visitor: str, name: str, kind: Kind) -> Item:
        item = self._held.get((visitor, name))
        if item is None or item.kind != kind:
            raise Problem("expired", f"{name} has expired or is someone else's")
        return item

    def of(self, visitor: str, kind: Kind | None = None) -> list[Item]:
        """From the one used longest ago."""
        return [
            item for (owner, _), item in self._held.items() if owner == visitor and kind in (None, item.kind)
        ]
