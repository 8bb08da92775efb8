"""Whole continuations: greedy, sampled and beam-searched, all written in one batch.

A strategy is a value that holds its settings and what it has written so far. `decode` asks the model
about the paths that all of them are waiting on, and moves each on by one token. Whatever it last
yielded can be given to it again, so stopping loses nothing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from playground.generation.run import Run, prefetch_logits
from playground.models.predictor import Context, Logits
from playground.problems import check_number, check_whole
from playground.runtime import work
from playground.sampling.distribution import Floats
from playground.sampling.draw import check_seed, new_seed, random_number
from playground.sampling.sampler import Sampler

_MOST_PATHS = 64
"""In one batch. Each holds a row of logits."""


class Path(NamedTuple):
    chosen: Context = ()
    surprisals: tuple[float, ...] = ()
    """In bits, by the model's own probabilities: no temperature, cut or penalty."""
    score: float = 0.0
    """What beam search ranks by."""

    def then(self, token_id: int, log_p: Floats, score: float = 0.0) -> "Path":
        bits = abs(float(log_p[token_id] / np.log(2)))
        return Path((*self.chosen, token_id), (*self.surprisals, bits), score)


@dataclass(frozen=True)
class Sample:
    """Draws what `Run.step` draws with this sampler and seed. At temperature 0 that is greedy."""

    sampler: Sampler = field(default_factory=Sampler)
    seed: int = field(default_factory=new_seed)
    best: Path = field(default_factory=Path, kw_only=True)
    done: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        check_seed(self.seed)

    @property
    def width(self) -> int:
        return 1

    @property
    def open(self) -> tuple[Path, ...]:
        return () if self.done else (self.best,)

    def advance(self, runs: Sequence[Run], *, is_last: bool) -> Self:
        (run,) = runs
        token_id = run.distribution(self.sampler).draw(random_number(self.seed, len(run.chosen)))
        best = self.best.then(token_id, _log_softmax(run.logits))
        return replace(self, best=best, done=is_last or token_id in run.end_ids)


@dataclass(frozen=True)
class BeamSearch:
    """Keeps the `width` most probable paths, as transformers' `generate` does with `num_beams`.

    With .6 .4 first, then .5 .5 after the one and .9 .1 after the other, greedy reaches .6 × .5 = .30,
    and two beams find .4 × .9 = .36.
    """

    width: int = 4
    penalties: Sampler = field(default_factory=Sampler)
    """Only its penalties apply."""
    length_penalty: float = 1.0
    """A finished path scores its log probability over its length to this power."""
    open: tuple[Path, ...] = field(default=(Path(),), kw_only=True)
    finished: tuple[Path, ...] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "width", check_whole("width", self.width, 1))
        check_number("length_penalty", self.length_penalty, -10, 10)

    @property
    def best(self) -> Path:
        """The leader, which may be overtaken until the search is over."""
        return (self.open or self.finished)[0]

    def advance(self, runs: Sequence[Run], *, is_last: bool) -> Self:
        ends, length = runs[0].end_ids, len(self.open[0].chosen) + 1
        candidates = []
        for path, run in zip(self.open, runs, strict=True):
            log_p = _log_softmax(run.logits)
            # Here transformers penalises log probabilities, not logits.
            scores = path.score + self.penalties.penalise(log_p, run.ids, len(run.chosen))
            candidates += [
                path.then(i, log_p, float(scores[i])) for i in _top(scores, self.width + len(ends))
            ]
        candidates.sort(key=_by_score)

        def final(path: Path) -> Path:
            return path._replace(score=path.score / length**self.length_penalty)

        ended = [final(path) for path in candidates[: self.width] if is_last or path.chosen[-1] in ends]
        finished = sorted([*self.finished, *ended], key=_by_score)[: self.width]
        going = [] if is_last else [path for path in candidates if path.chosen[-1] not in ends][: self.width]
        if going and len(finished) == self.width and final(going[0]).score <= finished[-1].score:
            going = []
        return replace(self, open=tuple(going), finished=tuple(finished))


Strategy = Sample | BeamSearch


def decode(start: Run, strategies: Sequence[Strategy], tokens: int) -> Iterator[tuple[Strategy, ...]]:
    """Write up to `tokens` tokens after `start` by each strategy. Yields them all after every step."""
    tokens, states = check_whole("tokens", tokens, 1), list(strategies)
    room = _paths_at_once(start, tokens)
    while batch := _next_batch(states, room):
        work.checkpoint()
        runs = {
            path.chosen: replace(start, chosen=start.chosen + path.chosen)
            for index in batch
            for path in states[index].open
        }
        prefetch_logits(list(runs.values()))
        for index in batch:
            paths = states[index].open
            is_last = len(paths[0].chosen) + 1 >= tokens
            states[index] = states[index].advance([runs[path.chosen] for path in paths], is_last=is_last)
        yield tuple(states)


def _paths_at_once(start: Run, tokens: int) -> int:
    """As many as the key-value cache holds. More would be computed afresh at every step."""
    capacity = start.predictor.cache_tokens
    if capacity is None:
        return _MOST_PATHS
    return min((capacity - len(start.context)) // tokens, _MOST_PATHS)


def _next_batch(states: Sequence[Strategy], room: int) -> list[int]:
    """The first unfinished strategies that have at most `room` paths together, and at least one."""
    batch: list[int] = []
    for index, state in enumerate(states):
        if state.open:
            room -= state.width
            if batch and room < 0:
                break
            batch.append(index)
    return batch


def _by_score(path: Path) -> float:
    return -path.score


def _top(scores: Floats, count: int) -> list[int]:
    """The ids of the `count` highest finite scores. Ties go to the lower id."""
    count = min(count, len(scores))
    ids = np.flatnonzero((scores >= np.partition(scores, -count)[-count]) & (scores > -np.inf))
    return [int(i) for i in ids[np.argsort(-scores[ids], kind="stable")[:count]]]


def _log_softmax(logits: Logits) -> Floats:
    z: Floats = logits.astype(np.float64)
    z -= z.max()
    z -= np.log(np.exp(z).sum())
    return z
