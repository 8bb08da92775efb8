"""The store, within the server's limits."""

from playground.runtime import store
from playground.runtime.store import OWN, OWN_NAME, Item, Kind
from playground.ui.host import limits

__all__ = ["OWN", "OWN_NAME", "Item", "Kind", "Store"]


class Store(store.Store):
    def __init__(self) -> None:
        super().__init__(
            budget=limits.STORED_BYTES_IN_ALL,
            quota=limits.STORED_BYTES_PER_VISITOR,
            most_items=limits.STORED_ITEMS_PER_VISITOR,
            seconds=limits.STORED_SECONDS,
        )
