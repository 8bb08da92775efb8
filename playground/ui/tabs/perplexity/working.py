"""The chain rule worked out for one score, and the size that the model could compress its text to."""

import gzip
import math

from playground.analysis.scoring import Score
from playground.ui.framework import charts
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.charts import Chart, Table
from playground.ui.framework.formats import decimals, probability_of_bits
from playground.ui.tabs.perplexity.scene import Letter
from playground.ui.tabs.perplexity.sides import fact_name
from playground.ui.widgets.score import figures, token_label
from playground.ui.widgets.strip import label_html

_MOST_ROWS = 32
_FACTORS = 3


@part
def draw(canvas: Canvas, letter: Letter, score: Score, is_running: bool) -> None:
    listed = score.surprisal[:_MOST_ROWS]
    rows = [
        (
            label_html(token_label(canvas.t, score.tokens, index)),
            probability_of_bits(bits),
            decimals(bits),
            decimals(total),
        )
        for index, (bits, total) in enumerate(zip(listed, listed.cumsum(), strict=True))
    ]
    probability = probability_of_bits(score.total_bits)
    canvas.render(
        f"working_{letter}",
        "perplexity.working",
        score=score,
        rows=rows,
        rest=decimals(score.surprisal[_MOST_ROWS:].sum()),
        factors=_FACTORS,
        probability=probability,
        figures=figures(score),
    )
    canvas.facts(**{fact_name(letter, "probability"): probability})
    # Gzip takes a good part of a second on a novel, too long to repeat while the score grows.
    canvas.chart(
        f"size_{letter}", _sizes(canvas, letter, score) if score.text and not is_running else None, later=True
    )


def compressed_sizes(score: Score) -> dict[str, float]:
    """In bytes. Arithmetic coding can spell a text in its total surprisal, to within two bits."""
    data = score.text.encode()
    model = math.inf if score.impossible else math.ceil(score.total_bits / 8)
    return {"utf8": len(data), "gzip": len(gzip.compress(data, 9)), "model": model}


def _sizes(canvas: Canvas, letter: Letter, score: Score) -> Chart:
    t, display, palette = canvas.t, canvas.display, canvas.display.palette
    sizes = compressed_sizes(score)
    canvas.facts(
        **{fact_name(letter, f"{name}_bytes"): decimals(sizes[name], 0) for name in ("gzip", "model")}
    )
    cells = [
        [t(f"size.{name}"), decimals(size, 0), "–" if math.isinf(size) else f"{size / sizes['utf8']:.0%}"]
        for name, size in sizes.items()
    ]
    lengths = [0 if math.isinf(size) else size for size in sizes.values()]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": lengths,
        "y": [name for name, _, _ in cells],
        "text": [
            t("size.label", size=size, n=n) + f" · {share}" * (share != "–")
            for n, (_, size, share) in zip(lengths, cells, strict=True)
        ],
        "textposition": "outside",
        "textfont": {"color": palette.ink},
        "cliponaxis": False,
        "marker": {"color": [palette.neither, palette.soft, palette.accent], "cornerradius": 3},
        "hoverinfo": "skip",
    }
    layout = charts.layout(
        display,
        display.px(84),
        margin=(0, 150, 0, 76),
        xaxis={"visible": False, "fixedrange": True, "range": [0, max(lengths)]},
        yaxis=charts.axis(display, autorange="reversed", showline=False, ticksuffix=" "),
    )
    return Chart([bars], layout, Table([t("size.coding"), t("size.bytes"), t("size.share")], cells))
