"""The card on which a lesson ends: what happened at each step, with the figures that the visitor saw."""

from collections.abc import Iterator, Mapping

from markupsafe import Markup, escape

from playground.ui.lessons.faults import FACT
from playground.ui.lessons.format import Lesson, Step, worded

Figures = Mapping[str, Mapping[str, str]]
"""The facts of each step that was visited, by `key_of` it."""


def key_of(lesson: Lesson, number: int, step: Step) -> str:
    return str(number) if step is lesson.step[number] else f"{number} otherwise"


def recap_of(step: Step, language: str) -> str:
    return str(worded(step.recap or step.look, language))


def quoted(lesson: Lesson, figures: Figures, language: str) -> dict[str, dict[str, str]]:
    """Only the figures that the card shows."""
    return {key: facts for key, _, facts in _complete(lesson, figures, language)}


def lines(lesson: Lesson, figures: Figures, language: str) -> list[Markup]:
    return [_filled(recap, facts) for _, recap, facts in _complete(lesson, figures, language)]


def _complete(lesson: Lesson, figures: Figures, language: str) -> Iterator[tuple[str, str, dict[str, str]]]:
    """A step that was skipped, or that lacks a figure, has nothing to tell."""
    for number, planned in enumerate(lesson.step):
        for step in planned.versions:
            key, recap = key_of(lesson, number, step), recap_of(step, language)
            names = FACT.findall(recap)
            if recap and key in figures and set(names) <= figures[key].keys():
                yield key, recap, {name: figures[key][name] for name in names}


def _filled(recap: str, facts: Mapping[str, str]) -> Markup:
    return Markup(FACT.sub(lambda found: f"<b>{escape(facts[found[1]])}</b>", str(escape(recap))))
