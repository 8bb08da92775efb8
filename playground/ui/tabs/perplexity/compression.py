"""The size that a model could compress a text to, beside UTF-8 and gzip."""

import gzip
import math

from playground.analysis.scoring import Score
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.formats import decimals
from playground.ui.tabs.perplexity.scene import Letter
from playground.ui.tabs.perplexity.sides import fact_name
from playground.ui.widgets.counts import Count, count_chart


@part
def render_sizes(canvas: Canvas, letter: Letter, score: Score, is_open: bool) -> None:
    """Arithmetic coding can spell a text in its total surprisal, to within two bits."""
    t, data = canvas.t, score.text.encode()
    model = math.inf if score.impossible else math.ceil(score.total_bits / 8)
    sizes = {"utf8": len(data), "gzip": len(gzip.compress(data, 9)), "model": model}
    canvas.facts(
        **{fact_name(letter, f"{name}_bytes"): decimals(sizes[name], 0) for name in ("gzip", "model")}
    )
    if sizes["gzip"] >= sizes["utf8"]:  # On a sentence, its size shows little but its own header.
        del sizes["gzip"]
    bars = [
        Count(t(f"size.{name}"), size, "" if math.isinf(size) else f"{size / len(data):.0%}", name == "model")
        for name, size in sizes.items()
    ]
    head = [t("size.coding"), t("size.bytes"), t("size.share")]
    chart = count_chart(canvas.display, bars, t("size.caption"), head, thickness=28)
    canvas.chart(f"size_{letter}", chart if is_open else None, later=True)
