"""A distribution beside the one that it was before a change."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from playground.analysis.change import aligned, fallen
from playground.generation.run import Run
from playground.sampling.distribution import Distribution, Floats, Ids
from playground.ui.framework.formats import precise
from playground.ui.widgets.bars import Bar
from playground.ui.widgets.candidates import describe_in_words
from playground.ui.widgets.distribution import Candidate, DistributionView, Row

_FALLEN, _FORBIDDEN = 2, 3


@dataclass(frozen=True)
class ChangeView(DistributionView):
    """Below the likeliest tokens stand those that fell most. The rows add up to 100%, before and after."""

    before: Floats
    """By id."""
    is_masked: bool = False
    """Tokens with no probability are forbidden by a format."""

    @classmethod
    def of(cls, after: DistributionView, before: Distribution, *, is_masked: bool) -> "ChangeView":
        probs = aligned(before.probs, len(after.distribution.order))
        return cls(after.t, after.display, after.distribution, after.describe, probs, is_masked)

    def _rows(self, count: int) -> list[Row]:
        d, t = self.distribution, self.t
        top = min(self.display.rows(count), d.possible)
        others = self.before.copy()
        others[d.order[: d.possible if self.is_masked else top]] = 0
        ranks = [d.rank(n) - 1 for n in fallen(others, d.probs, _FORBIDDEN if self.is_masked else _FALLEN)]

        rows = [self._token(rank) for rank in range(top)]
        edges = sorted(size for size in {top, *d.sets.values(), *d.left.values(), d.possible} if size >= top)
        if self.before[d.order[d.possible :]].any():
            edges.append(len(d.order))
        named: list[Row] = []
        for start, end in pairwise(edges):
            is_headed = rows[-1] in named
            named = [self._token(rank) for rank in ranks if start <= rank < end]
            if named and not is_headed:
                named[0] = named[0]._replace(
                    heading=t("change.forbidden" if self.is_masked else "change.fell")
                )
            rows += named
            if rest := end - start - len(named):
                ids = np.delete(d.order[start:end], [row.ranks.start - start for row in named])
                words = t("chart.others" if end == edges[-1] else "chart.more", n=rest)
                rows.append(self._row_of(range(start, end), Candidate((), suffix=words), ids))
        return rows

    def _token(self, rank: int) -> Row:
        ids = self.distribution.order[rank : rank + 1]
        candidate = self.describe(int(ids[0]))
        is_possible = rank < self.distribution.possible
        return self._row_of(
            range(rank, rank + 1), candidate if is_possible else replace(candidate, action=None), ids
        )

    def _row_of(self, ranks: range, candidate: Candidate, ids: Ids) -> Row:
        d = self.distribution
        probability = float(d.probs[ids].sum())
        chance = probability / d.mass(d.final_size) if ranks.stop <= d.final_size else 0.0
        row = self._row(ranks, candidate)
        return row._replace(probability=probability, chance=chance, before=float(self.before[ids].sum()))

    def _bar(self, row: Row, label: str) -> Bar:
        bar = replace(super()._bar(row, label), before=row.before, heading=row.heading)
        if row.ranks.start < self.distribution.possible:
            # There is room for a note only where no bracket tells why a row is cut.
            return bar if self._is_inside_every_set(row) else replace(bar, note="")
        label = f"<s>{label}</s>" if self.is_masked and len(row.ranks) == 1 else label
        return replace(bar, label=label, colour=self.display.palette.neither, is_cut=True, note="")

    def _figures(self, row: Row) -> dict[str, str]:
        return {self.t("change.before"): precise(row.before or 0), **super()._figures(row)}

    def _why_cut(self, row: Row) -> str:
        is_forbidden = self.is_masked and row.ranks.start >= self.distribution.possible
        return self.t("change.forbidden") if is_forbidden else super()._why_cut(row)

    def _room_for(self, count: int) -> int:
        return self.display.rows(count) + 4


class EarlierView(DistributionView):
    """A model that does not write has no blue bars, since none of its tokens can be drawn."""

    def _bar(self, row: Row, label: str) -> Bar:
        return replace(super()._bar(row, label), colour=self.display.palette.soft, is_cut=False, note="")

    def _figures(self, row: Row) -> dict[str, str]:
        return {self.t("chart.probability"): precise(row.probability)}


def side_by_side(
    after: DistributionView, run: Run, before: Distribution
) -> tuple[EarlierView, DistributionView]:
    """For models with different tokens: `run` as it was, and `after`, each in half of the width.

    The cuts and the draw apply only to the model that writes.
    """
    half, uncut = after.display.model_copy(update={"narrow": True}), replace(before, sets={}, left={})
    earlier = EarlierView(after.t, half, uncut, describe_in_words(after.t, run, {}))
    return earlier, replace(after, display=half)
