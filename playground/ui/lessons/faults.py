"""What would go wrong in the middle of a class, found before it.

These are reported, and the lesson still opens: most depend on the host, and none stops the other steps.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from playground.problems import Problem
from playground.sampling.typed import read_distribution
from playground.ui.framework.library import Library
from playground.ui.framework.scene import Scene
from playground.ui.framework.texts import LANGUAGES
from playground.ui.lessons.format import TAB_NAMED, Lesson, Step, in_step, worded
from playground.ui.lessons.needs import is_transformer, model_for, no_twin, twin_of, unmet
from playground.ui.lessons.portable import lacking_models
from playground.ui.tabs.sampling.scene import SIDES, SamplingScene
from playground.ui.tabs.train.scene import TrainScene

FACT = re.compile(r"\{([a-z][a-z0-9_]*)\}")


class Fault(NamedTuple):
    field: str
    cause: Problem
    allowed: tuple[str, ...] = ()


def faults_of(library: Library, lesson: Lesson, own_model: str = "") -> list[Problem]:
    """Each once, though every language is checked."""
    found = (
        in_step(number, *fault)
        for number, planned in enumerate(lesson.step, 1)
        for step in planned.versions
        for language in LANGUAGES
        for fault in _of_step(library, step, language, own_model)
    )
    return list({str(problem): problem for problem in found}.values())


def unknown_facts(step: Step, language: str) -> Iterator[Fault]:
    facts = TAB_NAMED[step.tab].facts
    for key, text in (("question", step.question), ("look", step.look), ("recap", step.recap)):
        for name in FACT.findall(worded(text, language)):
            if name not in facts:
                unknown = Problem("unknown_fact", f"the tab has no fact {name!r}", fact=name, tab=step.tab)
                yield Fault(key, unknown, tuple(facts))


def _of_step(library: Library, step: Step, language: str, own_model: str) -> Iterator[Fault]:
    fields = step.fields(language)
    scene = TAB_NAMED[step.tab].scene.checked(fields)
    yield from unknown_facts(step, language)
    yield from _uploads(fields)
    yield from _tokenizers(library, fields)
    yield from _distributions(scene)
    for field, name in lacking_models(library, scene).items():
        yield Fault(f"scene.{field}", lacks_model(name), tuple(offer.name for offer in library.models()))
    model = fields.get("model") or model_for(library, step.needs, own_model)
    if model is not None:
        yield from _ids(library, scene, model)
        if step.wants_twin and not twin_of(library, model):
            yield Fault("scene.other_model", no_twin())
    elif not step.otherwise:
        yield Fault("needs", unmet(step))


def _uploads(fields: Mapping[str, Any]) -> Iterator[Fault]:
    for field, value in fields.items():
        if value and field.endswith(("file", "files")):
            yield Fault(f"scene.{field}", Problem("lesson_upload", "a lesson cannot hold an upload"))


def _tokenizers(library: Library, fields: Mapping[str, Any]) -> Iterator[Fault]:
    offered = tuple(offer.name for offer in library.tokenizers())
    named = {"tokenizers": fields.get("tokenizers", ()), "tokenizer": [fields.get("tokenizer")]}
    for field, names in named.items():
        for name in (name for name in names if name and name not in offered):
            try:
                library.tokenizer(name)  # The host, at their own machine, may name any.
            except Problem as cause:
                yield Fault(f"scene.{field}", cause, offered)


def _distributions(scene: Scene) -> Iterator[Fault]:
    if not isinstance(scene, SamplingScene):
        return
    for side in SIDES:
        kind, text = scene.entry(side)
        try:
            if kind != "text":
                read_distribution(text, kind)
        except Problem as cause:
            yield Fault(f"scene.{side}_{kind}", cause)


def _ids(library: Library, scene: Scene, model: str) -> Iterator[Fault]:
    fields = vars(scene)
    largest = {
        "chosen": max(fields.get("chosen", ()), default=None),
        "branches": max((i for path in fields.get("branches", ()) for i in path), default=None),
        "token_id": fields.get("token_id"),
    }
    for field, token_id in largest.items():
        if token_id is None:
            continue
        with suppress(Problem):  # A model or tokenizer that is not offered has been reported.
            size = _vocabulary_size(library, scene, field, model)
            if token_id >= size:
                cause = Problem("no_such_token", f"no token has the id {token_id}", value=token_id, size=size)
                yield Fault(f"scene.{field}", cause, (f"0–{size - 1:,}",))


def _vocabulary_size(library: Library, scene: Scene, field: str, model: str) -> int:
    if isinstance(scene, TrainScene) and field == "chosen":
        return len(library.tokenizer(scene.tokenizer).vocabulary)
    if not is_transformer(model):  # It has no tokenizer files.
        return len(library.model(model).predictor.tokenizer.vocabulary)
    return len(library.tokenizer(model).vocabulary)


def lacks_model(name: str) -> Problem:
    return Problem("lesson_lacks_model", f"this host does not offer {name}", model=name)
