"""What a strategy wrote, and three measures of it: how surprising, how repetitive, how varied."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from statistics import fmean

from playground.generation.decoding import Sample, Strategy
from playground.generation.run import Run
from playground.models.predictor import Context
from playground.problems import check_whole


@dataclass(frozen=True)
class Continuation:
    run: Run
    """With a sample's own seed, so it can be taken back and stepped through again."""
    surprisals: tuple[float, ...]
    """Of each token written, in bits, by the model's own probabilities."""

    @classmethod
    def of(cls, start: Run, strategy: Strategy) -> "Continuation":
        seed = strategy.seed if isinstance(strategy, Sample) else start.seed
        path = strategy.best
        return cls(replace(start, seed=seed, chosen=start.chosen + path.chosen), path.surprisals)

    @property
    def ids(self) -> Context:
        """The tokens written."""
        return self.run.chosen[len(self.run.chosen) - len(self.surprisals) :]

    @property
    def text(self) -> str:
        """The prompt and its continuation."""
        return self.run.text

    @property
    def mean_surprisal(self) -> float:
        return fmean(self.surprisals or [0])

    @property
    def repetition(self) -> float:
        """The share of its runs of three tokens that it had already written: 2 of 4 in a b a b a b."""
        triples = list(zip(self.ids, self.ids[1:], self.ids[2:], strict=False))
        return 1 - len(set(triples)) / len(triples) if triples else 0.0


def variety(continuations: Sequence[Continuation]) -> float:
    """0 if all are the same, and 1 if no two have a pair of neighbouring tokens in common.

    It is the mean Jaccard distance between their sets of such pairs. The start counts as a token.
    """
    check_whole("the number of continuations", len(continuations), 2)
    sets = [set(pairwise((-1, *continuation.ids))) for continuation in continuations]
    return fmean(len(a ^ b) / (len(a | b) or 1) for a, b in combinations(sets, 2))
