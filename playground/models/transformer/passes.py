"""What the engine is asked, and what every way of running a network can do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from torch import Tensor

from playground.models.predictor import Context
from playground.runtime.cache import MB
from playground.runtime.engine import Runner, Task

_CHUNK_ALONE, _CHUNK_SHARED = 256, 48
_LOGIT_BYTES_AT_ONCE = 48 * MB


@dataclass(eq=False, kw_only=True)
class Query(Task):
    """Asks for the logits after each of `ids[position:]`. If there are none, it only fills the cache."""

    ids: Context
    position: int
    reduce: Callable[[Tensor, int], Any] = lambda logits, _: logits
    """Gets (rows, vocabulary) logits as they come, and the position of their first row."""
    answers: list[Any] = field(default_factory=list)
    turns: int = 0
    """How many passes have worked on it."""

    def answer(self, logits: Tensor, reached: int) -> None:
        """A pass has computed `ids[:reached]`, with these logits from `position` on."""
        self.turns += 1
        if reached > self.position:
            self.answers.append(self.reduce(logits, self.position))
            self.position = reached
        if reached == len(self.ids):
            self.result.set_result(self.answers)


class Passes(Runner, Protocol):
    """Only the engine's thread runs the network. Any thread may read `cached_bytes` or call `clear`."""

    capacity: int | None
    """How many tokens can be cached at once, if that is fixed."""

    def advance(self, tasks: Sequence[Query], *, shared: bool, interrupted: Callable[[], bool]) -> None: ...

    def by_layer(self, ids: Context) -> Tensor:
        """The logit lens at the last position: (layers, vocabulary)."""

    def attention(self, ids: Context) -> Tensor:
        """The last position's attention weights: (layers, heads, tokens)."""

    @property
    def cached_bytes(self) -> int: ...

    def clear(self) -> None:
        """Give back the memory of past contexts."""


class NoSuchView(Exception):
    """This architecture has no stack of layers, or no attention, to show."""


def chunk_size(shared: bool) -> int:
    """Tokens of long prompts in one pass. A pass is the longest that a newcomer has to wait."""
    return _CHUNK_SHARED if shared else _CHUNK_ALONE


def most_logit_rows(vocabulary_size: int) -> int:
    """For one query in one pass."""
    return _LOGIT_BYTES_AT_ONCE // (4 * vocabulary_size)
