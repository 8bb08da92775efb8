"""The prompt's tokens and the generated ones."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial

from markupsafe import Markup

from playground.generation.run import Run
from playground.tokens.groups import Extent, extents, group_start
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Tokens
from playground.ui.framework.charts import Action
from playground.ui.framework.formats import percent, precise
from playground.ui.framework.page import Page
from playground.ui.tabs.generate.probabilities import probabilities_of
from playground.ui.widgets import strip
from playground.ui.widgets.strip import Extra

_MOST_PROMPT_TOKENS = 1500
_CHUNKS, _CHUNK = 16, 128
"""A strip is sent in chunks of so many cards, so that a keystroke or a step draws only the last."""
_OUTSIDE, _INSIDE = Extra(classes="outside"), Extra()


def draw_prompt(
    page: Page, tokenizer: Tokenizer, prompt: Tokens, prefix: Sequence[int], outside: range
) -> None:
    """Of a very long prompt only the end is drawn; the rest is far outside the window anyway."""
    t = page.t
    first_inside = outside.stop - len(prefix)
    hidden = max(0, min(len(prompt) - _MOST_PROMPT_TOKENS, first_inside)) // _CHUNK * _CHUNK
    shown = list(extents(prompt, group_start(prompt, int(prompt.offsets[hidden, 0])) if hidden else 0))
    if hidden:
        head = [t.render("generate.earlier", n=shown[0].first + len(prefix))]
    else:
        note = t("strip.added" if tokenizer.prefix_ids else "strip.start")
        added = Extra(note=note, classes="outside" * (0 in outside))
        head = [strip.special_card(t, prompt.vocabulary, token_id, added) for token_id in prefix]

    def extra(index: int) -> Extra:
        return _OUTSIDE if index < first_inside else _INSIDE

    _draw_chunks(page, "prompt", (tokenizer.identity, first_inside), prompt, shown, extra, head)


def draw_generated(page: Page, run: Run) -> None:
    t, probabilities, tokens = page.t, probabilities_of(run), run.continuation
    before = len(run.ids) - len(run.chosen)
    first_inside = run.outside.stop - before

    def extra(index: int) -> Extra:
        hint = t("strip.had", probability=precise(probabilities[index]))
        return Extra(
            percent(probabilities[index]), hint, Action("rewind", index), "outside" * (index < first_inside)
        )

    start = strip.special_card(t, tokens.vocabulary, run.predictor.empty_id, Extra(t("strip.start")))
    setting = run.predictor.identity, run.prompt.text, max(0, first_inside)
    _draw_chunks(
        page,
        "generated",
        setting,
        tokens,
        list(extents(tokens)),
        extra,
        [start] * (not run.ids),
        len(run.prompt),
    )


def clear_generated(page: Page) -> None:
    _clear(page, "generated", 0)


def _draw_chunks(
    page: Page,
    name: str,
    setting: Hashable,
    tokens: Tokens,
    shown: Sequence[Extent],
    extra: Callable[[int], Extra],
    head: list[Markup],
    shift: int = 0,
) -> None:
    """`setting` is all that the cards depend on besides the tokens up to them."""

    def draw(n: int, chunk: Sequence[Extent]) -> None:
        page.html(
            _slot(name, n), head * (not n) + strip.clipped_cards(page.t, tokens, chunk, extra, shift=shift)
        )

    count = min(_CHUNKS, len(shown) // _CHUNK + 1)
    so_far = hash((setting, *head))
    for n in range(count):
        chunk = shown[n * _CHUNK : (n + 1) * _CHUNK if n + 1 < count else None]
        start, first, end, stop = (
            (chunk[0].start, chunk[0].first, chunk[-1].end, chunk[-1].stop) if chunk else (0,) * 4
        )
        # A probability depends on all the tokens before it, so each chunk's inputs take in the last's.
        so_far = hash((so_far, tokens.text[start:end], *tokens.ids[first:stop]))
        inputs = so_far, first, tokens.lossless, stop == len(tokens)
        page.part(f"chunk {_slot(name, n)}", inputs, partial(draw, n, chunk))
    _clear(page, name, count)


def _clear(page: Page, name: str, first: int) -> None:
    for slot in (_slot(name, n) for n in range(first, _CHUNKS)):
        if page.shown.get(f"chunk {slot}"):
            page.html(slot, [])
            page.forget(f"chunk {slot}")


def _slot(name: str, n: int) -> str:
    return f"{name}-{n}" if n else name
