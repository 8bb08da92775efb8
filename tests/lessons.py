"""Open a lesson's step as the page does."""

from playground.ui.lessons import built_in
from playground.ui.lessons.faults import FACT
from tests.visitor import Visitor

SMOL, GPT2, NGRAM = "HuggingFaceTB/SmolLM2-135M", "openai-community/gpt2", "built-in/japanese-ngram"


def open_step(host, lesson, number, language="en", *, model=""):
    """The step's tab, for a visitor who was using `model`. `number` counts from 1, as the page does."""
    guide = (
        Visitor(host, "lesson", language).edit(own_model=model).act("start", lesson).act("turn", number - 1)
    )
    opened, step = guide.last("open"), built_in()[lesson].step[number - 1]
    visitor = Visitor(host, opened["tab"], language)
    visitor.edit(**({"model": model} if model and opened["tab"] != "tokenizers" else {}) | opened["fields"])
    assert guide.problem is visitor.problem is None
    assert set(FACT.findall(step.question[language] + step.look[language])) <= visitor.facts.keys()
    return visitor
