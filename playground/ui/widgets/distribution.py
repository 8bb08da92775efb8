"""A distribution on the page: its bars and its cumulative curve."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from playground.sampling.distribution import Distribution
from playground.sampling.sampler import softmax
from playground.tokens.display.labels import Label, hexadecimal, plain
from playground.tokens.vocabulary import Vocabulary
from playground.ui.framework import charts
from playground.ui.framework.charts import Action, Chart, Display, Table
from playground.ui.framework.formats import percent, precise
from playground.ui.framework.texts import Texts
from playground.ui.widgets.bars import Bar, Bracket, Cutoff, bar_chart, bracket_chart, label_columns
from playground.ui.widgets.sampler import stage_name


@dataclass(frozen=True)
class Candidate:
    """What is known of a token besides its probability."""

    label: Label
    details: tuple[tuple[str, str], ...] = ()
    """Named values for the hover and the table."""
    suffix: str = ""
    """Small print after the label."""
    action: Action | None = None

    def name(self, t: Texts) -> str:
        """The label and its small print, as one string."""
        return t("fragment.between").join(filter(None, (plain(self.label), self.suffix)))


Describe = Callable[[int], Candidate]


def describe_tokens(t: Texts, vocabulary: Vocabulary, logits: np.ndarray, pending: bytes = b"") -> Describe:
    """Candidates as a model gives them, before any sampler."""
    own = softmax(logits.astype(np.float64))

    def describe(token_id: int) -> Candidate:
        details = (
            (t("chart.id"), str(token_id)),
            (t("chart.bytes"), hexadecimal(vocabulary.data[token_id]) or "–"),
            (t("chart.logit"), f"{logits[token_id]:.3f}"),
            (t("chart.own"), precise(own[token_id])),
        )
        return Candidate(vocabulary.label(token_id, after=pending), details)

    return describe


class Row(NamedTuple):
    """One token, or the sum of the tokens at several `ranks`, from 0."""

    ranks: range
    candidate: Candidate
    probability: float
    chance: float
    membership: str
    """Which of the two sets it is in."""
    cut_by: str | None
    is_first_cut: bool
    """The stage that cuts it does not cut the row above."""
    before: float | None = None
    heading: str = ""


@dataclass(frozen=True)
class DistributionView:
    """What is blue is exactly what can be drawn. Every other row is pale, and says which stage cut it."""

    t: Texts
    display: Display
    distribution: Distribution
    describe: Describe

    def bars(self, count: int, *, landing: int | None = None) -> Chart:
        """The `count` most probable tokens, then rest rows up to each cut and to the end: 100% in all.

        `landing` is the rank, from 0, to highlight.
        """
        t, display, rows = self.t, self.display, self._rows(count)
        names = list(dict.fromkeys(name for row in rows for name, _ in row.candidate.details))
        lines: list[Bar | Cutoff] = []
        cells = []
        for row in rows:
            candidate = row.candidate
            label = charts.rich(candidate.label, display, label_columns(display) - len(candidate.suffix))
            if candidate.suffix:
                label += " " + charts.small(candidate.suffix, display)
            is_landing = landing is not None and landing in row.ranks
            lines.append(replace(self._bar(row, label), chance=row.chance, highlighted=is_landing))
            sets = self.distribution.sets.items()
            lines += [self._cutoff(name, size) for name, size in sets if size == row.ranks.stop]
            details = (dict(candidate.details).get(name, "") for name in names)
            cells.append([plain(candidate.label) or candidate.suffix, *self._figures(row).values(), *details])
        head = [t("chart.token"), *self._figures(rows[0]), *names]
        table = Table(head, cells, [row.candidate.action for row in rows])
        return bar_chart(display, lines, table, room_for=(self._room_for(count), 2))

    def brackets(self, count: int, *, beside_others: bool = False) -> Chart:
        """As `bars`, for newcomers: one percentage a row, and a bracket around each set.

        Charts that stand `beside_others` share one scale.
        """
        t, display, rows = self.t, self.display, self._rows(count)
        bars = []
        for row in rows:
            candidate = row.candidate
            columns = (10 if display.narrow else 12) - 2 * len(candidate.suffix) // 3
            parts = (
                charts.rich(candidate.label, display, max(4, columns)),
                candidate.suffix and charts.small(candidate.suffix, display),
            )
            bars.append(self._bar(row, t("fragment.between").join(filter(None, parts))))
        cells = [[row.candidate.name(t), *self._figures(row).values()] for row in rows]
        return bracket_chart(
            display,
            bars,
            [self._bracket(name, rows) for name in ("top_k", "nucleus")],
            Table([t("chart.token"), *self._figures(rows[0])], cells, [bar.action for bar in bars]),
            room_for=self._room_for(count),
            least=1 if beside_others else 0.4,
        )

    def cumulative(self, height: int) -> Chart:
        d, t, display = self.distribution, self.t, self.display
        spread = np.geomspace(1, d.possible, 48).round().astype(int).tolist()
        ranks = sorted({*spread, *self.distribution.sets.values()})
        masses = [d.mass(rank) for rank in ranks]
        cells = [[f"{rank:,}", percent(mass)] for rank, mass in zip(ranks, masses, strict=True)]
        data = [
            {
                "type": "scatter",
                "mode": "lines" if d.possible > 1 else "markers",
                "x": ranks,
                "y": [round(mass, 5) for mass in masses],
                "line": {"color": display.palette.ink, "width": 2},
                "hovertext": [
                    charts.escape(t("chart.top_hold", n=rank, mass=mass))
                    for rank, (_, mass) in zip(ranks, cells, strict=True)
                ],
                "hoverinfo": "text",
            }
        ]
        for name, size in self.distribution.sets.items():
            cut, mass = self._cutoff(name, size), d.mass(size)
            line = {"color": cut.colour, "width": 2, "dash": cut.dash}
            data.append(
                {
                    "type": "scatter",
                    "mode": "lines",
                    "x": [1, size, size],
                    "y": [mass, mass, 0],
                    "line": line,
                    "hoverinfo": "skip",
                }
            )
        ticks: charts.Json = {
            "tickvals": [1, 10, 100, 1e3, 1e4, 1e5],
            "ticktext": ["1", "10", "100", "1k", "10k", "100k"],
        }
        layout = charts.layout(
            display,
            height,
            margin=(8, 8, 22, 38),
            hovermode="x",
            xaxis=charts.axis(display, type="log", range=[0, np.log10(max(2, d.possible))], **ticks),
            yaxis=charts.axis(display, range=[0, 1.03], tickvals=[0.5, 1], ticktext=["50%", "100%"]),
        )
        return Chart(data, layout, Table([t("chart.rank"), t("chart.cumulative")], cells))

    def tighter(self) -> str:
        """Which set cuts first here, in a sentence."""
        sets = self.distribution.sets
        if len(sets) < 2:
            return self.t(f"chart.only.{next(iter(sets), 'none')}")
        same = sets["top_k"] == sets["nucleus"]
        return self.t(f"chart.tighter.{'same' if same else min(sets, key=lambda name: sets[name])}")

    def _rows(self, count: int) -> list[Row]:
        """A row of several tokens never crosses the edge of a set or a cut."""
        d, rows = self.distribution, []
        shown = min(self.display.rows(count), d.possible)
        for start, end in pairwise(
            sorted({*range(shown + 1), *d.sets.values(), *d.left.values(), d.possible})
        ):
            if start >= shown:
                words = self.t("chart.others" if end == d.possible else "chart.more", n=end - start)
                candidate = Candidate((), suffix=words)
            else:
                candidate = self.describe(int(d.order[start]))
            rows.append(self._row(range(start, end), candidate))
        return rows

    def _row(self, ranks: range, candidate: Candidate) -> Row:
        d, start, end = self.distribution, ranks.start, ranks.stop
        probability, chance = float(d.ranked[start:end].sum()), float(d.chances[start:end].sum())
        cut_by = d.cut_by(end)
        return Row(
            ranks, candidate, probability, chance, self._membership(end), cut_by, cut_by != d.cut_by(start)
        )

    def _bar(self, row: Row, label: str) -> Bar:
        candidate, palette = row.candidate, self.display.palette
        colour, note = palette.accent, ""
        if row.cut_by:
            colour = {"top_k": palette.top_k, "nucleus": palette.nucleus}.get(row.membership, palette.neither)
            # Outside a set, its bracket or line says why. Inside every set, nothing else would.
            if row.is_first_cut or self._is_inside_every_set(row):
                note = self.t("chart.cut_by", stage=stage_name(self.t, row.cut_by))
        title = charts.rich(candidate.label, self.display, 60) or charts.escape(candidate.suffix)
        told = dict(candidate.details) | self._figures(row)
        told.pop(
            self.t("chart.set"), None
        )  # The chart shows it, and a tall label would hide more of the chart.
        hover = "<br>".join(
            [title, *(charts.escape(f"{name}: {value}") for name, value in told.items() if value)]
        )
        return Bar(
            label, row.probability, colour, hover, action=candidate.action, is_cut=bool(row.cut_by), note=note
        )

    def _is_inside_every_set(self, row: Row) -> bool:
        return all(row.ranks.stop <= size for size in self.distribution.sets.values())

    def _room_for(self, count: int) -> int:
        """So many rows that a chart keeps its height while a cut moves."""
        return min(self.display.rows(count) + 2, self.distribution.possible)

    def _figures(self, row: Row) -> dict[str, str]:
        return {
            self.t("chart.probability"): precise(row.probability),
            self.t("chart.chance"): precise(row.chance),
            self.t("chart.set"): self.t(f"chart.in.{row.membership}"),
            self.t("chart.cut"): self._why_cut(row),
        }

    def _why_cut(self, row: Row) -> str:
        if row.cut_by == "top_p" and row.membership == "both":
            return self.t("chart.top_p_within_top_k")
        return stage_name(self.t, row.cut_by) if row.cut_by else ""

    def _bracket(self, name: str, rows: list[Row]) -> Bracket | None:
        if (size := self.distribution.sets.get(name)) is None:
            return None
        style, mass = self._cutoff(name, size), percent(self.distribution.mass(size))
        is_short = self.display.narrow or self.display.projector
        words = self.t(f"chart.{'short_' if is_short else ''}bracket.{name}", n=size, mass=mass)
        dash = "solid" if name == "top_k" else style.dash
        inside = sum(row.ranks.stop <= size for row in rows)
        return Bracket(inside, words.split("|"), style.colour, style.text_colour, dash)

    def _membership(self, rank: int) -> str:
        sets = self.distribution.sets
        inside = [name for name, size in sets.items() if rank <= size]
        return "uncut" if not sets else "both" if len(inside) == 2 else next(iter(inside), "neither")

    def _cutoff(self, name: str, size: int) -> Cutoff:
        palette = self.display.palette
        text = self.t(f"chart.ends.{name}", n=size, mass=percent(self.distribution.mass(size)))
        if name == "top_k":
            return Cutoff(text, palette.top_k, palette.top_k_text, "7px,4px")
        return Cutoff(text, palette.nucleus, palette.nucleus_text, "2px,3px")


def facts_of(d: Distribution) -> dict[str, str]:
    """For lessons to quote."""
    return {
        "top_probability": percent(d.ranked[0]),
        "entropy": f"{d.entropy_bits:.2f}",
        "top_k_size": f"{d.top_k_size:,}",
        "top_k_mass": percent(d.mass(d.top_k_size)),
        "nucleus_size": f"{d.nucleus_size:,}",
        "final_size": f"{d.final_size:,}",
    }
