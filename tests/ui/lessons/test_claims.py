"""What the lessons on the Sampling and Train tabs say is what the page shows."""

import re

import pytest

from playground.ui.framework.texts import LANGUAGES
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from playground.ui.lessons import built_in
from tests.figures import number
from tests.visitor import Visitor

SMOL, NGRAM = "HuggingFaceTB/SmolLM2-135M", "built-in/japanese-ngram"


@pytest.fixture(params=[SMOL, NGRAM])
def classroom(request, host, monkeypatch):
    """A host with each default model in turn."""
    if request.param == NGRAM:
        return Host(Settings(models=(NGRAM,)))
    monkeypatch.setattr(Host, "default_model", SMOL)
    return host


def step(host, lesson, number, language, name=None):
    """`number` counts from 1, as the page does."""
    found = built_in()[lesson].step[number - 1]
    visitor = Visitor(host, found.tab, language, name=name).edit(**found.fields(language))
    assert visitor.problem is None
    return visitor


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_fixed_k_suits_one_shape_while_the_nucleus_grows_with_the_entropy(classroom, language):
    facts = step(classroom, "cuts", 1, language).facts
    assert facts["a_top_k_size"] == facts["b_top_k_size"] == "3"
    assert number(facts["a_top_k_mass"]) > 90 > 50 > number(facts["b_top_k_mass"])

    facts = step(classroom, "cuts", 2, language).facts
    assert facts["a_top_k_size"] == facts["b_top_k_size"] == "5"
    assert number(facts["b_entropy"]) > number(facts["a_entropy"])
    assert number(facts["b_nucleus_size"]) > 10 * number(facts["a_nucleus_size"])

    facts = step(classroom, "cuts", 3, language).facts
    assert (facts["top_k_size"], facts["nucleus_size"], facts["final_size"]) == ("2", "2", "1")


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_criterion_makes_the_first_merge_that_its_step_names(host, language):
    bpe, wordpiece = (step(host, "vocabulary", n, language) for n in (1, 2))
    assert number(wordpiece.facts["next_pair_count"]) < number(bpe.facts["next_pair_count"])
    for visitor, other in ((bpe, "WordPiece"), (wordpiece, "BPE")):
        before = dict(visitor.facts)
        assert before["next_pair"] in visitor.text("next-merge")
        assert other not in "".join(visitor.html.values())
        after = visitor.act("merge", 1).facts
        assert f"1 {before['next_pair']} →" in visitor.text("words")
        assert int(after["small_vocabulary"]) == int(before["small_vocabulary"]) + 1
        assert int(after["small_tokens"]) == int(before["small_tokens"]) - int(before["next_pair_count"])


@pytest.mark.parametrize("language", LANGUAGES)
def test_more_context_helps_and_then_stops_helping_and_infinity_comes_from_no_smoothing(host, language):
    first = step(host, "ngrams", 1, language)
    assert number(first.facts["context_count"]) > 0
    assert number(first.facts["perplexity"]) > number(first.edit(order=3).facts["perplexity"])

    second = step(host, "ngrams", 2, language)
    assert second.scene["sparsity"] and int(second.facts["best_order"]) < int(second.facts["order"]) == 6
    assert f"{second.facts['best_order']}-gram" in second.text("orders").splitlines()[0]
    assert number(second.facts["unseen_share"]) > 50 and second.facts["perplexity"] != "∞"
    assert {second.edit(smoothing="none", order=n).facts["perplexity"] for n in range(1, 7)} == {"∞"}
    assert "every perplexity is infinite" in second.text("orders") or "すべて無限大" in second.text("orders")
    assert step(host, "ngrams", 3, language).facts["best_order"] == first.facts["best_order"]


def test_the_last_step_looks_into_the_network_just_trained_or_else_says_that_there_is_none(classroom):
    untrained = step(classroom, "ngrams", 4, "en")
    assert re.search("not trained a network|Train a small network", untrained.text("neighbours"))

    trainer = step(classroom, "ngrams", 3, "en", untrained.name)
    trainer.edit(width=8).upload("file", b"a red hat\n" * 20).act("start")
    trained = step(classroom, "ngrams", 4, "en", trainer.name)
    assert (trained.facts["embedding_model"], trained.facts["token"]) == ("your own network", "a")
    assert set(trained.facts["neighbours"].split(", ")) <= set("redht␣↵")
    assert trained.scene["model"] == classroom.default_model
