"""The examples on offer: pairs of contexts, and textbook distributions."""

from typing import Any

from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.library import Library
from playground.ui.tabs.sampling.contrasts import offered, text_fields
from playground.ui.tabs.sampling.scene import SIDES, Kind, SamplingScene


def _typed(kind: Kind, texts: tuple[str, ...], temperature: float, k: int, p: float) -> dict[str, Any]:
    fields = {"temperature": temperature, "top_k": k, "top_p": p, "min_p": 0, "side": "a"}
    for side, text in zip(SIDES, texts, strict=False):
        fields |= {f"{side}_kind": kind, f"{side}_{kind}": text}
    return fields


_FIVE = "50%, 30%, 10%, 8%, 2%"
_PEAKED, _FLAT = (SamplingScene.model_fields[f"{side}_logits"].default for side in SIDES)
TEXTBOOK = {
    "shapes": _typed("logits", (_PEAKED, _FLAT), 1, 3, 0.9),
    "nucleus": _typed("probabilities", (_FIVE, "20%, 20%, 20%, 20%, 20%"), 1, 0, 0.9)
    | {"section": "compare"},
    "reaching": _typed("probabilities", ("50%, 25%, 25%", "40%, 35%, 25%"), 1, 0, 0.75),
    "chain": _typed("probabilities", (_FIVE,), 1, 2, 0.6) | {"section": "working"},
    "order": _typed("probabilities", ("60%, 30%, 10%",), 0.5, 0, 0.7) | {"section": "working"},
    "temperature": _typed("logits", ("2, 1.5, 1, 0.5, 0, -0.5, -1, -1.5, -2, -2.5",), 1, 0, 0.9)
    | {"section": "temperature", "left_temperature": 0.5, "right_temperature": 2},
    "tie": _typed("logits", ("2, 2, 0",), 1, 1, 1),
}
"""The fields that each sets. Its title is the text `textbook.<name>`."""


def opening(library: Library) -> dict[str, Any]:
    return offered(library.host.default_model, library.t.language)[0].fields


@part
def draw_examples(canvas: Canvas, model: str, title: str, own_texts: tuple[str, str] | None) -> None:
    ordered = offered(model, canvas.t.language)
    groups = {
        "own": [text_fields(*own_texts)] if own_texts else [],
        "verified": [pair.fields for pair in ordered if model in pair.verified],
        "unverified": [pair.fields for pair in ordered if model not in pair.verified],
    }
    canvas.render("examples", "sampling.examples", groups=groups, model=title, textbook=TEXTBOOK)
