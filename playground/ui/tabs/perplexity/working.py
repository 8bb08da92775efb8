"""The chain rule worked out for one score."""

from collections.abc import Callable

from playground.analysis.scoring import Score
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.formats import decimals, probability_of_bits
from playground.ui.tabs.perplexity.scene import Letter
from playground.ui.widgets.score import figures, token_label
from playground.ui.widgets.strip import label_html

_MOST_ROWS = 32
_TERMS = 3
"""How many terms of a product or sum are written out."""


@part
def render_working(canvas: Canvas, letter: Letter, score: Score) -> None:
    t, surprisal, so_far = canvas.t, score.surprisal, score.surprisal.cumsum()
    rows = [
        [
            label_html(token_label(t, score.tokens, index)),
            score.tokens.ids[index],
            probability_of_bits(bits),
            decimals(bits),
            decimals(so_far[index]),
        ]
        for index, bits in enumerate(surprisal[:_MOST_ROWS])
    ]
    if len(rest := surprisal[_MOST_ROWS:]):
        rows.append([t("score.more_tokens", n=len(rest)), "", "", decimals(rest.sum()), decimals(so_far[-1])])
    if bits := score.spelling_bits:
        spelling = t("working.spelling", n=bits // 8)
        rows.append([spelling, "", probability_of_bits(bits), decimals(bits), decimals(score.total_bits)])

    def terms(write: Callable[[float], str]) -> list[str]:
        more = ["…"] if score.count > _TERMS else []
        spelling = [write(score.spelling_bits)] if score.spelling_bits else []
        return [*map(write, surprisal[:_TERMS]), *more, *spelling]

    canvas.render(
        f"working_{letter}",
        "perplexity.working",
        score=score,
        rows=rows,
        product=" × ".join(terms(probability_of_bits)),
        probability=probability_of_bits(score.total_bits),
        sum=" + ".join(terms(decimals)),
        of_tokens=decimals(surprisal.sum()),
        figures=figures(score),
    )
