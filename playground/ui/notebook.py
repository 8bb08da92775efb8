"""Draw in a notebook with the page's own drawing code."""

from dataclasses import dataclass
from itertools import islice

import plotly.graph_objects as go

from playground.analysis.scoring import Score
from playground.generation.run import Run
from playground.problems import Problem
from playground.sampling.distribution import Distribution
from playground.tokens.groups import groups
from playground.tokens.labels import Span
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Tokens
from playground.ui.framework import assets
from playground.ui.framework.charts import Display
from playground.ui.framework.texts import LANGUAGES, Texts, texts_in
from playground.ui.widgets import strip
from playground.ui.widgets.distribution import Candidate, Drawing, describe_tokens
from playground.ui.widgets.score import score_html

_MOST_CARDS = 1000
_BARS = 10


@dataclass(frozen=True, repr=False)
class Html:
    """What a notebook displays when it ends a cell."""

    html: str

    def _repr_html_(self) -> str:
        return f'<style>{assets.styles()}</style><div class="token-playground">{self.html}</div>'


def draw(subject: object, tokenizer: Tokenizer | None, language: str) -> "Html | go.Figure":
    if language not in LANGUAGES:
        raise Problem("bad_value", f"language must be one of {LANGUAGES}", name="language", value=language)
    t = texts_in(language)
    match subject:
        case Tokens():
            return _strip(t, subject)
        case Run():
            return _strip(t, subject.prompt, subject.continuation)
        case Score():
            return Html(score_html(t, subject))
        case Distribution():
            return _bars(t, subject, tokenizer)
    kind = type(subject).__name__
    raise Problem(
        "bad_value",
        f"show draws tokens, a run, a distribution or a score, not {kind}",
        name="show",
        value=kind,
    )


def _strip(t: Texts, prompt: Tokens, generated: Tokens | None = None) -> Html:
    parts, rest = [], 0
    for tokens in filter(None, (prompt, generated)):
        shown = list(islice(groups(tokens), _MOST_CARDS))
        rest += len(tokens) - sum(len(group.tokens) for group in shown)
        parts.append((strip.cards(t, shown, shift=len(prompt) * (tokens is generated)), tokens is generated))
    return Html(t.render("controls.whole_strip", parts=parts, rest=rest))


def _bars(t: Texts, d: Distribution, tokenizer: Tokenizer | None) -> go.Figure:
    def by_id(token_id: int) -> Candidate:
        return Candidate((Span("text", f"{t('chart.id')} {token_id}"),))

    describe = describe_tokens(t, tokenizer.vocabulary, d.logits) if tokenizer else by_id
    chart = Drawing(t, Display(), d, describe).bars(_BARS)
    return go.Figure(chart.data, chart.layout | {"template": "none"})
