"""Rules that hold across the source."""

import ast
import re
import tomllib

import pytest

from playground.ui.framework.texts import LANGUAGES, text_files, texts_in
from tests.project import ROOT, placeholders

SOURCES = {
    path.relative_to(ROOT / "playground"): ast.parse(path.read_text("utf-8"))
    for path in (ROOT / "playground").rglob("*.py")
}


@pytest.mark.parametrize("language", [language for language in LANGUAGES if language != "en"])
def test_each_language_has_the_same_texts_with_the_same_placeholders(language):
    def shape(texts):
        return {key: placeholders(text) for key, text in texts.items() if not key.endswith("_one")}

    assert shape(texts_in(language).texts) == shape(texts_in("en").texts)


def test_no_text_is_defined_twice():
    def count(table):
        return sum(count(value) if isinstance(value, dict) else 1 for value in table.values())

    files = text_files("en")
    assert sum(count(tomllib.loads(file.read_text("utf-8"))) for file in files) == len(texts_in("en").texts)


def test_the_page_can_word_every_problem_from_the_values_that_it_carries():
    calls = [node for tree in SOURCES.values() for node in ast.walk(tree) if isinstance(node, ast.Call)]
    problems = [
        call
        for call in calls
        if getattr(call.func, "id", "") == "Problem" and isinstance(call.args[0], ast.Constant)
    ]
    assert len(problems) > 40
    for call in problems:
        given = {keyword.arg for keyword in call.keywords}
        assert (
            None in given or placeholders(texts_in("en").texts[f"problem.{call.args[0].value}"]) <= given
        ), ast.unparse(call)


def test_requirements_pin_or_repeat_every_dependency_and_the_space_uses_the_same_gradio():
    lines = re.findall(r"^\w\S*", (ROOT / "requirements.txt").read_text(), re.MULTILINE)
    pins = dict(line.split("==") for line in lines if "==" in line)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    ranges = {re.match(r"[\w-]+", dependency)[0]: dependency for dependency in project["dependencies"]}
    assert {ranges[name] for name in pins} | {line for line in lines if "==" not in line} == {
        *ranges.values()
    }
    assert ranges["torch"] == f"torch=={pins['torch']}"
    assert f"sdk_version: {pins['gradio']}\n" in (ROOT / "README.md").read_text("utf-8")
