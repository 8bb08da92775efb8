"""What the Perplexity tab's buttons do."""

from playground.problems import Problem, check_whole
from playground.ui.framework.page import Page
from playground.ui.tabs.perplexity.scene import Letter, PerplexityScene
from playground.ui.tabs.perplexity.sides import page_count, scorable


def score(page: Page, scene: PerplexityScene, _: object) -> PerplexityScene:
    for side in scorable(page, scene):
        side.start()
    return scene.but(scored=True)


def turn(page: Page, scene: PerplexityScene, by: object) -> PerplexityScene:
    sides = scorable(page, scene)
    return scene.turned(by, page_count(sides)) if sides else scene


def inspect(letter: Letter, page: Page, scene: PerplexityScene, value: object) -> PerplexityScene:
    """Explain one token, and turn to its page."""
    for side in scorable(page, scene):
        if side.letter == letter:
            index = check_whole("token", value, 0, len(side.score.tokens) - 1)
            return scene.but(side=letter, token=index, page=side.pages.holding(index), show_expected=True)
    raise Problem("bad_value", f"side {letter} has no tokens", name="token", value=value)
