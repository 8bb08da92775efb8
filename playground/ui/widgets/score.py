"""A score on the page or in a notebook: its tokens shaded by surprisal, and its totals."""

import math
from bisect import bisect
from collections.abc import Callable, Sequence
from itertools import islice

from markupsafe import Markup

from playground.analysis.scoring import Score
from playground.problems import Problem
from playground.tokens.display.groups import Extent, extents
from playground.tokens.display.labels import Label, Span, label_text, plain
from playground.tokens.tokens import Tokens
from playground.ui.framework.charts import Action
from playground.ui.framework.formats import decimals, power_of_two, probability_of_bits
from playground.ui.framework.texts import Texts
from playground.ui.host import limits
from playground.ui.widgets import strip
from playground.ui.widgets.fragments import is_fragment
from playground.ui.widgets.remarks import has_added_space
from playground.ui.widgets.strip import Extra

_SHADES = (1, 3, 6, 10, 15)
"""The bits at which each darker shade starts. They are fixed, so that two strips can be compared."""
_MOST_CARDS = 1000


def check_scorable(tokens: Tokens) -> None:
    if len(tokens) > limits.SCORED_TOKENS:
        message = f"the text has more than {limits.SCORED_TOKENS:,} tokens"
        raise Problem("too_many_to_score", message, size=len(tokens), limit=limits.SCORED_TOKENS)


def score_html(t: Texts, score: Score) -> Markup:
    """The strip, or the start of a long one, with the totals under it."""
    shown = list(islice(extents(score.tokens), _MOST_CARDS))
    rest = len(score.tokens) - shown[-1].stop
    cards = shaded_cards(t, score, shown)
    return t.render("score.whole", cards=cards, rest=rest, legend=legend(t), totals=totals(t, score))


def shaded_cards(
    t: Texts,
    score: Score,
    shown: Sequence[Extent],
    action: Callable[[int], Action | None] = lambda index: None,
    chosen: int | None = None,
) -> list[Markup]:
    """For an element of the classes `strip shaded`. `action` gets a token's index.

    The start token stands before the text's first card.
    """

    def extra(index: int) -> Extra:
        outline = " chosen" if index == chosen else ""
        if index >= score.count:
            return Extra("…", action=action(index), classes="unscored" + outline)
        bits = float(score.surprisal[index])
        shade = "impossible" if math.isinf(bits) else f"h{bisect(_SHADES, bits)}"
        hint = t("score.hint", probability=probability_of_bits(bits), bits=decimals(bits))
        return Extra(decimals(bits, 1), hint, action(index), shade + outline)

    cards = strip.clipped_cards(t, score.tokens, shown, extra)
    if score.start_token is None or not shown or shown[0].start:
        return cards
    name = plain(score.tokens.vocabulary.label(score.start_token))
    return [t.render("score.start", name=name, token_id=score.start_token), *cards]


def token_label(t: Texts, tokens: Tokens, index: int) -> Label:
    """Away from the strip, a fragment or an unknown token is named by its text: `part of 今`."""
    token = tokens[index]
    if not (token.unknown or is_fragment(token.spans)):
        return token.spans
    whole = plain(label_text(tokens.text[token.start : min(token.end, token.start + 8)]))
    return (Span("text", t("score.unknown_of" if token.unknown else "score.part_of", text=whole)),)


def legend(t: Texts) -> Markup:
    return t.render("score.legend", edges=(0, *_SHADES))


def figures(score: Score) -> dict[str, str]:
    """The totals, rounded as they are everywhere on the page."""
    return {
        "total_bits": decimals(score.total_bits if score.count else math.nan),
        "cross_entropy": decimals(score.cross_entropy, 3),
        "perplexity": power_of_two(score.cross_entropy) if score.count else "–",
        "bits_per_character": decimals(score.bits_per_character, 3),
        "bits_per_byte": decimals(score.bits_per_byte, 3),
    }


def totals(t: Texts, score: Score) -> Markup:
    counts = [
        t("count.characters", n=len(score.tokens.text)),
        t("count.bytes", n=len(score.tokens.text.encode())),
        t("count.tokens", n=len(score.tokens)),
    ]
    if has_added_space(score.tokens):
        counts.append(t("score.added_space"))
    return t.render("score.totals", figures=figures(score), counts=counts, remarks=_remarks(t, score))


def _remarks(t: Texts, score: Score) -> list[str]:
    """What a reader must know before trusting the totals."""
    tokens, remarks = score.tokens, []
    if 0 < score.count < len(tokens):
        remarks.append(t("score.partial", n=score.count))
    if score.impossible:
        first = score.impossible[0]
        token = plain(token_label(t, tokens, first))
        remarks.append(t("score.impossible", token=token, place=first + 1, n=len(score.impossible)))
    if score.spelling_bits:
        remarks.append(t("score.spelled", n=score.spelling_bits // 8, bits=score.spelling_bits))
    if tokens.altered:
        remarks.append(t("score.altered"))
    return remarks
