"""Whole continuations on the page, with their measures."""

from statistics import fmean

from markupsafe import Markup

from playground.generation.continuation import Continuation, variety
from playground.generation.decoding import Strategy
from playground.generation.run import Run
from playground.tokens.groups import Group, groups
from playground.tokens.labels import Span, label_bytes
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.charts import Action
from playground.ui.framework.page import Page
from playground.ui.host import limits
from playground.ui.tabs.sampling.scene import SamplingScene
from playground.ui.widgets import strip
from playground.ui.widgets.strip import Extra, label_html

_HOTTEST = 12
"""Bits of surprisal at which a token's tint is deepest."""
_PROMPT_END = 40
"""Characters of the prompt that are shown before each continuation."""


def place(row: int, position: int) -> int:
    """One number for a token of one of the continuations, as an action's value."""
    return row * (limits.CONTINUATION_TOKENS + 1) + position


def draw_groups(
    page: Page, scene: SamplingScene, start: Run | None, states: dict[str, list[Strategy]]
) -> None:
    row = 0
    for name, group in states.items():
        written = {
            n: Continuation.of(start, state)
            for n, state in enumerate(group, row)
            if start and state.best.chosen
        }
        _draw_group(page, name, written, scene.as_tokens)
        row += len(group)


@part
def _draw_group(canvas: Canvas, name: str, by_row: dict[int, Continuation], as_tokens: bool) -> None:
    written, is_drawn = list(by_row.values()), name.startswith("setting")
    measures = dict.fromkeys(
        ["surprisal", "repetition", "variety"] if is_drawn else ["surprisal", "repetition"], "–"
    )
    if written:
        measures["surprisal"] = f"{fmean(c.mean_surprisal for c in written):.2f}"
        measures["repetition"] = f"{fmean(c.repetition for c in written):.0%}"
    if len(written) > 1:
        measures["variety"] = f"{variety(written):.0%}"
    canvas.render(f"{name}_measures", "sampling.measures", measures=measures)
    canvas.facts(**{f"{name}_{measure}": value for measure, value in measures.items()})
    canvas.html(name, [_item(canvas, c, row, as_tokens, is_drawn) for row, c in by_row.items()])


def _item(canvas: Canvas, continuation: Continuation, row: int, as_tokens: bool, is_drawn: bool) -> Markup:
    run, bits = continuation.run, continuation.surprisals

    def extra(index: int) -> Extra:
        return Extra(f"{bits[index]:.1f}", action=Action("open", place(row, index)))

    parts = groups(run.continuation)
    return canvas.t.render(
        "sampling.continuation",
        prompt="…" * (len(run.prompt.text) > _PROMPT_END) + run.prompt.text[-_PROMPT_END:],
        pieces=strip.cards(canvas.t, parts, extra)
        if as_tokens
        else [_piece(part, bits, row) for part in parts],
        as_tokens=as_tokens,
        whole=place(row, len(bits)),
        c=continuation,
        seed=run.seed if is_drawn else None,
    )


def _piece(group: Group, bits: tuple[float, ...], row: int) -> Markup:
    """A token, or the tokens of one character, as running text."""
    data = group.text.encode(errors="surrogateescape")
    label = (
        label_bytes(data, "invalid" if group.fate == "invalid" else "bytes")
        if data
        else group.tokens[0].spans
    )
    spaced = tuple(Span(kind, text.replace("␣", " ") if kind == "mark" else text) for kind, text in label)
    heat = min(1, fmean(bits[group.first : group.first + len(group.tokens)]) / _HOTTEST)
    return Markup('<span data-action="open" data-value="{}" style="--heat:{:.0%}">{}</span>').format(
        place(row, group.first), heat, label_html(spaced)
    )
