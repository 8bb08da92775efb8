"""The examples on offer: pairs of texts, and textbook distributions, which need no model."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from playground.sampling.sampler import Sampler
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.library import Library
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


class Pair(NamedTuple):
    """One text that leaves a model sure of the next token, and one that leaves it unsure."""

    language: str
    sure: str
    unsure: str
    verified: list[str]
    """The models on which it shows sure against unsure."""
    ends_inside_a_word: bool = False
    """Then it is offered only for those models."""

    @property
    def fields(self) -> dict[str, Any]:
        return {"a_kind": "text", "a_text": self.sure, "b_kind": "text", "b_text": self.unsure}


@cache
def pairs() -> list[Pair]:
    text = files(__package__).joinpath("contrasts.toml").read_text("utf-8")
    return [Pair(**row) for row in tomllib.loads(text)["pair"]]


def is_example(a: object, b: object) -> bool:
    return any((pair.sure, pair.unsure) == (a, b) for pair in pairs())


def offered(model: str, language: str) -> list[Pair]:
    """Those verified for `model` come first, and among equals those in the page's language."""
    suited = (pair for pair in pairs() if model in pair.verified or not pair.ends_inside_a_word)
    return sorted(suited, key=lambda pair: (model not in pair.verified, pair.language != language))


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
