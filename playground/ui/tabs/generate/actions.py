"""What the buttons do to a scene."""

from typing import Any

from playground.problems import Problem, check_whole
from playground.sampling.draw import new_seed
from playground.ui.framework.page import Page
from playground.ui.tabs.generate.distributions import distribution_of
from playground.ui.tabs.generate.scene import GenerateScene, is_finished
from playground.ui.tabs.generate.what_if.runs import runs_of
from playground.ui.widgets.choices import after_choice


def step(page: Page, scene: GenerateScene, _: Any = None) -> GenerateScene:
    run = runs_of(page, scene).after
    if is_finished(run):
        return scene
    return scene.at((*run.chosen, distribution_of(run, scene.sampler).draw(run.random_number)))


def step_character(page: Page, scene: GenerateScene, _: Any) -> GenerateScene:
    run = runs_of(page, scene).after
    return scene if is_finished(run) else scene.at(run.step_character(scene.sampler).chosen)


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


def choose(page: Page, scene: GenerateScene, value: Any) -> GenerateScene:
    return scene.at(after_choice(runs_of(page, scene).after, value).chosen)


def rewind(page: Page, scene: GenerateScene, position: Any) -> GenerateScene:
    """Go back to the moment when the token at `position` was being chosen."""
    return scene.at(scene.chosen[: check_whole("position", position, 0)])


def branch(page: Page, scene: GenerateScene, path: Any) -> GenerateScene:
    """Only along a path of this scene: a tree that is outdated has another prompt's."""
    chosen = scene.but(chosen=path).chosen
    is_known = any(known[: len(chosen)] == chosen for known in (*scene.branches, scene.chosen))
    return scene.at(chosen) if is_known else scene


def _reseeded(scene: GenerateScene) -> GenerateScene:
    return scene if scene.seed_fixed else scene.but(seed=new_seed())
