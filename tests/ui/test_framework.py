"""Parts, fingerprints, and the rule that nothing of a visitor's is lost."""

import re
from dataclasses import dataclass

import numpy as np
import pytest
from markupsafe import Markup, escape

from playground.runtime.fingerprint import fingerprint
from playground.ui.framework.canvas import part
from playground.ui.host import limits
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from tests.project import ROOT
from tests.visitor import Visitor

GPT2, NGRAM = "openai-community/gpt2", "built-in/english-ngram"


@part
def greet(canvas, name):
    canvas.html("greeting", escape(name))
    canvas.facts(name=name)


@part
def peek(canvas):
    canvas.html("models", canvas.library)


def drawn(page):
    return page.screen.take().get("html", {})


def test_a_part_is_drawn_again_when_an_argument_changes_or_anything_draws_over_it(host):
    page = Visitor(host, "generate").page()
    for before, name, expected in (
        (int, "a", {"greeting": "a"}),
        (int, "a", {}),
        (int, "b", {"greeting": "b"}),
        (int, "a", {"greeting": "a"}),
        (lambda: page.html("greeting", Markup("other")), "a", {"greeting": "a"}),
        (lambda: page.facts(name="other"), "a", {"greeting": "a"}),
    ):
        before()
        greet(page, name)
        assert drawn(page) == expected
    assert len(page.screen.shown) == 1


def test_a_part_cannot_read_what_it_does_not_depend_on(host):
    page = Visitor(host, "generate").page()
    with pytest.raises(AttributeError):
        peek(page)
    with pytest.raises(TypeError, match="has no fingerprint"):
        greet(page, page)
    with pytest.raises(TypeError, match="as arguments"):
        part(lambda canvas: page)


@dataclass
class Box:
    content: object


def test_fingerprints_are_equal_exactly_for_equal_values(tiny):
    text = "猫" * 3
    assert fingerprint(text, text) == fingerprint(text, "".join(["猫"] * 3))
    assert fingerprint(tiny.start("a", seed=1)) == fingerprint(tiny.start("a", seed=1))
    runs = [tiny.start("a", seed=1), tiny.start("a", seed=2), tiny.start("b", seed=1)]
    long = np.zeros(10_000)
    values = [1, 1.0, "1", (1,), Box(1), Box(2), long, np.where(np.arange(10_000) == 5000, 1, long), *runs]
    assert len(set(map(fingerprint, values))) == len(values)


def test_refused_and_replaced_files_make_room_and_push_nothing_out(host, tiny, monkeypatch):
    monkeypatch.setattr(limits, "STORED_ITEMS_PER_VISITOR", 4)
    reader = Visitor(host, "tokenizers").edit(tokenizers=["built-in/bytes"])
    guide = Visitor(host, "lesson", name=reader.name)
    model = reader.library.keep("model", "mine", tiny, 1)
    for n in range(6):
        reader.upload("file", f"text {n}".encode()).upload("tokenizer_file", b"no tokenizer")
        guide.upload("file", b"no lesson")
    assert reader.edit().facts["characters"] == "6"
    assert reader.library.model(model) is tiny


def test_a_model_that_fails_to_load_leaves_the_working_model_and_its_run(tiny_folder, tmp_path):
    host = Host(Settings(models=(str(tiny_folder), str(tmp_path))))
    visitor = Visitor(host, "generate").edit(prompt="a").act("step")
    scene, chart = visitor.scene, visitor.charts["next"]
    assert "config.json" in visitor.edit(model=str(tmp_path)).problem
    assert (visitor.scene, visitor.charts["next"]) == (scene, chart)
    assert f'value="{tiny_folder}" selected' in visitor.html["models"]


def test_the_working_model_stays_on_show_until_the_next_has_loaded(tiny_folder):
    visitor = Visitor(Host(Settings(models=(str(tiny_folder), NGRAM))), "generate").edit().act("step")
    scenes = [patch["scene"] for patch in visitor.edit(model=NGRAM).patches if "scene" in patch]
    assert all(bool(scene["chosen"]) == (scene["model"] != NGRAM) for scene in scenes)
    assert (visitor.scene["model"], visitor.scene["next_model"]) == (NGRAM, "")


@pytest.mark.parametrize(
    ("tab", "field"),
    [("generate", "prompt"), ("tokenizers", "text"), ("sampling", "a_text"), ("perplexity", "text")],
)
def test_a_text_follows_only_into_a_tab_that_still_shows_its_example(host, tab, field):
    fields = {"tokenizers": ["built-in/bytes"]} if tab == "tokenizers" else {}
    visitor = Visitor(host, tab).edit(**fields)
    assert visitor.arrive(text="a red hat").scene[field] == "a red hat"
    assert visitor.edit(**{field: "my own"}).arrive(text="a hat").scene[field] == "my own"


def test_nothing_follows_into_a_run_a_file_or_continuations(visit):
    for visitor in (
        visit("generate").act("step"),
        visit("perplexity").upload("file", b"a red hat"),
        visit("sampling", section="continuations"),
    ):
        scene = visitor.scene
        assert visitor.arrive(text="other").scene == scene
    stepped = visit("generate").act("step")
    assert stepped.arrive(model=GPT2).scene["chosen"]
    assert visit("generate").arrive(model=GPT2).scene["model"] == GPT2


def test_a_model_that_follows_is_the_one_that_a_change_of_mode_then_parks(visit, gpt2):
    visitor = visit("generate")._ask(carried={"model": GPT2}, edits={"mode": "chat"})
    assert visitor.edit(mode="continue").scene["model"] == GPT2


def test_a_hand_over_adds_to_the_other_tab(host):
    trainer = Visitor(host, "train").edit(section="tokenizer", vocab_size=300)
    comparer = Visitor(host, "tokenizers", name=trainer.name).edit(tokenizers=["built-in/bytes"], text="mine")
    comparer.follow(trainer.act("use_tokenizer", "tokenizers"))
    assert (comparer.scene["tokenizers"][0], len(comparer.scene["tokenizers"])) == ("built-in/bytes", 2)
    assert comparer.scene["text"] == "mine"

    scorer = Visitor(host, "perplexity", name=trainer.name).edit(text="mine", compare="texts")
    scorer.follow(trainer.edit(section="ngram").act("use_ngram", "perplexity"))
    assert (scorer.scene["text"], scorer.scene["compare"]) == ("mine", "texts")
    assert "3-gram" in scorer.facts["model"]


def test_the_page_names_a_files_encoding_and_the_visitor_can_change_it(visit):
    text = "吾輩は猫である。名前はまだ無い。どこで生れたかとんと見当がつかぬ。"
    visitor = visit("tokenizers", tokenizers=["built-in/bytes"]).upload("file", text.encode("euc_jp"))
    assert "EUC-JP (detected)" in visitor.text("source")
    assert visitor.facts["characters"] == str(len(text))
    assert "is not UTF-8 on line 1" in visitor.edit(encoding="utf-8").problem
    assert visitor.upload("file", text.encode("cp932")).facts["characters"] == str(len(text))


def test_every_data_attribute_is_described():
    ui = ROOT / "playground/ui"
    markup = "".join(path.read_text("utf-8") for path in ui.rglob("*.html"))
    named = set(re.findall(r"`(data-[a-z-]+)", (ui / "framework/scripts/attributes.md").read_text("utf-8")))
    assert set(re.findall(r"\b(data-[a-z-]+)", markup)) - named == set()
