"""What Generate computes before the click."""

import copy

import pytest

from playground.problems import Problem
from playground.runtime import work
from playground.runtime.engine import Engine
from playground.ui.framework.page import Page


@pytest.fixture(autouse=True)
def _alone(monkeypatch, _spare_work_is_done_at_once_and_never_dropped):
    monkeypatch.setattr(Page, "is_alone", True)


def chain(visitor):
    sent = {patch["ahead"]["index"]: patch["ahead"]["patch"] for patch in visitor.patches if "ahead" in patch}
    return [sent[index] for index in range(len(sent))]


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"chosen": [70] * 95},  # The second step starts a new chunk of the strip.
        {"cooling": True, "cooling_steps": 2, "frequency_penalty": 1},
        {"what_if": "read", "read_first": "a hat"},
    ],
)
def test_each_step_of_the_chain_leaves_the_page_as_the_click_would(visit, fields):
    asking = visit("generate", prompt="a red", seed=3, details=False, **fields)
    ahead = copy.copy(asking)
    vars(ahead).update({name: dict(value) for name, value in vars(asking).items() if isinstance(value, dict)})
    patches = chain(ahead)
    assert len(patches) == 3
    for patch in patches:
        ahead._apply(patch)
        asking.act("step")
        assert (ahead.scene, ahead.html, ahead.charts) == (asking.scene, asking.html, asking.charts)
        assert (ahead.shown, ahead.flags, ahead.facts) == (asking.shown, asking.flags, asking.facts)


def test_the_chain_ends_with_a_format(visit):
    visitor = visit("generate", prompt="", what_if="format", format_text="a")
    while visitor.flags["can_step"]:
        visitor.act("step")
    assert chain(visitor) == []
    (last,) = chain(visitor.act("back"))
    assert not last["flags"]["can_step"] and "problem" not in last and visitor.problem is None


def test_a_failure_in_a_later_step_is_shown_only_when_that_step_is_taken(visit, monkeypatch):
    visitor = visit("generate", prompt="an unlucky hat", seed=3)
    predictor = visitor.library.model("").predictor

    def fail(contexts):
        raise Problem("model_failed", "the model failed", cause="too long")

    monkeypatch.setattr(predictor, "predict_with_states", fail)
    assert visitor.act("step").problem is None and len(chain(visitor)) == 2
    assert visitor.act("step").act("step").problem is None
    assert "too long" in visitor.act("step").problem


def test_a_click_on_a_bar_needs_no_pass_unless_the_server_is_shared(visit, monkeypatch):
    def known(prompt):
        visitor = visit("generate", prompt=prompt, details=False)
        run = visitor.library.start("", prompt, 0)
        choices = [run.choose(*action[1]["ids"]) for _, _, action in visitor.charts["next"]["bands"]]
        return all(run.predictor.knows(choice.context) for choice in choices), len(chain(visitor))

    assert known("a quiet room") == (True, 3)
    monkeypatch.setattr(Page, "is_alone", False)
    assert known("a crowded room") == (False, 1)


def test_the_server_is_shared_once_a_second_visitor_asks():
    engine, answers = Engine(), []
    for owner in "aaba":
        with work.doing(work.Work(owner=owner)):
            answers.append(engine.is_shared())
    assert answers == [False, False, True, True]
