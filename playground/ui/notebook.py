"""Draw in a notebook with the page's own drawing code."""

from dataclasses import dataclass, replace
from itertools import islice

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from playground.analysis.change import same_tokens
from playground.analysis.influence import Influence
from playground.analysis.scoring import Score
from playground.generation.chat import Chat
from playground.generation.run import Run
from playground.models.taught import Taught
from playground.problems import Problem, check_choice
from playground.sampling.distribution import Distribution
from playground.tokens.display.groups import groups
from playground.tokens.display.labels import Span, plain
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Tokens
from playground.ui.framework import assets, charts
from playground.ui.framework.charts import Chart, Display
from playground.ui.framework.texts import LANGUAGES, Texts, texts_in
from playground.ui.widgets import explanations, strip
from playground.ui.widgets.candidates import describe_in_words, find_completions, known_completions
from playground.ui.widgets.changes import ChangeView, side_by_side
from playground.ui.widgets.distribution import Candidate, DistributionView, describe_tokens
from playground.ui.widgets.score import score_html

_MOST_CARDS = 1000
_BARS = 10
_TITLE = 32
"""Pixels."""


@dataclass(frozen=True, repr=False)
class Html:
    """What a notebook displays when it ends a cell."""

    html: str

    def _repr_html_(self) -> str:
        return f'<style>{assets.styles()}</style><div class="token-playground">{self.html}</div>'


def render(
    subject: object, before: object, tokenizer: Tokenizer | None, language: str, view: str | None
) -> "Html | go.Figure":
    check_choice("language", language, LANGUAGES)
    t = texts_in(language)
    if before is not None:
        if not (isinstance(subject, Run) and isinstance(before, Run) and view is None):
            message = "before compares one run with another, and takes no view"
            raise Problem("bad_value", message, name="before", value=type(before).__name__)
        return _change(t, subject, before)
    match subject:
        case Tokens():
            return _strip(t, subject)
        case Run() if view is None and (unchanged := _unchanged(subject)) and not subject.ended:
            return _change(t, subject, unchanged)
        case Run():
            return _run(t, subject, "tokens" if view is None else view)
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
    return _figure(DistributionView(t, Display(), d, describe).bars(_BARS))


def _unchanged(run: Run) -> Run | None:
    """Without its format and what its model was taught, if it has either."""
    if isinstance(run.predictor, Taught):
        return replace(run, predictor=run.predictor.base, format=None)
    return replace(run, format=None) if run.format else None


def _change(t: Texts, after: Run, before: Run) -> go.Figure:
    d, display = after.distribution(), Display()
    find_completions(after, d, _BARS)
    view = DistributionView(t, display, d, describe_in_words(t, after, known_completions(after)))
    was, now = charts.escape(t("change.before")), charts.escape(t("change.after"))
    if same_tokens(after.prompt.vocabulary, before.prompt.vocabulary):
        change = ChangeView.of(view, before.distribution(), is_masked=after.format is not None)
        key = f'▬ {was}\u2003<span style="color:{display.palette.accent}">█</span> {now}'
        figure = _figure(change.brackets(_BARS))
        figure.update_layout(title={"text": key, "font": {"size": 13}})
    else:
        halves = side_by_side(view, before, before.distribution())
        names = (charts.escape(run.predictor.name) for run in (before, after))
        titles = [f"{when}: {name}" for when, name in zip((was, now), names, strict=True)]
        figure = _subplots([half.brackets(_BARS, beside_others=True) for half in halves], titles)
    return figure.update_layout(margin={"t": _TITLE}, height=figure.layout.height + _TITLE)


def _subplots(halves: list[Chart], titles: list[str]) -> go.Figure:
    """Of bar charts with no brackets, and so no shapes."""
    shared = {key: value for key, value in halves[0].layout.items() if key not in ("xaxis", "yaxis")}
    figure = make_subplots(cols=2, subplot_titles=titles, horizontal_spacing=0.16)
    for column, chart in enumerate(halves, 1):
        figure.add_traces(chart.data, rows=1, cols=column)
        figure.update_xaxes(chart.layout["xaxis"], col=column).update_yaxes(chart.layout["yaxis"], col=column)
    return figure.update_layout(shared, template="none").update_annotations(font_size=13)


def _figure(chart: Chart) -> go.Figure:
    return go.Figure(chart.data, chart.layout | {"template": "none"})
