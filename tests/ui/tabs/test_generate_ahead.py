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


def sent_ahead(visitor, name):
    """By path. A later patch, which has labels, takes an earlier one's place."""
    sent = (patch["ahead"] for patch in visitor.patches if "ahead" in patch)
    return list({repr(ahead["path"]): ahead for ahead in sent if ahead["path"][0][0] == name}.values())


def chain(visitor):
    return [ahead["patch"] for ahead in sent_ahead(visitor, "step")]


def twin(visitor):
    other = copy.copy(visitor)
    vars(other).update(
        {name: copy.copy(value) for name, value in vars(visitor).items() if isinstance(value, dict | list)}
    )
    return other


def sight(visitor):
    return visitor.scene, visitor.html, visitor.charts, visitor.shown, visitor.flags, visitor.facts


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"chosen": [70] * 95},  # The second step starts a new chunk of the strip.
        {"cooling": True, "cooling_steps": 2, "frequency_penalty": 1},
        {"what_if": "read", "read_first": "a hat"},
        {"details": True},
    ],
)
def test_each_step_of_the_chain_leaves_the_page_as_the_click_would(visit, monkeypatch, fields):
    asking = visit("generate", prompt="a red", seed=3, **{"details": False} | fields)
    ahead = twin(asking.edit())
    patches = chain(ahead)
    assert len(patches) == 12
    monkeypatch.setattr(Page, "is_alone", False)  # Or each click would compute as much again.
    for patch in patches:
        ahead._apply(patch)
        assert sight(ahead) == sight(asking.act("step"))


def test_each_bar_that_is_sent_ahead_leaves_the_page_as_its_click_would(visit, monkeypatch):
    visitor = visit("generate", prompt="a quiet room", details=False)
    # A bar's own fragments get their labels only once it has been clicked.
    monkeypatch.setattr("playground.ui.tabs.generate.ahead.find_completions_of", lambda *_: None)
    bars = sent_ahead(visitor, "choose")
    assert [bar["path"] for bar in bars] == [[action] for *_, action in visitor.charts["next"]["bands"]]
    monkeypatch.setattr(Page, "is_alone", False)
    for bar in bars:
        (ahead := twin(visitor))._apply(bar["patch"])
        assert sight(ahead) == sight(twin(visitor).act(*bar["path"][0]))


@pytest.mark.parametrize("details", [False, True])
def test_a_step_that_is_sent_ahead_leaves_nothing_to_be_dimmed(visit, details):
    visitor = visit("generate", prompt="a red", details=details, what_if="read", read_first="a hat").act(
        "step"
    )
    patch = chain(visitor)[0]
    kept = {output for part in patch["kept"] for output in visitor.shown[part]}
    assert all(
        slot in patch["html"] or f"html:{slot}" in kept for slot in visitor.html.keys() - visitor.chunks
    )


def test_the_browser_is_to_ask_again_before_its_steps_run_out_or_at_once_for_a_slow_view(visit):
    visitor = visit("generate", prompt="a red", seed=3).act("step")
    assert [len(ahead["path"]) for ahead in sent_ahead(visitor, "step") if ahead["renews"]] == [9]
    visitor.edit(details=True, tree_open=True).act("step")
    assert [ahead["renews"] for ahead in sent_ahead(visitor, "step")] == [True]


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


def test_a_shared_server_sends_one_step_and_no_bars_ahead_except_to_play(visit, monkeypatch):
    monkeypatch.setattr(Page, "is_alone", False)
    visitor = visit("generate", prompt="a crowded room", seed=3).act("step")
    assert len(chain(visitor)) == 1 and not sent_ahead(visitor, "choose")
    monkeypatch.setattr("playground.runtime.engine._SPARE_PATIENCE", -1)  # All spare work is dropped.
    assert len(chain(visitor._ask(action=("step", None), repeating=True))) == 12


def test_the_server_is_shared_once_a_second_visitor_asks():
    engine, answers = Engine(), []
    for owner in "aaba":
        with work.doing(work.Work(owner=owner)):
            answers.append(engine.is_shared())
    assert answers == [False, False, True, True]
