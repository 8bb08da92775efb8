"""The size that a model could compress a text to, beside UTF-8 and gzip."""

import gzip
import math

from playground.analysis.scoring import Score
from playground.ui.framework import charts
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.charts import Chart, Table
from playground.ui.framework.formats import decimals
from playground.ui.tabs.perplexity.scene import Letter
from playground.ui.tabs.perplexity.sides import fact_name


def compressed_sizes(score: Score) -> dict[str, float]:
    """In bytes. Arithmetic coding can spell a text in its total surprisal, to within two bits."""
    data = score.text.encode()
    model = math.inf if score.impossible else math.ceil(score.total_bits / 8)
    return {"utf8": len(data), "gzip": len(gzip.compress(data, 9)), "model": model}


@part
def render_sizes(canvas: Canvas, letter: Letter, score: Score, is_open: bool) -> None:
    sizes = compressed_sizes(score)
    canvas.facts(
        **{fact_name(letter, f"{name}_bytes"): decimals(sizes[name], 0) for name in ("gzip", "model")}
    )
    if sizes["gzip"] >= sizes["utf8"]:  # On a sentence, its size shows little but its own header.
        del sizes["gzip"]
    canvas.chart(f"size_{letter}", _chart(canvas, sizes) if is_open else None, later=True)


def _chart(canvas: Canvas, sizes: dict[str, float]) -> Chart:
    t, display, palette = canvas.t, canvas.display, canvas.display.palette
    colours = {"utf8": palette.neither, "gzip": palette.soft, "model": palette.accent}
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
            t("size.label", size=size, n=n, share=share) if n else size
            for n, (_, size, share) in zip(lengths, cells, strict=True)
        ],
        "textposition": "outside",
        "textfont": {"color": palette.ink},
        "cliponaxis": False,
        "marker": {"color": [colours[name] for name in sizes], "cornerradius": 3},
        "hoverinfo": "skip",
    }
    layout = charts.layout(
        display,
        display.px(28 * len(sizes)),
        margin=(0, 150, 0, 84),
        xaxis={"visible": False, "fixedrange": True, "range": [0, max(lengths)]},
        yaxis=charts.axis(display, autorange="reversed", showline=False, ticksuffix=" "),
    )
    return Chart([bars], layout, Table([t("size.coding"), t("size.bytes"), t("size.share")], cells))
