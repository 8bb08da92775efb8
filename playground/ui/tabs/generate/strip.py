"""The prompt's tokens and the generated ones."""

from collections.abc import Sequence
from functools import lru_cache

from playground.generation.chat import Chat
from playground.generation.run import Run
from playground.tokens.display.groups import extents, group_start
from playground.tokens.tokens import Tokens
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.charts import Action
from playground.ui.framework.formats import percent, precise
from playground.ui.framework.texts import Texts
from playground.ui.tabs.generate.probabilities import probabilities_of
from playground.ui.widgets import strip
from playground.ui.widgets.strip import Extra

_MOST_PROMPT_TOKENS = 1500
_HIDDEN_AT_ONCE = 128
_OUTSIDE, _WRAPPING, _INSIDE = Extra(classes="outside"), Extra(classes="wrapping"), Extra()
_ADDED = Extra(classes="added")


@part
def render_prompt(
    canvas: Canvas,
    prompt: Tokens,
    prefix: Sequence[int],
    outside: range,
    chat: Chat | None,
    read_first: range,
) -> None:
    """Of a very long prompt only the end is drawn; the rest is far outside the window anyway."""
    t = canvas.t
    first_inside = outside.stop - len(prefix)
    hidden = max(0, min(len(prompt) - _MOST_PROMPT_TOKENS, first_inside)) // _HIDDEN_AT_ONCE * _HIDDEN_AT_ONCE
    shown = list(extents(prompt, group_start(prompt, int(prompt.offsets[hidden, 0])) if hidden else 0))
    if hidden:
        head = [t.render("generate.earlier", n=shown[0].first + len(prefix))]
    else:
        added = Extra(note=t("strip.start"), classes="outside" if 0 in outside else "")
        head = [strip.special_card(t, prompt.vocabulary, token_id, added) for token_id in prefix]

    def extra(index: int) -> Extra:
        if index + len(prefix) in outside:
            return _OUTSIDE
        if index in read_first:
            return _ADDED
        return _WRAPPING if chat and chat.sources[index] is None else _INSIDE

    strip.render_strip(canvas, "prompt", prompt, shown, extra, head=head)


@part
def render_generated(canvas: Canvas, run: Run) -> None:
    t, probabilities, tokens = canvas.t, probabilities_of(run), run.continuation
    before = len(run.ids) - len(run.chosen)
    first_inside = run.outside.stop - before

    def extra(index: int) -> Extra:
        return _generated(t, index, probabilities[index], index < first_inside)

    start = strip.special_card(t, tokens.vocabulary, run.predictor.empty_id, Extra(t("strip.start")))
    head = [] if run.ids else [start]
    strip.render_strip(
        canvas, "generated", tokens, list(extents(tokens)), extra, head=head, shift=len(run.prompt)
    )


@lru_cache(8192)
def _generated(t: Texts, index: int, probability: float, is_outside: bool) -> Extra:
    hint = t("strip.had", probability=precise(probability))
    return Extra(percent(probability), hint, Action("rewind", index), "outside" if is_outside else "")
