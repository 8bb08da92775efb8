"""The loaded pretrained model on the same held-out text: what a network does with far more text and time."""

from collections.abc import Iterator
from typing import NamedTuple

from playground.analysis.scoring import Score
from playground.models.fixed_window import FixedWindowModel
from playground.models.prediction import TokenScores
from playground.ui.framework.library import tokens_of
from playground.ui.framework.page import Page
from playground.ui.framework.tasks import Task
from playground.ui.tabs.train.dataset import Dataset
from playground.ui.tabs.train.scene import TrainScene
from playground.ui.widgets.remarks import lacks_language

TASK = "pretrained"
_BYTES_PER_TOKEN = 16


class Pretrained(NamedTuple):
    title: str
    lacks_language: bool
    unread: Score
    task: Task[TokenScores]

    @property
    def score(self) -> Score:
        return self.unread.resumed(self.task.state)


def pretrained_of(page: Page, scene: TrainScene, dataset: Dataset) -> Pretrained | None:
    """The visitor's model or else the host's, if it is loaded. Training never waits for a download.

    N-grams are passed over: they are not pretrained, and the built-in ones have counted the held-out text.
    """
    library = page.library
    for name in (scene.model or library.host.default_model, library.host.default_model):
        predictor = library.model(name).predictor if library.has_model(name) else None
        if predictor and not isinstance(predictor, FixedWindowModel):
            unread = Score.unread(predictor, tokens_of(predictor.tokenizer, dataset.held_out))
            task = Task(page, TASK, _read_on, unread, nbytes=_BYTES_PER_TOKEN * len(unread.tokens))
            return Pretrained(library.title(name), lacks_language(name, dataset.sample), unread, task)
    return None


def _read_on(so_far: TokenScores | None, unread: Score) -> Iterator[TokenScores]:
    return (score.progress for score in unread.resumed(so_far).read_on())
