"""The examples on offer: pairs of contexts, and textbook distributions."""

from collections.abc import Mapping
from typing import Any

from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.library import Library
from playground.ui.tabs.sampling.contrasts import offered, text_fields
from playground.ui.tabs.sampling.scene import NumbersField
from playground.ui.tabs.sampling.textbook import TEXTBOOK


def opening(library: Library) -> dict[str, Any]:
    return offered(library.host.default_model, library.t.language)[0].fields


@part
def render_examples(
    canvas: Canvas,
    model: str,
    title: str,
    own_texts: tuple[str, str] | None,
    own_numbers: Mapping[NumbersField, str],
) -> None:
    ordered = offered(model, canvas.t.language)
    groups = {
        "own": [text_fields(*own_texts)] if own_texts else [],
        "verified": [pair.fields for pair in ordered if model in pair.verified],
        "unverified": [pair.fields for pair in ordered if model not in pair.verified],
    }
    numbers = [(typed, _restoring(field, typed)) for field, typed in own_numbers.items()]
    canvas.render("examples", "sampling.examples", groups=groups, model=title, textbook=TEXTBOOK, own=numbers)


def _restoring(field: str, typed: str) -> dict[str, str]:
    side, kind = field.split("_")
    return {field: typed, f"{side}_kind": kind, "side": side}
