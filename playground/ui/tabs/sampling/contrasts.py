"""Pairs of texts: one that leaves a model sure of the next token, and one that leaves it unsure."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple


class Pair(NamedTuple):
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
