"""What a comparison on a corpus shows: a sentence, a chart, the figures, and where they come from."""

from collections.abc import Sequence
from itertools import combinations

from playground.analysis.comparison import CONTEXT_LIMIT, Comparison, Difference
from playground.analysis.usage import CostlyCharacter, LostCharacter
from playground.tokens.display.labels import label_text, plain
from playground.ui.framework.canvas import Canvas
from playground.ui.framework.charts import Chart
from playground.ui.framework.texts import Texts
from playground.ui.widgets.cheapest import verdict
from playground.ui.widgets.counts import Count, count_chart
from playground.ui.widgets.export import csv_bytes
from playground.ui.widgets.strip import label_html

_CHARACTERS = 12
"""How many of the costliest and of the lost characters are listed."""


def render(
    canvas: Canvas,
    comparison: Comparison | None,
    titles: list[str],
    context_limit: int = CONTEXT_LIMIT,
    pair: str = "",
    *,
    is_final: bool,
) -> None:
    """Of a part of the corpus there is only the chart, since the rest may change the winner."""
    canvas.chart("corpus", _chart(canvas, comparison, titles, is_final) if comparison else None)
    canvas.flags(compared=is_final)
    if comparison is None or not is_final:
        canvas.clear("cheapest", "figures", "characters", "pairs", "differences")
        return
    canvas.text("cheapest", canvas.t.sentences(verdict(canvas.t, comparison, titles)))
    canvas.render(
        "figures",
        "corpus.figures",
        rows=list(zip(titles, comparison.rows(context_limit), strict=True)),
        context_limit=context_limit,
    )
    canvas.render(
        "characters",
        "corpus.characters",
        usages=list(zip(titles, comparison.usages, strict=True)),
        most=_CHARACTERS,
        label=lambda text: label_html(label_text(text)),
    )
    pairs = _pairs(comparison)
    pair = pair if pair in pairs else next(iter(pairs), "")
    options = [(key, f"{titles[first]} / {titles[second]}") for key, (first, second) in pairs.items()]
    canvas.render("pairs", "controls.options", options=options, chosen=pair)
    canvas.render(
        "differences",
        "corpus.differences",
        differences=differences(comparison, pair),
        places=pairs.get(pair, ()),
        titles=titles,
    )


def differences(comparison: Comparison, pair: str) -> list[Difference]:
    """For the first two tokenizers, unless `pair` names others."""
    pairs = _pairs(comparison)
    return comparison.differences(*pairs.get(pair, (0, 1))) if pairs else []


def as_csv(t: Texts, comparison: Comparison, titles: list[str], context_limit: int) -> bytes:
    rows = comparison.rows(context_limit)
    head = [t(f"corpus.column.{key}", limit=context_limit) for key in (*rows[0], "costly", "lost")]
    cells = (
        [*(row | {"name": title}).values(), _listed(usage.costly), _listed(usage.lost)]
        for title, row, usage in zip(titles, rows, comparison.usages, strict=True)
    )
    return csv_bytes(head, cells)


def _listed(found: Sequence[CostlyCharacter | LostCharacter]) -> str:
    return " ".join(plain(label_text(each.character)) for each in found[:_CHARACTERS])


def _pairs(comparison: Comparison) -> dict[str, tuple[int, int]]:
    return {f"{a + 1}-{b + 1}": (a, b) for a, b in combinations(range(len(comparison.usages)), 2)}


def _chart(canvas: Canvas, comparison: Comparison, titles: list[str], is_final: bool) -> Chart:
    t, bars = canvas.t, []
    for title, usage in sorted(zip(titles, comparison.usages, strict=True), key=lambda each: each[1].tokens):
        loses = is_final and not usage.loses_nothing
        note = t("corpus.loses", n=usage.lost_characters) if loses else ""
        is_best = is_final and comparison.is_cheapest(usage)
        bars.append(Count(title, usage.tokens, note, is_highlighted=is_best, is_hatched=loses))
    head = [t("corpus.column.name"), t("corpus.column.tokens"), ""]
    caption = t("corpus.axis" if is_final else "corpus.axis_so_far", n=comparison.documents)
    return count_chart(canvas.display, bars, caption, head, thickness=36)
