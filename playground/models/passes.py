"""What the engine's thread is asked, and how one forward pass is shared between those who ask.

Nothing here needs torch: `logits` and `hidden` are the arrays of whichever library runs the network.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from playground.models.prediction import Context
from playground.runtime.cache import MB
from playground.runtime.engine import Runner, Task
from playground.runtime.work import Urgency

_CHUNK_ALONE, _CHUNK_SHARED = 256, 48
_LOGIT_BYTES_AT_ONCE = 48 * MB
_SHORT = 4
"""A query with at most this many tokens to compute is a step: it never waits behind a long prompt."""
_MOST_STEPS = 64


@dataclass(eq=False, kw_only=True)
class Query(Task):
    """Asks for the prediction after each of `ids[position:]`. If there are none, it only fills the cache."""

    ids: Context
    position: int
    reduce: Callable[[Any, Any, int], Any] = lambda logits, hidden, position: logits
    """Runs on the engine's thread, with each pass's rows and the position of the first."""
    answers: list[Any] = field(default_factory=list)
    turns: int = 0
    """How many passes have worked on it."""

    def answer(self, logits: Any, hidden: Any, reached: int) -> None:
        """A pass has computed `ids[:reached]`, with these logits and final states from `position` on."""
        self.turns, self.share = self.turns + 1, reached / len(self.ids)
        if reached > self.position:
            self.answers.append(self.reduce(logits, hidden, self.position))
            self.position = reached
        if reached == len(self.ids):
            self.result.set_result(self.answers)


class Passes(Runner, Protocol):
    """Only the engine's thread runs the network. Any thread may read `cached_bytes` or call `clear`."""

    capacity: int | None
    """How many tokens can be cached at once, if that is fixed."""

    def advance(self, tasks: Sequence[Query], *, shared: bool, interrupted: Callable[[], bool]) -> None:
        """Run one forward pass, and `answer` each query that it has served."""

    @property
    def cached_bytes(self) -> int: ...

    def clear(self) -> None:
        """Free the keys and values of past contexts."""


def schedule(
    cached: Mapping[Query, int], shared: bool, vocabulary_size: int, most: int = _CHUNK_ALONE
) -> Iterator[tuple[Query, int]]:
    """The queries for one batched pass, each with how many of its tokens to reach.

    `cached` says of each waiting query how many of its first tokens are in the key-value cache.
    A slow network takes at `most` so many tokens of prompts.
    """
    ready = {query: min(length, query.position) for query, length in cached.items()}
    left = {query: len(query.ids) - ready[query] for query in cached}
    chunk = min(chunk_size(shared), most)
    urgent = any(query.work.urgency is Urgency.NOW for query in cached)
    budget = {Urgency.NOW: chunk, Urgency.BULK: chunk // 2 if urgent else chunk, Urgency.SPARE: chunk}
    # What a visitor waits for goes shortest first; bulk work goes in order of arrival.
    prompts = [query for query in cached if left[query] > _SHORT]
    for query in sorted(prompts, key=lambda query: (query.work.urgency, query.work.urgency or left[query])):
        if share := min(left[query], budget[query.work.urgency]):
            budget[query.work.urgency] -= share
            yield query, min(ready[query] + share, query.position + most_logit_rows(vocabulary_size))
    steps = [query for query in cached if left[query] <= _SHORT]
    for query in sorted(steps, key=lambda query: query.work.urgency)[:_MOST_STEPS]:
        yield query, len(query.ids)


def chunk_size(shared: bool) -> int:
    """Tokens of long prompts in one pass. A new request waits for the pass, so it is shorter when shared."""
    return _CHUNK_SHARED if shared else _CHUNK_ALONE


def most_logit_rows(vocabulary_size: int) -> int:
    """For one query in one pass."""
    return _LOGIT_BYTES_AT_ONCE // (4 * vocabulary_size)
