"""The one or two scores that a scene stands for, and what is kept of them between requests."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from playground.analysis.scoring import Score
from playground.models.prediction import TokenScores
from playground.problems import Problem
from playground.runtime.fingerprint import fingerprint
from playground.ui.framework import tasks
from playground.ui.framework.library import tokens_of
from playground.ui.framework.page import Page
from playground.ui.tabs.perplexity.paging import Pages
from playground.ui.tabs.perplexity.scene import LIVE_TOKENS, Letter, PerplexityScene
from playground.ui.tabs.perplexity.second_model import default_second_model
from playground.ui.widgets.score import check_scorable
from playground.ui.widgets.text_file import chosen_text

URGENT_TOKENS = 64
"""A keystroke or an example adds at most so many, and they are scored without waiting for a turn."""
_BYTES_PER_TOKEN = 20


class _Scored(NamedTuple):
    """A score's progress, and what it is of."""

    reader: str
    """The fingerprint of the model and the window."""
    ids: NDArray[np.int32]
    progress: TokenScores


class Side:
    """One text under one model. It begins from the visitor's earlier score that shares most with it."""

    def __init__(self, page: Page, letter: Letter, title: str, unread: Score) -> None:
        """`title` is the model's."""
        self.letter, self.title = letter, title
        self.pages = Pages(unread.tokens)
        name, ids = f"score {letter}", np.array(unread.tokens.ids, np.int32)
        reader = fingerprint(unread.predictor, unread.window)
        shared = (_shared_start(old, ids) for old in tasks.states(page, name) if old.reader == reader)
        progress = max(shared, key=lambda progress: len(progress.surprisal), default=unread.progress)
        self.score, self._earlier = unread.resumed(progress), _Scored(reader, ids, progress)
        self.left = len(ids) - self.score.count
        cost: tasks.Cost = "medium" if self.left > URGENT_TOKENS else "light"
        self.task = tasks.Task(page, name, _read_on, unread, nbytes=_BYTES_PER_TOKEN * len(ids), cost=cost)
        self.has_button = self.left > LIVE_TOKENS or self.task.was_requested
        if self.has_button and not self.task.was_requested and self.score.count <= LIVE_TOKENS:
            self.score = unread  # A few opening tokens in common do not make it a score to continue.

    @property
    def is_running(self) -> bool:
        return not self.score.complete and self.task.is_running

    def start(self) -> None:
        if not self.score.complete:
            self.task.start(self._earlier, automatic=not self.has_button)

    def catch_up(self) -> None:
        """Take in what the task has done."""
        if (scored := self.task.state) and len(scored.progress.surprisal) > self.score.count:
            self.score = self.score.resumed(scored.progress)


def visible_tokens(score: Score) -> int:
    """The most tokens of the text that the model sees at once. The start token takes a place of its own."""
    return min(score.window, score.predictor.window - len(score.predictor.start_ids))


def is_beyond_window(score: Score) -> bool:
    """Whether the text is longer than its window."""
    return len(score.tokens) - 1 > visible_tokens(score)


def fact_name(letter: Letter, name: str) -> str:
    """What lessons call one of a side's figures."""
    return name if letter == "a" else f"{name}_b"


def _read_on(so_far: _Scored | None, unread: Score) -> Iterator[_Scored]:
    assert so_far  # `Side.start` gives the first state.
    for score in unread.resumed(so_far.progress).read_on():
        yield so_far._replace(progress=score.progress)


def _shared_start(scored: _Scored, ids: NDArray[np.int32]) -> TokenScores:
    """A token's score depends only on the tokens before it, so an edit keeps all that precede it."""
    surprisal, entropy = scored.progress
    length = min(len(surprisal), len(ids))
    differ = np.flatnonzero(scored.ids[:length] != ids[:length])
    same = differ[0] if len(differ) else length
    return TokenScores(surprisal[:same], entropy[:same])


def sides_of(page: Page, scene: PerplexityScene) -> dict[Letter, Side | Problem]:
    """One side's problem, such as an empty box, leaves the other side standing."""
    letters: list[Letter] = ["a"] if scene.compare == "none" else ["a", "b"]
    found: dict[Letter, Side | Problem] = {}
    for letter in letters:
        try:
            found[letter] = _side(page, scene, letter)
        except Problem as problem:
            found[letter] = problem
    return found


def scorable(page: Page, scene: PerplexityScene) -> list[Side]:
    return [side for side in sides_of(page, scene).values() if isinstance(side, Side)]


def page_count(sides: list[Side]) -> int:
    return max((side.pages.count for side in sides), default=1)


def second_model(page: Page, scene: PerplexityScene) -> str:
    if scene.model_b:
        return scene.model_b
    try:
        text = chosen_text(page, scene)
    except Problem:  # The sides report it. The picker still needs a model to show.
        text = scene.text
    default = page.library.host.default_model
    return default_second_model(text, scene.model or default, default)


def _side(page: Page, scene: PerplexityScene, letter: Letter) -> Side:
    differs = scene.compare if letter == "b" else "none"
    text = scene.text_b if differs == "texts" else chosen_text(page, scene)
    name = second_model(page, scene) if differs == "models" else scene.model
    window = 0 if (scene.compare, letter) == ("windows", "a") else scene.window

    predictor = page.library.model(name).predictor
    tokens = tasks.compute(page, tokens_of, predictor.tokenizer, text, cost=tasks.cost_of_tokenizing(text))
    check_scorable(tokens)
    return Side(page, letter, page.library.title(name), Score.unread(predictor, tokens, window or None))
