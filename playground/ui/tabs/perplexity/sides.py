"""The one or two scores that a scene stands for, and what is kept of them between requests.

Any click ends the request that was scoring. So each block of results is kept as it comes,
and the next request reads on from there.
"""

import hashlib
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from playground.analysis.scoring import Score
from playground.api import NGRAMS
from playground.problems import Problem
from playground.runtime.cache import Cache, lazy
from playground.sampling.distribution import Floats
from playground.ui.framework.jobs import Job
from playground.ui.framework.page import Page
from playground.ui.host import limits
from playground.ui.tabs.perplexity.paging import Pages
from playground.ui.tabs.perplexity.scene import Letter, PerplexityScene
from playground.ui.widgets.score import check_scorable
from playground.ui.widgets.text_file import chosen_text

LIVE_TOKENS = 512
"""A text of up to so many tokens is scored as it is typed. A longer one waits to be asked for."""


class _Kept(NamedTuple):
    """Not the score itself, which would keep its model loaded."""

    ids: NDArray[np.int32]
    surprisal: Floats
    entropy: Floats


_KEPT: Cache[Hashable, _Kept] = Cache(
    limits.SCORE_BYTES, lambda kept: 20 * len(kept.ids) + 1024, limits.STORED_SECONDS
)


@dataclass
class Side:
    letter: Letter
    title: str
    """Of its model."""
    score: Score
    visitor: str
    subject: tuple[str, int, str]
    """The model's identity, the window and a digest of the text: all that the score depends on."""

    @lazy
    def pages(self) -> Pages:
        return Pages(self.score.tokens)

    @property
    def is_long(self) -> bool:
        return len(self.score.tokens) > LIVE_TOKENS

    @property
    def is_running(self) -> bool:
        return not self.score.complete and (not self.is_long or self.job.is_asked)

    def fact(self, name: str) -> str:
        """What lessons call one of this side's figures."""
        return name if self.letter == "a" else f"{name}_b"

    @property
    def job(self) -> Job:
        return Job(self.visitor, "perplexity", self.letter, self.subject)

    def recall(self) -> None:
        """A token's score depends only on the tokens before it, so an edit keeps all that precede it."""
        if kept := _KEPT.get(self._key):
            length = min(len(kept.surprisal), len(self.score.tokens))
            differ = np.flatnonzero(kept.ids[:length] != self.score.tokens.ids[:length])
            same = differ[0] if len(differ) else length
            self.score = replace(self.score, surprisal=kept.surprisal[:same], entropy=kept.entropy[:same])

    def read_on(self) -> Iterator[Score]:
        ids = np.array(self.score.tokens.ids, np.int32)
        for score in self.score.read_on():
            self.score = score
            _KEPT.put(self._key, _Kept(ids, score.surprisal, score.entropy))
            yield score

    @property
    def _key(self) -> Hashable:
        """A short text takes the place of the one typed before it. A long one has a place of its own."""
        identity, window, digest = self.subject
        return self.visitor, identity, window, digest if self.is_long else self.letter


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
    """Unless the visitor has chosen one, it needs no download, and knows the text's letters if it can."""
    first, language = scene.model or page.host.default_model, "en" if scene.text.isascii() else "ja"
    others = [name for name in NGRAMS if name != first]
    return scene.model_b or max(others, key=lambda name: NGRAMS[name] == language and not scene.file)


def _side(page: Page, scene: PerplexityScene, letter: Letter) -> Side:
    differs = scene.compare if letter == "b" else "none"
    text = scene.text_b if differs == "texts" else chosen_text(page, scene)
    name = second_model(page, scene) if differs == "models" else scene.model
    window = 0 if (scene.compare, letter) == ("windows", "a") else scene.window

    run = page.start(name, text, seed=0)
    predictor, tokens = run.predictor, run.prompt
    check_scorable(tokens)
    score = Score.unread(predictor, tokens, window or None)
    subject = predictor.identity, score.window, hashlib.blake2b(tokens.text.encode()).hexdigest()
    side = Side(letter, page.title(name or predictor.name), score, page.visitor, subject)
    side.recall()
    return side
