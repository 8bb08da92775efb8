"""What two scores say when set side by side, worded from their figures."""

from collections.abc import Sequence
from itertools import islice

from playground.analysis.scoring import Score
from playground.tokens.display.groups import extents
from playground.tokens.display.labels import label_text, plain
from playground.ui.framework.formats import decimals, power_of_two
from playground.ui.framework.page import Page
from playground.ui.framework.texts import Texts
from playground.ui.tabs.perplexity.scene import PerplexityScene
from playground.ui.tabs.perplexity.sides import Side, is_beyond_window, visible_tokens
from playground.ui.widgets.score import figures

_TIE = 0.01
"""Bits. A smaller difference could read as 0.00 bits, or as 1.00 times as likely."""
_BEGINNING = 20
"""Cards, among which two tokenizations are searched for a boundary that they share."""


def render(page: Page, scene: PerplexityScene, sides: Sequence[Side]) -> None:
    lines: list[str] = []
    is_repeat = False
    if len(sides) == 2:
        a, b = (side.score for side in sides)
        if a.complete and b.complete:
            lines, is_repeat = verdict(page.t, scene.compare, a, b), _repeats(a, b)
        elif a.count and b.count and any(side.has_button for side in sides):
            lines = [page.t("verdict.unfinished")]
    page.render("verdict", "perplexity.verdict", lines=lines, is_repeat=is_repeat)
    page.facts(verdict=lines[0] if lines else "")


def verdict(t: Texts, compare: str, a: Score, b: Score) -> list[str]:
    """The conclusion, and then what qualifies it. A comparison that cannot be made gets nothing more."""
    scores = {"A": a, "B": b}
    if _repeats(a, b):
        return [t(f"verdict.repeat.{compare}")]
    # Two windows share their tokens, so whatever goes unpaid does so on both sides.
    altered = [letter for letter, score in scores.items() if score.tokens.altered]
    if altered and compare != "windows":
        return [t("verdict.unfair", sides=t("verdict.and").join(altered))]
    if impossible := [letter for letter, score in scores.items() if score.impossible]:
        return [
            t("verdict.both_impossible" if len(impossible) == 2 else "verdict.impossible", side=impossible[0])
        ]
    return {"texts": _of_texts, "models": _of_models, "windows": _of_windows}[compare](t, a, b)


def _repeats(a: Score, b: Score) -> bool:
    """Whether B is A over again: one model, shown the same tokens before each token of one text."""
    same_window = visible_tokens(a) == visible_tokens(b) or not (is_beyond_window(a) or is_beyond_window(b))
    return a.predictor.identity == b.predictor.identity and a.text == b.text and same_window


def _of_texts(t: Texts, a: Score, b: Score) -> list[str]:
    better, worse = _ranking(a, b)
    gap = abs(a.total_bits - b.total_bits)
    key = "verdict.tie" if gap < _TIE else "verdict.texts"
    lines = [t(key, better=better, worse=worse, gap=decimals(gap), times=power_of_two(gap))]
    if a.byte_count != b.byte_count:
        lines.append(t("verdict.lengths", **_both("bits_per_byte", a, b)))
    return lines


def _of_models(t: Texts, a: Score, b: Score) -> list[str]:
    better, worse = _ranking(a, b)
    cost = {"A": figures(a)["bits_per_byte"], "B": figures(b)["bits_per_byte"]}
    is_tie = cost["A"] == cost["B"]
    key = "verdict.models_tie" if is_tie else "verdict.models"
    lines = [t(key, better=better, worse=worse, low=cost[better], high=cost[worse])]
    if not is_tie and (beginning := _deciding_beginning(a, b)):
        lines.append(t("verdict.only_at_first", text=plain(label_text(beginning)), worse=worse))
    if a.spelling_bits != b.spelling_bits:
        lines.append(t("verdict.unknown_tokens", **_both("perplexity", a, b)))
    elif a.count != b.count:
        lines.append(t("verdict.other_tokens", n=a.count, m=b.count, **_both("perplexity", a, b)))
    else:
        lines.append(t("verdict.as_many_tokens", n=a.count))
    if not is_tie and (a.cross_entropy - b.cross_entropy) * (a.total_bits - b.total_bits) < 0:
        lines.append(t("verdict.misleads"))
    return lines


def _deciding_beginning(a: Score, b: Score) -> str:
    """The text's first word or character, if the other model wins on all the rest.

    A model of many languages pays there for finding out which this is, and a model of one does not.
    """
    a_stops, b_stops = (
        {extent.end: extent.stop for extent in islice(extents(score.tokens), _BEGINNING) if extent.end}
        for score in (a, b)
    )
    if not (end := min(a_stops.keys() & b_stops.keys(), default=0)):
        return ""
    a_bits, b_bits = (score.surprisal + score.spelling for score in (a, b))
    gap_in_rest = a_bits[a_stops[end] :].sum() - b_bits[b_stops[end] :].sum()
    return a.text[:end] if gap_in_rest * (a.total_bits - b.total_bits) < 0 else ""


def _of_windows(t: Texts, a: Score, b: Score) -> list[str]:
    extra = b.total_bits - a.total_bits
    if abs(extra) < _TIE:
        return [t("verdict.windows.same", n=b.window)]
    outcome = "costs_more" if extra > 0 else "costs_less"
    return [t(f"verdict.windows.{outcome}", n=b.window, gap=decimals(abs(extra)))]


def _ranking(a: Score, b: Score) -> tuple[str, str]:
    return ("A", "B") if a.total_bits <= b.total_bits else ("B", "A")


def _both(figure: str, a: Score, b: Score) -> dict[str, str]:
    return {"a": figures(a)[figure], "b": figures(b)[figure]}
