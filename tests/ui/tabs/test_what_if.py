"""What if, on the Generate tab. Expected figures come from transformers, or from the plain API."""

import json
import math
import re

import pytest
import torch

from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from playground.ui.tabs.generate.scene import GenerateScene
from playground.ui.tabs.generate.what_if import examples
from tests.texts import GPT2, SMOL
from tests.visitor import Visitor

KINDS = ("read", "learn", "format", "model")
TWIN = f"{SMOL}-Instruct"


@pytest.fixture(scope="module")
def twins():
    return Host(Settings(models=(SMOL, TWIN)))


def rows(visitor, chart="next"):
    """By label: the probability before and after, as the chart's table has them."""
    return {
        row[0]: (float(row[1][:-1]) / 100, float(row[2][:-1]) / 100)
        for row in visitor.charts[chart]["table"]["rows"]
    }


def labels(visitor):
    return next(trace["text"] for trace in visitor.charts["next"]["data"] if trace["type"] == "scatter")


def probs(reference, name, ids):
    return reference(name)(torch.tensor([ids])).logits[0, -1].double().softmax(0)


def test_examples_read_first_raise_the_opposite_and_the_strip_shows_them(visit, smol, reference):
    v = visit("generate", model=SMOL).act("what_if", "read")
    assert (v.scene["read_first"], v.scene["prompt"]) == ("hot: cold\nup: down\nfast: slow", "big:")
    (small,) = smol.tokenizer.tokenize(" small").ids
    texts = "big:", "hot: cold\nup: down\nfast: slow\nbig:"
    expected = [float(probs(reference, SMOL, smol.tokenizer.tokenize(text).ids)[small]) for text in texts]
    assert rows(v)["␣small"] == pytest.approx(expected, rel=2e-3)
    assert v.text("finding").startswith("With this text, “small” goes from 0.03% to 68.")
    assert len(re.findall(r'class="[^"]*\badded', v.html["prompt"])) == 12
    assert v.text("change_remark") == "12 tokens are added before your 2."
    assert "Fell the most" in labels(v)


def test_in_a_chat_the_text_goes_before_the_last_message(twins):
    fields = {"model": TWIN, "mode": "chat", "turns": ["Hi", "Hello"], "message": "Where?"}
    v = Visitor(twins, "generate").edit(**fields, what_if="read", read_first="In the gym.")
    plain = Visitor(twins, "generate").edit(**fields | {"message": "In the gym.\nWhere?"})
    assert (
        v.facts["top_probability"] == plain.facts["top_probability"] and v.facts["ids"] == plain.facts["ids"]
    )
    assert len(re.findall(r'class="[^"]*\badded', v.html["prompt"])) == 5


def test_learning_harms_japans_capital_and_its_slider_keeps_the_run_and_runs_no_model(
    visit, smol, monkeypatch
):
    v = visit("generate", model=SMOL).act("what_if", "learn")
    assert rows(v)["␣Berlin"][1] == pytest.approx(0.447, abs=2e-3)
    assert rows(v)["␣Tokyo"] == pytest.approx((0.183, 0.079), abs=2e-3)
    assert v.text("loss") == "Loss 6.7 → 0.2 bits a token" and "“Tokyo” falls to" in v.text("finding")
    chosen = v.act("step").scene["chosen"]
    monkeypatch.setattr("playground.ui.tabs.generate.ahead._send_steps", lambda *_, **__: None)
    monkeypatch.setattr(smol.predictor, "predict_with_states", lambda _: pytest.fail("the model ran"))
    assert v.edit(learn_steps=0).scene["chosen"] == chosen and "learned nothing yet" in v.text("finding")
    assert all(before == after for before, after in rows(v).values())


def test_a_long_sentence_that_is_learned_already_waits_for_no_turn(visit, monkeypatch):
    monkeypatch.setattr("playground.ui.tabs.generate.what_if.runs._LIGHT_DESCENT", 0)
    v = visit("generate", what_if="learn", learn_text="a hat is no cat", learn_steps=7)
    monkeypatch.setattr("playground.runtime.queue.Queue.turn", lambda *_: pytest.fail("it queued"))
    assert len(v.edit(temperature=0.5).act("step").scene["chosen"]) == 1


