"""What the buttons do to a scene."""

from typing import Any

from playground.problems import Problem, check_whole
from playground.sampling.draw import new_seed
from playground.ui.framework.page import Page
from playground.ui.tabs.generate.scene import GenerateScene, run_of


def step(page: Page, scene: GenerateScene, _: Any = None) -> GenerateScene:
    return scene.at(run_of(page.library, scene).step(scene.sampler).chosen)


def step_character(page: Page, scene: GenerateScene, _: Any) -> GenerateScene:
    return scene.at(run_of(page.library, scene).step_character(scene.sampler).chosen)


def back(page: Page, scene: GenerateScene, _: Any) -> GenerateScene:
    return scene.at(scene.chosen[:-1])


def again(page: Page, scene: GenerateScene, _: Any) -> GenerateScene:
    """Draw the last token anew or, before the first, only the number that will draw it."""
    if scene.seed_fixed:
        page.problem(Problem("seed_is_fixed", "the seed is fixed, so the same number comes up"))
    fresh = _reseeded(back(page, scene, None))
    return step(page, fresh) if scene.chosen else fresh


def reset(page: Page, scene: GenerateScene, _: Any) -> GenerateScene:
    return _reseeded(scene.at(()))


def choose(page: Page, scene: GenerateScene, token_ids: Any) -> GenerateScene:
    ids = token_ids if isinstance(token_ids, list) else [token_ids]
    return scene.at(run_of(page.library, scene).choose(*ids).chosen)


def rewind(page: Page, scene: GenerateScene, position: Any) -> GenerateScene:
    """Go back to the moment when the token at `position` was being chosen."""
    return scene.at(scene.chosen[: check_whole("position", position, 0)])


def branch(page: Page, scene: GenerateScene, path: Any) -> GenerateScene:
    return scene.at(scene.but(chosen=path).chosen)


def _reseeded(scene: GenerateScene) -> GenerateScene:
    return scene if scene.seed_fixed else scene.but(seed=new_seed())
