"""Distributions from the textbook, which need no model."""

from typing import Any

from playground.sampling.sampler import Sampler
from playground.ui.framework.scene import RARER_SETTINGS

FIVE, THREE = "50%, 30%, 10%, 8%, 2%", "40%, 35%, 25%"
PEAKED = "3, 0.5, 0, -0.5, -1, -1.5, -2, -2.5, -3, -3.5"
FLAT = "0.5, 0.4, 0.3, 0.2, 0.1, 0, -0.1, -0.2, -0.3, -0.4"


def _typed(kind: str, texts: tuple[str, ...], temperature: float, k: int, p: float) -> dict[str, Any]:
    fields = {name: getattr(Sampler, name) for name in RARER_SETTINGS}
    fields |= {"temperature": temperature, "top_k": k, "top_p": p, "side": "a"}
    for side, text in zip("ab", texts, strict=False):
        fields |= {f"{side}_kind": kind, f"{side}_{kind}": text}
    return fields


TEXTBOOK = {
    "shapes": _typed("logits", (PEAKED, FLAT), 1, 3, 0.9),
    "nucleus": _typed("probabilities", (FIVE, "20%, 20%, 20%, 20%, 20%"), 1, 0, 0.9) | {"section": "compare"},
    "reaching": _typed("probabilities", ("50%, 25%, 25%", THREE), 1, 0, 0.75),
    "chain": _typed("probabilities", (FIVE,), 1, 2, 0.6) | {"section": "working"},
    "order": _typed("probabilities", ("60%, 30%, 10%",), 0.5, 0, 0.7) | {"section": "working"},
    "temperature": _typed("logits", ("2, 1.5, 1, 0.5, 0, -0.5, -1, -1.5, -2, -2.5",), 1, 0, 0.9)
    | {"section": "temperature", "left_temperature": 0.5, "right_temperature": 2},
    "tie": _typed("logits", ("2, 2, 0",), 1, 1, 1),
}
"""The fields that each sets. Its title is the text `textbook.<name>`."""
