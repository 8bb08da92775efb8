"""The one or two scores that a scene stands for, and what is kept of them between requests."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from playground.analysis.scoring import Score
from playground.problems import Problem
from playground.runtime.cache import MB, Cache
from playground.runtime.fingerprint import fingerprint
from playground.sampling.distribution import Floats
from playground.ui.framework.jobs import Job
from playground.ui.framework.library import tokens_of
from playground.ui.framework.page import Page
from playground.ui.host import limits
from playground.ui.tabs.perplexity.paging import Pages
from playground.ui.tabs.perplexity.scene import Letter, PerplexityScene
from playground.ui.tabs.perplexity.second_model import default_second_model
from playground.ui.widgets.score import check_scorable
from playground.ui.widgets.text_file import chosen_text, in_turn_if_long

LIVE_TOKENS = 512
"""A text of up to so many tokens is scored as it is typed. A longer one waits to be asked for."""


class _Scored(NamedTuple):
    """Not the score itself, which would keep its model loaded."""

    ids: NDArray[np.int32]
    surprisal: Floats
    entropy: Floats


_BYTES_PER_TOKEN = 20
_TYPED: Cache[str, _Scored] = Cache(
    16 * MB, lambda scored: _BYTES_PER_TOKEN * len(scored.ids) + 1024, limits.STORED_SECONDS
)
"""The last short text on each side of each visitor's page."""


class Side:
    """A short text is scored as it is typed. A long one is a job."""

    def __init__(self, page: Page, letter: Letter, title: str, unread: Score) -> None:
        """`title` is the model's."""
        self.letter, self.title, self._unread = letter, title, unread
        self.pages = Pages(unread.tokens)
        self.is_long = len(unread.tokens) > LIVE_TOKENS
        self.job = Job(page, f"score {letter}", _read_on, unread)
        self._key = fingerprint(page.library.visitor, letter, unread.predictor, unread.window)
        self.score = _resumed(unread, self.job.state if self.is_long else _TYPED.get(self._key))

    @property
    def is_running(self) -> bool:
        return not self.score.complete and (not self.is_long or self.job.is_asked)

    def ask(self) -> None:
        if self.is_long:
            self.job.ask(_BYTES_PER_TOKEN * len(self.score.tokens))

    def catch_up(self) -> None:
        """Score the rest of a short text, or take in what the job has done of a long one."""
        if self.is_long:
            self.score = _resumed(self._unread, self.job.state)
            return
        known = _TYPED.get(self._key)  # Another request may have scored more, or all, since this one began.
        self.score = _resumed(self._unread, known)
        for scored in _read_on(known, self._unread):
            self.score = _resumed(self._unread, _TYPED.put(self._key, scored))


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
    ids = np.array(unread.tokens.ids, np.int32)
    for score in _resumed(unread, so_far).read_on():
        yield _Scored(ids, score.surprisal, score.entropy)


def _resumed(unread: Score, scored: _Scored | None) -> Score:
    """A token's score depends only on the tokens before it, so an edit keeps all that precede it."""
    if scored is None:
        return unread
    length = min(len(scored.surprisal), len(unread.tokens))
    differ = np.flatnonzero(scored.ids[:length] != unread.tokens.ids[:length])
    same = differ[0] if len(differ) else length
    return replace(unread, surprisal=scored.surprisal[:same], entropy=scored.entropy[:same])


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
    tokens = in_turn_if_long(page, text, tokens_of, predictor.tokenizer, text)
    check_scorable(tokens)
    return Side(page, letter, page.library.title(name), Score.unread(predictor, tokens, window or None))
