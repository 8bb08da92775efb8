"""The two-minute start, and the card on which every lesson ends."""

import json
import re

import pytest

from playground.problems import Problem
from playground.ui.classroom import links
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from playground.ui.lessons import Lesson, built_in
from tests.figures import number
from tests.lessons import NGRAM, SMOL, open_step
from tests.visitor import Visitor

OWN = """
title = "Mine"
[[step]]
question = "First?"
look = "It has {tokens} tokens."
[[step]]
question = "Second?"
look = "Not on the card."
recap = "<i>It</i> wrote {written} after {prompt_missing}."
[[step]]
question = "Third?"
recap = "<i>I</i> guessed {guess}."
"""
SEEN = {"0": {"tokens": "5", "ids": "zqhiddenqz"}, "1": {"written": "zqhalfqz"}, "2": {"guess": "<b>tea"}}


def link_to(guide):
    shared = {"tab": "generate", "scene": {}, "address": "https://a.test/", "lesson": guide.scene}
    return re.search(r'#(v1[^"]*)', Visitor(guide.host, "share").act("make", shared).html["link"])[1]


def test_the_model_invents_a_year_and_learns_a_false_capital(host):
    invents = open_step(host, "start", 4, model=SMOL)
    assert invents.facts["continued"] == "…"
    for _ in range(built_in()["start"].step[3].stop_at):
        invents.act("step")
    assert re.fullmatch(r"The first cat on the Moon landed in the year \d{4}", invents.facts["continued"])

    learns = open_step(host, "start", 5, model=SMOL)
    assert learns.facts["learned"] == "…"
    facts = learns.edit(learn_steps=50).facts
    assert (facts["learned"], facts["change_token"]) == ("The capital of the Moon is Berlin.", "Berlin")
    assert number(facts["change_before"]) < 1 < 50 < number(facts["change_after"])


@pytest.mark.parametrize("language", ["ja", "en"])
def test_a_model_that_cannot_be_taught_shows_what_it_has_learned(language):
    host = Host(Settings(models=(NGRAM, "built-in/english-ngram")))
    guide = Visitor(host, "lesson", language, trusted=False).act("start", "start").act("turn", 4)
    fields = guide.last("open")["fields"]
    assert "what_if" not in fields and fields["guess_first"] and guide.problem is None
    assert built_in()["start"].step[4].otherwise["question"][language] in guide.text("bar")
    assert number(Visitor(host, "generate", language).edit(**fields).facts["top_probability"]) > 10


@pytest.mark.parametrize("name", built_in())
def test_every_lesson_ends_on_a_card_that_leads_to_another(host, name):
    guide = Visitor(host, "lesson").act("start", name).act("turn", len(built_in()[name].step) - 1)
    assert 'data-action="finish"' in guide.html["bar"]
    card = guide.act("finish").html["bar"]
    following = re.findall(r"""data-action="start" data-value='"(.*?)"'""", card)
    assert 'data-tool="share"' in card and len(following) == 2 and name not in following
    assert not guide.act("start", following[0]).scene["finished"] and guide.problem is None


def test_a_cards_link_holds_the_figures_on_the_card_and_no_other(host):
    guide = Visitor(host, "lesson").act("load", OWN).edit(figures=SEEN)
    assert "figures" not in links.decode(link_to(guide)).lesson
    lines = re.findall("<li>(.*?)</li>", guide.act("finish").html["bar"])
    assert lines == ["It has <b>5</b> tokens.", "&lt;i&gt;I&lt;/i&gt; guessed <b>&lt;b&gt;tea</b>."]
    assert "zq" not in json.dumps(links.decode(link_to(guide)).lesson)

    friend = Visitor(host, "lesson")
    friend.scene = Visitor(host, "share").act("restore", link_to(guide)).scene["lesson"]
    assert re.findall("<li>(.*?)</li>", friend.edit().html["bar"]) == lines
    assert "Try it yourself" in friend.text("bar")
    assert "<li>" not in friend.act("again").act("finish").html["bar"]


def test_a_fault_in_a_steps_stand_in_is_refused_like_any_other():
    step = 'title = "T"\n[[step]]\nquestion = "q"\n[step.otherwise]\nquestion = "o"\n'
    with pytest.raises(Problem, match=r"step 1, scene\.temprature"):
        Lesson.parse(step + "scene.temprature = 1")
    with pytest.raises(Problem, match=r"otherwise\.otherwise"):
        Lesson.parse(step + 'otherwise.question = "again"')


def test_the_bar_has_a_place_to_say_that_it_waits_for_a_model(host):
    """The browser gives up an answer that names a slot which it lacks."""
    guide = Visitor(host, "lesson")
    page = guide.page(guide.patches.append)
    page.progress("The model is busy")
    [slot] = guide.patches[-1]["html"]
    assert f'data-slot="{slot}"' in guide.library.t.render("lesson.layout")
