"""A distribution on the page: its bars and its cumulative curve."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from playground.sampling.distribution import Distribution
from playground.sampling.sampler import softmax
from playground.tokens.labels import Label, Span, hexadecimal, plain
from playground.tokens.vocabulary import Vocabulary
from playground.ui.framework import charts
from playground.ui.framework.charts import Action, Chart, Display, Table
from playground.ui.framework.formats import percent, precise
from playground.ui.framework.texts import Texts
from playground.ui.widgets.bars import Bar, Bracket, Cutoff, bar_chart, bracket_chart, label_columns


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


@dataclass(frozen=True)
class Drawing:
    t: Texts
    display: Display
    distribution: Distribution
    describe: Describe

    def bars(self, count: int, *, landing: int | None = None) -> Chart:
        """The `count` most probable tokens, then rest rows up to each cut and to the end: 100% in all.

        `landing` is the rank, from 0, to highlight.
        """
        d, t, sets = self.distribution, self.t, self.distribution.sets
        shown = min(self.display.rows(count), d.possible)
        edges = sorted({*range(shown + 1), *sets.values(), d.possible})
        rows: list[Bar | Cutoff] = []
        lines: list[tuple[list[str], Candidate]] = []
        for start, end in pairwise(edges):
            if start < shown:
                candidate = self.describe(int(d.order[start]))
                label = charts.rich(
                    candidate.label, self.display, label_columns(self.display) - len(candidate.suffix)
                )
            else:
                candidate = Candidate(
                    (Span("text", t("chart.others" if end == d.possible else "chart.more", n=end - start)),)
                )
                label = ""
            probability, chance = float(d.ranked[start:end].sum()), float(d.chances[start:end].sum())
            membership = self._membership(end)
            small = candidate.suffix if label else plain(candidate.label)
            if small:
                label += " " + charts.small(small, self.display)
            figures = (
                (t("chart.probability"), precise(probability)),
                (t("chart.chance"), precise(chance)),
                (t("chart.set"), t(f"chart.in.{membership}")),
            )
            hover = [f"{name}: {value}" for name, value in (*candidate.details, *figures)]
            rows.append(
                Bar(
                    label,
                    probability,
                    self._colour(membership),
                    hover="<br>".join(
                        [charts.rich(candidate.label, self.display, 60), *map(charts.escape, hover)]
                    ),
                    chance=chance,
                    action=candidate.action,
                    highlighted=landing is not None and start <= landing < end,
                )
            )
            rows += [self._cutoff(name, size) for name, size in sets.items() if size == end]
            lines.append(([plain(candidate.label), *(value for _, value in figures)], candidate))

        names = list(dict.fromkeys(name for _, candidate in lines for name, _ in candidate.details))
        table = Table(
            [t("chart.token"), t("chart.probability"), t("chart.chance"), t("chart.set"), *names],
            [
                [*cells, *(dict(candidate.details).get(name, "") for name in names)]
                for cells, candidate in lines
            ],
            [candidate.action for _, candidate in lines],
        )
        return bar_chart(self.display, rows, table, room_for=(min(shown + 2, d.possible), 2))

    def brackets(self, count: int, *, beside_others: bool = False) -> Chart:
        """As `bars`, for newcomers: one percentage a row, and a bracket around each set.

        Charts that stand `beside_others` share one scale, and tell the rest on hover.
        """
        d, t, display = self.distribution, self.t, self.display
        shown = min(display.rows(count), d.possible)
        edges = sorted({*range(shown + 1), *d.sets.values(), d.possible})
        head = [t("chart.token"), t("chart.probability"), t("chart.chance"), t("chart.set")]
        rows, cells = [], []
        for start, end in pairwise(edges):
            candidate = self.describe(int(d.order[start])) if start < shown else self._rest(start, end)
            probability, membership = float(d.ranked[start:end].sum()), self._membership(end)
            columns = (10 if display.narrow else 12) - 2 * len(candidate.suffix) // 3
            parts = (
                charts.rich(candidate.label, display, max(4, columns)),
                candidate.suffix and charts.small(candidate.suffix, display),
            )
            colour = display.palette.accent if membership == "uncut" else self._colour(membership)
            label = t("fragment.between").join(filter(None, parts))
            cells.append(
                [
                    candidate.name(t),
                    precise(probability),
                    precise(float(d.chances[start:end].sum())),
                    t(f"chart.in.{membership}"),
                ]
            )
            told = (f"{title}: {cell}" for title, cell in zip(head, cells[-1], strict=True))
            hover = "<br>".join(map(charts.escape, told)) if beside_others else ""
            rows.append(
                Bar(label, probability, colour, hover, action=candidate.action, is_sum=start >= shown)
            )
        brackets = [self._bracket(name, edges) for name in ("top_k", "nucleus")]
        table = Table(head, cells, [row.action for row in rows])
        return bracket_chart(
            display,
            rows,
            brackets,
            table,
            room_for=min(shown + 2, d.possible),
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

    def _rest(self, start: int, end: int) -> Candidate:
        key = "chart.others" if end == self.distribution.possible else "chart.more"
        return Candidate((), suffix=self.t(key, n=end - start))

    def _bracket(self, name: str, edges: list[int]) -> Bracket | None:
        if (size := self.distribution.sets.get(name)) is None:
            return None
        style, mass = self._cutoff(name, size), percent(self.distribution.mass(size))
        is_short = self.display.narrow or self.display.projector
        words = self.t(f"chart.{'short_' if is_short else ''}bracket.{name}", n=size, mass=mass)
        dash = "solid" if name == "top_k" else style.dash
        return Bracket(edges.index(size), words.split("|"), style.colour, style.text_colour, dash)

    def _membership(self, rank: int) -> str:
        sets = self.distribution.sets
        inside = [name for name, size in sets.items() if rank <= size]
        return "uncut" if not sets else "both" if len(inside) == 2 else next(iter(inside), "neither")

    def _colour(self, membership: str) -> str:
        palette = self.display.palette
        colours = {
            "both": palette.accent,
            "top_k": palette.top_k,
            "nucleus": palette.nucleus,
            "uncut": palette.soft,
        }
        return colours.get(membership, palette.neither)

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
