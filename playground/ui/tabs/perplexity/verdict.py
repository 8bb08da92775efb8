"""What two scores say when set side by side, worded from their figures."""

from collections.abc import Iterator, Sequence

from playground.analysis.scoring import Score
from playground.ui.framework.formats import decimals, power_of_two
from playground.ui.framework.page import Page
from playground.ui.framework.texts import Texts
from playground.ui.tabs.perplexity.scene import PerplexityScene
from playground.ui.tabs.perplexity.sides import Side
from playground.ui.widgets.score import figures

_TIE = 0.005
"""Bits. A smaller difference would read as 0.00."""


def draw(page: Page, scene: PerplexityScene, sides: Sequence[Side]) -> None:
    lines: list[str] = []
    if len(sides) == 2 and all(side.score.complete for side in sides):
        lines = verdict(page.t, scene.compare, sides[0].score, sides[1].score)
    elif len(sides) == 2 and all(side.score.count for side in sides) and any(side.is_long for side in sides):
        lines = [page.t("verdict.unfinished")]
    page.render("verdict", "perplexity.verdict", lines=lines)
    page.facts(verdict=lines[0] if lines else "")


def verdict(t: Texts, compare: str, a: Score, b: Score) -> list[str]:
    """The conclusion, and then what qualifies it."""
    scores = {"A": a, "B": b}
    if impossible := [letter for letter, score in scores.items() if score.impossible]:
        return [
            t("verdict.both_impossible" if len(impossible) == 2 else "verdict.impossible", side=impossible[0])
        ]

    better, worse = sorted(scores, key=lambda letter: scores[letter].total_bits)
    gap = abs(a.total_bits - b.total_bits)
    values = {
        "better": better,
        "worse": worse,
        "gap": decimals(gap),
        "times": power_of_two(gap),
        **{f"better_{name}": value for name, value in figures(scores[better]).items()},
        **{f"worse_{name}": value for name, value in figures(scores[worse]).items()},
    }
    if compare == "windows":
        slid = len(b.context(b.count - 1)) < len(a.context(a.count - 1))
        outcome = "unused" if not slid and gap < _TIE else "same" if gap < _TIE else f"{better.lower()}_wins"
        return [t(f"verdict.windows.{outcome}", n=b.window, **values)]

    lines = [t("verdict.tie" if gap < _TIE else f"verdict.{compare}", **values)]
    lines += _about_lengths(t, a, b) if compare == "texts" else _about_tokens(t, a, b)
    if lossy := [letter for letter, score in scores.items() if not score.tokens.lossless]:
        unfair = t("verdict.unfair", sides=t("verdict.and").join(lossy))
        return [unfair, *lines[1:]] if compare == "models" else [*lines, unfair]
    return lines


def _about_lengths(t: Texts, a: Score, b: Score) -> Iterator[str]:
    if a.byte_count != b.byte_count:
        yield t("verdict.lengths", a=figures(a)["bits_per_byte"], b=figures(b)["bits_per_byte"])


def _about_tokens(t: Texts, a: Score, b: Score) -> Iterator[str]:
    if a.count == b.count and (a.tokens.offsets == b.tokens.offsets).all():
        yield t("verdict.same_tokens")
        return
    yield t(
        "verdict.other_tokens", n=a.count, m=b.count, a=figures(a)["perplexity"], b=figures(b)["perplexity"]
    )
    if a.tokens.lossless and b.tokens.lossless:
        misleads = (a.cross_entropy - b.cross_entropy) * (a.total_bits - b.total_bits) < 0
        yield t("verdict.misleads" if misleads else "verdict.bytes_are_fair")
