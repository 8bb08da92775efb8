"""Waiting on the event loop, where a thousand can wait without a thread."""

import asyncio


class Signal:
    """Wakes all who are waiting for it."""

    def __init__(self) -> None:
        self._event = asyncio.Event()

    def upcoming(self) -> asyncio.Event:
        """Set by the next `send`. Take it before reading what it guards, so that no change is missed."""
        return self._event

    def send(self) -> None:
        self._event.set()
        self._event = asyncio.Event()
