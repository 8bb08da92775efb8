"""The examples on offer: pairs of contexts, and textbook distributions."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.library import Library
from playground.ui.tabs.sampling.scene import SIDES, Kind, SamplingScene


class Pair(NamedTuple):
    language: str
    sure: str
    unsure: str
    verified: list[str]
    """The models on which it shows sure against unsure."""

    @property
    def fields(self) -> dict[str, Any]:
        return {"a_kind": "text", "a_text": self.sure, "b_kind": "text", "b_text": self.unsure}


def _typed(kind: Kind, texts: tuple[str, ...], temperature: float, k: int, p: float) -> dict[str, Any]:
    fields = {"temperature": temperature, "top_k": k, "top_p": p, "min_p": 0, "side": "a"}
    for side, text in zip(SIDES, texts, strict=False):
        fields |= {f"{side}_kind": kind, f"{side}_{kind}": text}
    return fields


_FIVE = "0.5, 0.3, 0.1, 0.08, 0.02"
_PEAKED, _FLAT = (SamplingScene.model_fields[f"{side}_logits"].default for side in SIDES)
TEXTBOOK = {
    "shapes": _typed("logits", (_PEAKED, _FLAT), 1, 3, 0.9),
    "nucleus": _typed("probabilities", (_FIVE, "0.2, 0.2, 0.2, 0.2, 0.2"), 1, 0, 0.9)
    | {"section": "compare"},
    "reaching": _typed("probabilities", ("0.5, 0.25, 0.25", "0.4, 0.35, 0.25"), 1, 0, 0.75),
    "chain": _typed("probabilities", (_FIVE,), 1, 2, 0.6) | {"section": "working"},
    "order": _typed("probabilities", ("0.6, 0.3, 0.1",), 0.5, 0, 0.7) | {"section": "working"},
    "temperature": _typed("logits", ("2, 1.5, 1, 0.5, 0, -0.5, -1, -1.5, -2, -2.5",), 1, 0, 0.9)
    | {"section": "temperature", "left_temperature": 0.5, "right_temperature": 2},
    "tie": _typed("logits", ("2, 2, 0",), 1, 1, 1),
}
"""The fields that each sets. Its title is the text `textbook.<name>`."""


@cache
def pairs() -> list[Pair]:
    text = files(__package__).joinpath("contrasts.toml").read_text("utf-8")
    return [Pair(**row) for row in tomllib.loads(text)["pair"]]


def offered(model: str, language: str) -> list[Pair]:
    """Those verified for `model` come first, and among equals those in the page's language."""
    return sorted(pairs(), key=lambda pair: (model not in pair.verified, pair.language != language))


def opening(library: Library) -> dict[str, Any]:
    """The default model may yet give way to another, so failing a verified pair, take the best tried."""
    own = [pair for pair in pairs() if pair.language == library.t.language] or pairs()
    return max(own, key=lambda pair: (library.host.default_model in pair.verified, len(pair.verified))).fields


@part
def draw_examples(canvas: Canvas, model: str, title: str) -> None:
    ordered = offered(model, canvas.t.language)
    groups = {
        "verified": [pair for pair in ordered if model in pair.verified],
        "unverified": [pair for pair in ordered if model not in pair.verified],
    }
    canvas.render("examples", "sampling.examples", groups=groups, model=title, textbook=TEXTBOOK)
