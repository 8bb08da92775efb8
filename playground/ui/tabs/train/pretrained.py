"""The loaded pretrained model on the same held-out text: what a network does with far more text and time."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from playground.analysis.scoring import Score
from playground.models.fixed_window import FixedWindowModel
from playground.models.predictor import Predictor
from playground.sampling.distribution import Floats
from playground.ui.framework.library import tokens_of
from playground.ui.framework.page import Page
from playground.ui.framework.tasks import Task
from playground.ui.tabs.train.dataset import Dataset
from playground.ui.tabs.train.ngram_counts import bits_per_character
from playground.ui.tabs.train.scene import TrainScene
from playground.ui.widgets.remarks import lacks_language

TASK = "pretrained"
_BYTES_PER_TOKEN = 16


class Reading(NamedTuple):
    """Not the score itself, which would keep its model loaded."""

    surprisal: Floats
    entropy: Floats
    share: float
    """Of the text, how much has been scored."""
    bits_per_character: float | None
    """None until all of it has."""


class Pretrained(NamedTuple):
    title: str
    lacks_language: bool
    task: Task[Reading]

    @property
    def bits_per_character(self) -> float | None:
        return self.task.state.bits_per_character if self.task.state else None


def pretrained_of(page: Page, scene: TrainScene, dataset: Dataset) -> Pretrained | None:
    """The visitor's model or else the host's, if it is loaded. Training never waits for a download.

    N-grams are passed over: they are not pretrained, and the built-in ones have counted the held-out text.
    """
    library, text = page.library, dataset.held_out
    for name in (scene.model or library.host.default_model, library.host.default_model):
        if library.has_model(name) and not isinstance(
            found := library.model(name).predictor, FixedWindowModel
        ):
            task = Task(page, TASK, _read_on, found, text, nbytes=_BYTES_PER_TOKEN * len(text.encode()))
            return Pretrained(library.title(name), lacks_language(name, dataset.sample), task)
    return None


def _read_on(so_far: Reading | None, predictor: Predictor, text: str) -> Iterator[Reading]:
    start = Score.unread(predictor, tokens := tokens_of(predictor.tokenizer, text))
    if so_far:
        start = replace(start, surprisal=so_far.surprisal, entropy=so_far.entropy)
    for score in start.read_on():
        bits = bits_per_character(tokens, score.cross_entropy) if score.complete else None
        yield Reading(score.surprisal, score.entropy, score.count / len(tokens), bits)
