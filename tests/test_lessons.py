import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.problems import Problem
from playground.ui.framework.texts import LANGUAGES, texts_in
from playground.ui.lessons import Lesson, built_in, worded
from tests.visitor import Visitor

OWN = """
title = "温度の実験"
[[step]]
scene = { prompt = "猫が", temperature = 0.5 }
question = "<b>What</b> comes next?"
look = "The entropy is {entropy} bits."
"""


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("name", built_in())
def test_every_step_draws_and_has_every_figure_that_it_quotes(host, visit, name, language):
    lesson = built_in()[name]
    for number, step in enumerate(lesson.step):
        assert {language} <= step.question.keys() & step.look.keys() & lesson.title.keys()
        guide = Visitor(host, "lesson", language).act("start", name).act("turn", number)
        opened = guide.last("open")
        visitor = visit(opened["tab"], language, **opened["fields"])
        assert visitor.problem is None
        quoted = re.findall(r"\{(\w+)\}", worded(step.question, language) + worded(step.look, language))
        assert set(quoted) <= set(visitor.facts)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932"])
def test_a_teachers_file_opens_however_it_was_saved_and_stays_text(host, encoding):
    guide = Visitor(host, "lesson").upload("file", OWN.replace("\n", "\r\n").encode(encoding))
    assert guide.last("open") == {"tab": "generate", "fields": {"prompt": "猫が", "temperature": 0.5}}
    assert "<b>What</b> comes next?" in guide.text("bar")
    assert "温度の実験 · 1/1" in guide.text("bar")
    assert 'data-fact="entropy"' in guide.html["bar"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.5", "-1", "Step 1 of the lesson file: Temperature must be at least 0"),
        ("temperature", "temprature", "no setting called “temprature”"),
        ("question", "# question", "“question” is missing"),
        ("scene =", 'tab = "other"\nscene =', "cannot be “other”"),
        ('"猫が"', "“猫が”", "not valid TOML: Invalid value (at line 4"),
        ("title", "format = 2\ntitle", "format 2"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause_and_the_lesson_in_progress_goes_on(host, old, new, message):
    guide = Visitor(host, "lesson").upload("file", OWN.encode())
    assert message in guide.upload("file", OWN.replace(old, new).encode()).problem
    assert "温度の実験" in guide.edit().text("bar")


def test_a_file_far_too_large_for_a_lesson_is_refused_unread(host):
    assert "more than 100,000 characters" in Visitor(host, "lesson").upload("file", b"\0" * 10**6).problem


@given(start=st.integers(0, len(OWN)), length=st.integers(0, 30), new=st.text('[]{}="\n1.as', max_size=4))
def test_any_file_either_loads_or_is_refused_in_words(start, length, new):
    try:
        assert Lesson.parse(OWN[:start] + new + OWN[start + length :]).step
    except Problem as problem:
        assert all(texts_in(language).problem(problem) for language in LANGUAGES)


def test_a_file_that_someone_stored_in_format_1_opens_whole():
    lesson = Lesson.parse((Path(__file__).parent / "stored/lesson.v1.toml").read_text("utf-8"))
    assert [step.fields("ja")["top_k"] for step in lesson.step] == [3, 5, 2]
