"""The docs' examples run as written, and their links and limits are true."""

import json
import re
from functools import cache

import pytest

import playground as pg
from docs import reference
from playground.ui.host import limits
from playground.ui.lessons import Lesson
from tests.project import ROOT, blocks

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("playground/**/*.md")]


@pytest.fixture(scope="module", autouse=True)
def _each_model_loads_once():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pg, "load_model", cache(pg.load_model))
        yield


# The HTTP API's example needs a server: see test_hosting.py.
@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "python") and p.stem != "http-api"], ids=lambda p: p.name
)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), {})


@pytest.mark.parametrize("page", sorted(ROOT.glob("tests/stored/examples.*/*.txt")), ids=lambda p: p.stem)
def test_the_python_examples_of_a_release_still_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(page.read_text("utf-8"), {})


def test_the_notebook_runs_and_every_cell_draws():
    cells = json.loads((ROOT / "docs/tour.ipynb").read_text("utf-8"))["cells"]
    names, drawn = {}, []
    for *statements, last in (cell["source"] for cell in cells if cell["cell_type"] == "code"):
        exec("".join(statements), names)
        drawn.append(eval(last, names))
    tokens, chart, run, score = drawn
    assert 'data-token-id="23626"' in tokens._repr_html_()
    assert sum(chart.data[0].x) == pytest.approx(1)
    assert "top-k ends · 5 tokens" in " ".join(chart.data[1].text)
    assert 'class="generated"' in run._repr_html_()
    assert "Perplexity" in score._repr_html_()


def test_show_draws_bare_logits_and_names_what_it_cannot_draw():
    assert pg.show(pg.Sampler().apply([0, 0])).data[0].x == (0.5, 0.5)
    with pytest.raises(ValueError, match="not str"):
        pg.show("text")


def test_the_example_lesson_loads():
    assert Lesson.parse(*blocks(ROOT / "docs/teaching.md", "toml")).step


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_reference_for_lesson_authors_is_what_the_code_gives():
    assert reference.PAGE.read_text("utf-8") == reference.reference(), "run: python -m docs.reference"


def test_the_stated_limits_are_those_enforced():
    text = (ROOT / "docs/hosting.md").read_text("utf-8")
    for stated in (
        f"| A prompt | {limits.PROMPT_CHARACTERS:,} characters",
        f"train on | {limits.TEXT_CHARACTERS:,} characters",
        f"| {limits.RUN_TOKENS:,} generated tokens",
        f"| {limits.FILE_BYTES >> 20} MB; {limits.REQUEST_BYTES >> 20} MB",
        f"| {limits.REQUESTS_PER_VISITOR} a visitor, {limits.REQUESTS_IN_ALL} in all",
    ):
        assert stated in text
