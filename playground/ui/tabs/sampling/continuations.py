"""Whole continuations on the page, with their measures."""

from statistics import fmean

from markupsafe import Markup

from playground.generation.continuation import Continuation, variety
from playground.generation.decoding import Strategy
from playground.generation.run import Run
from playground.tokens.display.groups import Group, groups
from playground.tokens.display.labels import Label, Span, label_bytes
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.charts import Action
from playground.ui.framework.page import Page
from playground.ui.framework.texts import Texts
from playground.ui.host import limits
from playground.ui.tabs.sampling.scene import SamplingScene
from playground.ui.widgets import strip
from playground.ui.widgets.strip import Extra, label_html

MEASURES = {
    **dict.fromkeys(("greedy", "beam"), ("surprisal", "repetition")),
    **dict.fromkeys(("setting_1", "setting_2", "setting_3"), ("surprisal", "repetition", "variety")),
}
"""Of each group. Only a setting writes several texts, and so has a variety."""
_DEEPEST_TINT = 12
"""Bits of surprisal at which a token's tint is deepest."""
_PROMPT_END = 40
"""Characters of the prompt that are shown before each continuation."""


def place(row: int, position: int) -> int:
    """One number for a token of one of the continuations, as an action's value."""
    return row * (limits.CONTINUATION_TOKENS + 1) + position


def render_groups(
    page: Page, scene: SamplingScene, start: Run | None, states: dict[str, list[Strategy]]
) -> str:
    """Returns what greedy and the sliders' samples show, in a sentence."""
    row, written = 0, {}
    for name, group in states.items():
        by_row = {
            n: Continuation.of(start, state)
            for n, state in enumerate(group, row)
            if start and state.best.chosen
        }
        _render_group(page, name, by_row, scene.as_tokens)
        written[name] = list(by_row.values())
        row += len(group)
    return _verdict(page.t, written["greedy"], written["setting_1"])


def _verdict(t: Texts, greedy: list[Continuation], samples: list[Continuation]) -> str:
    if not greedy or not samples:
        return ""
    different = len({sample.run.chosen for sample in samples})
    sentences = [t("writing.verdict", n=different, tries=len(samples))]
    if any(c.repetition for c in (*greedy, *samples)):
        sentences.append(t("writing.repeats", greedy=_repetition(greedy), sampled=_repetition(samples)))
    return t.sentences(sentences)


def _repetition(written: list[Continuation]) -> str:
    return f"{fmean(c.repetition for c in written):.0%}"


@part
def _render_group(canvas: Canvas, name: str, by_row: dict[int, Continuation], as_tokens: bool) -> None:
    written, is_sampled, measures = list(by_row.values()), name.startswith("setting"), {}
    if written:
        measures["surprisal"] = f"{fmean(c.mean_surprisal for c in written):.2f}"
        measures["repetition"] = _repetition(written)
    if len(written) > 1:
        measures["variety"] = f"{variety(written):.0%}"
    canvas.render(f"{name}_measures", "sampling.measures", measures=measures)
    canvas.facts(**{f"{name}_{measure}": measures.get(measure, "–") for measure in MEASURES[name]})
    canvas.html(name, [_item(canvas, c, row, as_tokens, is_sampled) for row, c in by_row.items()])


def _item(canvas: Canvas, continuation: Continuation, row: int, as_tokens: bool, is_sampled: bool) -> Markup:
    run, bits = continuation.run, continuation.surprisals

    def extra(index: int) -> Extra:
        return Extra(f"{bits[index]:.1f}", action=Action("open", place(row, index)))

    prompt, parts = run.prompt.text, groups(run.continuation)
    return canvas.t.render(
        "sampling.continuation",
        prompt=f"…{prompt[-_PROMPT_END:]}" if len(prompt) > _PROMPT_END else prompt,
        pieces=strip.cards(canvas.t, parts, extra)
        if as_tokens
        else [_piece(part, bits, row) for part in parts],
        as_tokens=as_tokens,
        whole=place(row, len(bits)),
        c=continuation,
        seed=run.seed if is_sampled else None,
    )


def _piece(group: Group, bits: tuple[float, ...], row: int) -> Markup:
    """A token, or the tokens of one character, as running text."""
    if group.fate == "pending":  # The text ends inside a character.
        label: Label = (Span("mark", "…"),)
    elif data := group.text.encode(errors="surrogateescape"):
        label = label_bytes(data, "invalid" if group.fate == "invalid" else "bytes")
    else:
        label = group.tokens[0].spans
    spaced = tuple(Span(kind, text.replace("␣", " ") if kind == "mark" else text) for kind, text in label)
    tint = min(1, fmean(bits[group.first : group.first + len(group.tokens)]) / _DEEPEST_TINT)
    return Markup('<span data-action="open" data-value="{}" style="--surprise:{:.0%}">{}</span>').format(
        place(row, group.first), tint, label_html(spaced)
    )
