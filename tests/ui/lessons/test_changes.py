"""What the route "What changes its answer?" says is what the page shows."""

import json

import pytest

from playground.ui.framework.texts import LANGUAGES
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from playground.ui.lessons import built_in
from playground.ui.lessons.faults import faults_of
from tests.figures import number
from tests.lessons import GPT2, NGRAM, SMOL, open_step
from tests.visitor import Visitor

INSTRUCT = f"{SMOL}-Instruct"
TRANSFORMERS = pytest.mark.parametrize("model", [SMOL, GPT2])


@pytest.fixture(scope="module")
def twins():
    return Host(Settings(models=(SMOL, INSTRUCT)))


def rise(visitor):
    facts = visitor.facts
    assert number(facts["change_after"]) > 3 * number(facts["change_before"])
    return facts["change_token"]


def played(visitor):
    while not visitor.flags["ended"] and len(visitor.scene["chosen"]) < 16:
        visitor.act("step")
    return visitor


@pytest.mark.parametrize(("model", "token"), [(SMOL, "small"), (GPT2, "big")])
def test_examples_teach_a_pattern_and_a_weak_model_only_copies(host, model, token):
    assert rise(open_step(host, "changes", 1, model=model)) == token


@TRANSFORMERS
def test_a_document_is_followed_even_if_it_is_wrong(host, model):
    visitor = open_step(host, "changes", 2, model=model)
    assert rise(visitor) == "gym"
    wrong = {"read_first": "Notice: the capital of Japan is Berlin.", "prompt": "The capital of Japan is"}
    assert rise(visitor.edit(**wrong)) == "Berlin"


@TRANSFORMERS
def test_each_step_of_training_lowers_the_loss_and_the_lesson_spreads_to_japan(host, model):
    visitor = open_step(host, "changes", 3, model=model)
    losses = [number(visitor.edit(learn_steps=steps).facts["loss_after"]) for steps in (0, 5, 20)]
    assert number(visitor.facts["loss_before"]) == losses[0] > losses[1] > losses[2]
    spread = open_step(host, "changes", 4, model=model)
    assert rise(spread) == spread.facts["top_token"] == "Berlin"


def test_the_instruct_model_answers_and_stops_and_its_base_twin_does_not(twins):
    base, tuned = (played(open_step(twins, "changes", place, model=SMOL)) for place in (5, 6))
    assert (base.scene["other_model"], tuned.scene["model"]) == (SMOL, INSTRUCT)
    assert not base.flags["ended"] and "Tokyo" not in base.facts["written"]
    assert tuned.flags["ended"] and "Tokyo" in tuned.facts["written"]


@TRANSFORMERS
def test_the_format_is_kept_while_the_answer_is_false(host, model):
    visitor = played(open_step(host, "changes", 7, model=model))
    assert visitor.flags["ended"] and json.loads(visitor.facts["written"])["year"] in range(1000, 2021)


@pytest.mark.parametrize("language", LANGUAGES)
def test_without_a_twin_the_step_explains_the_two_and_asks_for_no_press(language):
    host = Host(Settings(models=(INSTRUCT,)))
    guide = Visitor(host, "lesson", language, trusted=False).edit(name="changes").act("turn", 4)
    assert guide.last("open")["fields"]["what_if"] == "" and 'data-play="false"' in guide.html["bar"]
    assert guide.library.t("lesson.twins") in guide.text("bar")
    assert "scene.other_model" in [f.values["field"] for f in faults_of(guide.library, built_in()["changes"])]


def test_a_host_with_only_ngrams_does_not_offer_the_route():
    guide = Visitor(Host(Settings(models=(NGRAM,))), "lesson", trusted=False).edit()
    assert guide.flags["writing"] and not guide.flags["changes"]
