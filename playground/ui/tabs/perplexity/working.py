"""The chain rule worked out for one score."""

from playground.analysis.scoring import Score
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.formats import decimals, probability_of_bits
from playground.ui.tabs.perplexity.scene import Letter
from playground.ui.widgets.score import figures, token_label
from playground.ui.widgets.strip import label_html

_MOST_ROWS = 32
_FACTORS = 3
"""How many terms of a product or sum are written out."""


@part
def render_working(canvas: Canvas, letter: Letter, score: Score) -> None:
    listed = score.surprisal[:_MOST_ROWS]
    rows = [
        {
            "token": label_html(token_label(canvas.t, score.tokens, index)),
            "id": score.tokens.ids[index],
            "probability": probability_of_bits(bits),
            "bits": decimals(bits),
            "so_far": decimals(total),
        }
        for index, (bits, total) in enumerate(zip(listed, listed.cumsum(), strict=True))
    ]
    canvas.render(
        f"working_{letter}",
        "perplexity.working",
        score=score,
        rows=rows,
        rest=decimals(score.surprisal[_MOST_ROWS:].sum()),
        factors=_FACTORS,
        probability=probability_of_bits(score.total_bits),
        figures=figures(score),
    )
