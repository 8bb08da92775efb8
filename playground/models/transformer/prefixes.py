"""Which slot of the key-value pool holds which token of which context.

Contexts form a tree, one slot a token, so all that start alike share their start. Going back,
editing a prompt's end, looking ahead and several samples of one prompt are all just paths in it.
"""

import numpy as np

from playground.models.predictor import Context

_ROOT = -1


class PrefixTree:
    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.most_taken = 0
        """The most slots ever in use at once. Freed slots are reused first, so no others were written."""
        self._slot_of: dict[tuple[int, int], int] = {}  # (parent's slot, token id) -> slot
        self._key_of: dict[int, tuple[int, int]] = {}
        self._free = list(reversed(range(capacity)))
        self._depth = np.zeros(capacity, np.int64)
        self._used = np.zeros(capacity, np.int64)
        self._now = 0
        self._held = 0

    def begin_pass(self) -> None:
        self._now += 1
        self._held = 0

    def find(self, ids: Context) -> list[int]:
        """The slots of the longest start of `ids` that is held."""
        path, slot = [], _ROOT
        for token_id in ids:
            if (slot := self._slot_of.get((slot, token_id), _ROOT)) == _ROOT:
                break
            path.append(slot)
        return path

    def hold(self, path: list[int], more: int) -> bool:
        """Keep `path` through this pass with room for `more` slots, if the pool is large enough."""
        needed = more + int(np.count_nonzero(self._used[path] != self._now))
        if self._held + needed > self.capacity:
            return False
        self._held += needed
        self._used[path] = self._now
        if len(self._free) < more:
            self._evict(max(more - len(self._free), self.capacity // 32))
        return True

    def extend(self, path: list[int], ids: Context) -> list[int]:
        """Give slots to the tokens `ids` that follow a held `path`."""
        slots, parent = [], path[-1] if path else _ROOT
        for depth, token_id in enumerate(ids, len(path)):
            slot = self._free.pop()
            self._slot_of[parent, token_id], self._key_of[slot] = slot, (parent, token_id)
            self._depth[slot], self._used[slot] = depth, self._now
            slots.append(parent := slot)
        self.most_taken = max(self.most_taken, len(self._key_of))
        return slots

    def release(self, slots: list[int]) -> None:
        """Forget `slots`, which must include all that hangs from them."""
        for slot in slots:
            del self._slot_of[self._key_of.pop(slot)]
        self._free += slots

    def _evict(self, count: int) -> None:
        # A path is always used whole, so a parent is never older than its child.
        # Oldest first and then deepest first therefore never orphans a token.
        taken = np.fromiter(self._key_of, np.int64)
        idle = taken[self._used[taken] != self._now]
        self.release(idle[np.lexsort((-self._depth[idle], self._used[idle]))[:count]].tolist())
