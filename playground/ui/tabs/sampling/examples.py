"""The examples on offer: pairs of contexts, and textbook distributions."""

from typing import Any

from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.library import Library
from playground.ui.tabs.sampling.contrasts import offered
from playground.ui.tabs.sampling.textbook import TEXTBOOK


def opening(library: Library) -> dict[str, Any]:
    return offered(library.host.default_model, library.t.language)[0].fields


@part
def render_examples(canvas: Canvas, model: str, title: str) -> None:
    ordered = offered(model, canvas.t.language)
    groups = {
        "verified": [pair.fields for pair in ordered if model in pair.verified],
        "unverified": [pair.fields for pair in ordered if model not in pair.verified],
    }
    canvas.render("examples", "sampling.examples", groups=groups, model=title, textbook=TEXTBOOK)
