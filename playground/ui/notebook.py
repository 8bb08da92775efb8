"""Draw in a notebook with the page's own drawing code."""

from dataclasses import dataclass
from itertools import islice

import plotly.graph_objects as go

from playground.analysis.influence import Influence
from playground.analysis.scoring import Score
from playground.generation.chat import Chat
from playground.generation.run import Run
from playground.problems import Problem
from playground.sampling.distribution import Distribution
from playground.tokens.display.groups import groups
from playground.tokens.display.labels import Span, plain
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Tokens
from playground.ui.framework import assets
from playground.ui.framework.charts import Display
from playground.ui.framework.texts import LANGUAGES, Texts, texts_in
from playground.ui.widgets import explanations, strip
from playground.ui.widgets.distribution import Candidate, DistributionView, describe_tokens
from playground.ui.widgets.score import score_html

_MOST_CARDS = 1000
_BARS = 10


@dataclass(frozen=True, repr=False)
class Html:
    """What a notebook displays when it ends a cell."""

    html: str

    def _repr_html_(self) -> str:
        return f'<style>{assets.styles()}</style><div class="token-playground">{self.html}</div>'


def render(subject: object, tokenizer: Tokenizer | None, language: str, view: str) -> "Html | go.Figure":
    if language not in LANGUAGES:
        raise Problem("bad_value", f"language must be one of {LANGUAGES}", name="language", value=language)
    t = texts_in(language)
    match subject:
        case Tokens():
            return _strip(t, subject)
        case Run():
            return _run(t, subject, view)
        case Influence():
            token = plain(tokenizer.vocabulary.label(subject.token_id)).strip("␣") if tokenizer else ""
            return Html(
                explanations.influence_html(t, subject, token or f"{t('chart.id')} {subject.token_id}")
            )
        case Score():
            return Html(score_html(t, subject))
        case Distribution():
            return _bars(t, subject, tokenizer)
    kind = type(subject).__name__
    raise Problem(
        "bad_value",
        f"show draws tokens, a run, a distribution, a score or an influence, not {kind}",
        name="show",
        value=kind,
    )


def _run(t: Texts, run: Run, view: str) -> Html:
    if view == "tokens":
        return _strip(t, run.prompt, run.continuation, run.chat)
    if view == "layers":
        return Html(explanations.layers_html(t, run, explanations.layers_of(run.by_layer())))
    if view == "attention":
        return Html(explanations.attention_html(t, run, run.attention().mean((0, 1))))
    raise Problem("bad_value", 'view must be "tokens", "layers" or "attention"', name="view", value=view)


def _strip(t: Texts, prompt: Tokens, generated: Tokens | None = None, chat: Chat | None = None) -> Html:
    def extra(index: int) -> strip.Extra:
        return strip.Extra(classes="wrapping" if chat and chat.sources[index] is None else "")

    parts, rest = [], 0
    for tokens in filter(None, (prompt, generated)):
        shown = list(islice(groups(tokens), _MOST_CARDS))
        rest += len(tokens) - sum(len(group.tokens) for group in shown)
        is_generated = tokens is generated
        cards = strip.cards(t, shown, shift=len(prompt)) if is_generated else strip.cards(t, shown, extra)
        parts.append((cards, is_generated))
    return Html(t.render("controls.whole_strip", parts=parts, rest=rest))


def _bars(t: Texts, d: Distribution, tokenizer: Tokenizer | None) -> go.Figure:
    def by_id(token_id: int) -> Candidate:
        return Candidate((Span("text", f"{t('chart.id')} {token_id}"),))

    describe = describe_tokens(t, tokenizer.vocabulary, d.logits) if tokenizer else by_id
    chart = DistributionView(t, Display(), d, describe).bars(_BARS)
    return go.Figure(chart.data, chart.layout | {"template": "none"})