def test_forbidden_tokens_are_struck_out_with_what_the_model_wanted_and_cannot_be_clicked(
    visit, smol, reference
):
    v = visit("generate", model=SMOL, prompt="Is the sea salty?\n", what_if="format", format_text="Yes、 No,")
    own = probs(reference, SMOL, smol.tokenizer.tokenize("Is the sea salty?\n").ids)
    assert rows(v)["↵"] == pytest.approx((float(own[198]), 0), rel=1e-3)
    assert v.text("finding").startswith("The format allows 5 of 49,152 tokens.")
    assert sum("<s>" in label for label in labels(v)) == 3 and len(v.charts["next"]["bands"]) == 5
    while v.flags["can_step"]:
        v.act("step")
    assert v.facts["written"] in ("Yes", "No") and "complete" in v.text("finding") and v.problem is None
    assert v.act("back").flags["can_step"] and v.charts["next"]
    assert v.edit(format_text="Maybe").scene["chosen"] == []


def test_a_learned_sentence_reads_as_characters_where_its_tokens_are_bytes(visit):
    v = visit("generate", model=SMOL, prompt="日本", what_if="learn", learn_text="日本の首都")
    cells = [re.sub("<[^>]*>", "", cell) for cell in re.findall("<bdi>(.*?)</bdi>", v.html["learned"])]
    assert cells == ["日 (part)"] * 2 + ["本", "の"] + ["首 (part)"] * 3 + ["都 (part)"] * 2


def test_a_choice_after_a_word_may_start_with_a_space(visit):
    v = visit(
        "generate", model=SMOL, prompt="The sea is", what_if="format", format_text="salty\nsweet, or so"
    )
    assert {"␣salty", "␣sweet"} <= rows(v).keys()


def test_a_dead_end_and_a_faulty_format_are_explained(visit):
    v = visit(
        "generate", model="built-in/english-ngram", what_if="format", format_kind="regex", format_text="猫"
    )
    assert "dead end" in v.text("finding") and not v.flags["can_step"] and v.charts["next"] is None
    assert "unclosed character class" in v.edit(format_text="[a").problem and v.scene["format_text"] == "[a"


def test_the_twin_is_paired_by_id_and_details_tells_how_they_differ(twins, smol, reference):
    v = Visitor(twins, "generate").edit(prompt="Name a colour.", details=True).act("what_if", "model")
    assert v.scene["other_model"] == TWIN
    before, after = (
        probs(reference, name, smol.tokenizer.tokenize("Name a colour.").ids) for name in (SMOL, TWIN)
    )
    bits, *endings = map(float, re.findall(r"([\d.]+)(?: bits|%)", v.text("difference"))[:3])
    assert bits == pytest.approx(float((after * (after / before).log2()).sum()), abs=0.011)
    assert endings == pytest.approx([100 * float(before[0]), 100 * float(after[2])], abs=0.06)
    assert 1 <= v.html["difference"].count('class="marked"') <= 3 and v.flags["has_pairs"]


def test_a_model_with_other_tokens_writes_and_each_has_its_own_chart(visit, gpt2, smol):
    v = visit("generate", model=SMOL, prompt="Once upon a", temperature=1, what_if="model", other_model=GPT2)
    v.choose(gpt2.tokenizer.tokenize(" time").ids)
    for chart, model in (("next", gpt2), ("before", smol)):
        top = model.start("Once upon a time").distribution().ranked[0]
        assert v.charts[chart]["data"][0]["x"][0] == pytest.approx(top, abs=1e-4)
    assert v.flags["is_unpaired"] and v.edit(what_if="").scene["chosen"] == []


@pytest.mark.parametrize("language", ["en", "ja"])
@pytest.mark.parametrize("kind", KINDS)
def test_each_opens_working_and_its_rows_add_up_before_and_after(visit, language, kind):
    v = visit("generate", language, model=SMOL).act("what_if", kind).edit(temperature=0.7, top_k=20)
    assert v.problem is None and v.text("finding") and v.scene["what_if"] == kind
    if v.flags["has_pairs"]:
        after, _, before = (trace["x"] for trace in v.charts["next"]["data"])
        assert math.isclose(sum(after), 1) and math.isclose(sum(before), 1)


def test_every_example_is_a_scene_and_every_mode_has_one():
    for language in ("en", "ja"):
        for kind in KINDS:
            for mode in ("continue", "chat"):
                offered = examples.offered(language, scene := GenerateScene(what_if=kind, mode=mode))
                assert offered[0].language == language and all(scene.edited(e.fields) for e in offered)


def test_opening_keeps_what_the_visitor_typed_and_a_closed_band_is_in_no_link(visit):
    v = visit("generate", prompt="猫が").act("what_if", "learn")
    assert v.scene["prompt"] == "猫が" and v.scene["learn_text"]
    v.edit(learn_text="秘密の文").edit(what_if="").act("what_if", "learn")
    assert v.scene["learn_text"] == "秘密の文" and GenerateScene.checked(v.scene).on_show()["learn_text"]
    shown = GenerateScene.checked(v.act("what_if", "read").scene).on_show()
    assert "秘密" not in json.dumps(shown, ensure_ascii=False)
