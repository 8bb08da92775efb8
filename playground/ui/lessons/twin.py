"""A step that shows another model and names none gets the twin: the model's own base or instruct model."""

from playground.problems import Problem
from playground.ui.framework.library import Library
from playground.ui.lessons.format import Step
from playground.ui.tabs.generate.what_if.examples import twins


def wants_twin(step: Step) -> bool:
    return step.scene.get("what_if") == "model" and not step.scene.get("other_model")


def twin_of(library: Library, model: str) -> str:
    """Empty if there is none that needs no download."""
    paired = twins(library, model or library.host.default_model)
    return next((o.name for o in library.models() if o.name in paired and not o.needs_download), "")


def no_twin() -> Problem:
    return Problem("needs_twin", "a base model and its instruct model are not both downloaded")
