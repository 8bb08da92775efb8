"""Every tab and lesson on a stand-in for llm-jp-3-150m, the default model, with transformers as the judge."""

import math
import re
from typing import get_args

import pytest
import torch
from tokenizers import Tokenizer
from transformers import AutoModelForCausalLM

from playground.ui.framework.texts import LANGUAGES
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from playground.ui.lessons import built_in
from playground.ui.server.panels import PANELS
from tests.figures import number, percentages
from tests.lessons import open_step
from tests.standins import save_llm_jp

NAME, TOKENS = "llm-jp/llm-jp-3-150m", 99_574


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """A folder goes before the hub, so the stand-in has the real model's name and place in the catalogue."""
    root = tmp_path_factory.mktemp("stand-in")
    save_llm_jp(root / NAME)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        yield Host(Settings(models=(NAME,)))


class Judge:
    def __init__(self):
        self.tokenizer = Tokenizer.from_file(f"{NAME}/tokenizer.json")
        self.network = AutoModelForCausalLM.from_pretrained(NAME, dtype=torch.float32).requires_grad_(False)

    def ids(self, text):
        return self.tokenizer.encode(text).ids

    def probs(self, ids, temperature=1):
        """After each position, over the rows that have a token."""
        logits = self.network(torch.tensor([ids])).logits[0, :, :TOKENS]
        return (logits.double() / temperature).softmax(-1)

    def bits(self, text, after=""):
        ids, known = self.ids(after + text), len(self.ids(after))
        probs = self.probs(ids)
        return -sum(math.log2(probs[n - 1, ids[n]]) for n in range(known, len(ids)))

    def entropy(self, text):
        return float(torch.special.entr(self.probs(self.ids(text))[-1]).sum()) / math.log(2)


@pytest.fixture(scope="module")
def judge(host):
    return Judge()


def shown_ids(visitor, slot):
    return [int(found) for found in re.findall(r'data-token-id="(\d+)"', visitor.html[slot])]


def test_the_stand_in_has_the_real_size_and_kind(judge):
    assert judge.network.num_parameters() == 152_318_464
    assert (judge.network.lm_head.out_features, judge.tokenizer.get_vocab_size()) == (99_584, TOKENS)
    pieces = ["<s>", "▁", "日本", "の", "首都", "は", "<0xF0>", "<0xA0>", "<0xAE>", "<0xB7>"]
    assert judge.tokenizer.encode("日本の首都は𠮷").tokens == pieces


@pytest.mark.parametrize("prompt", ["日本の首都は", "鬱と𠮷と🍣", "The cat", " 猫\nは", ""])
def test_generate_shows_the_ids_and_probabilities_of_transformers(visit, judge, prompt):
    visitor = visit("generate", prompt=prompt, details=True, top_k=0, top_p=1)
    assert shown_ids(visitor, "prompt") == judge.ids(prompt)
    assert number(visitor.facts["vocabulary"]) == TOKENS
    for _ in range(2):
        probs = judge.probs(judge.ids(prompt) + visitor.scene["chosen"])[-1]
        bars = visitor.charts["next"]["data"][0]["x"]
        assert bars[:10] == pytest.approx(probs.topk(10).values.tolist(), abs=1e-4)
        assert sum(bars) == pytest.approx(1)
        visitor.act("step")


def test_the_tokens_that_nobody_typed_are_explained_until_the_model_writes(visit):
    visitor = visit("generate", prompt="日本の首都は")
    assert (
        visitor.text("remarks") == "<s> means “a text begins here”.The tokenizer adds the first ␣, a space."
    )
    assert visitor.act("step").text("remarks") == ""


def test_a_character_written_byte_by_byte_is_pending_until_it_is_whole(visit, judge):
    visitor, (*first, last) = visit("generate", prompt="猫"), judge.ids("𠮷")[2:]
    assert visitor.choose(first).flags["pending"]
    assert not visitor.choose(last).flags["pending"] and visitor.facts["written"] == "𠮷"


def test_a_row_without_a_token_cannot_be_chosen(visit):
    assert "99,574" in visit("generate").choose(TOKENS).problem


def test_details_look_up_a_word_and_leave_one_out_with_no_space_added_and_the_start_token_kept(visit, judge):
    folds = dict.fromkeys(("why_open", "layers_open", "attention_open", "tree_open", "trace_open"), True)
    visitor = visit("generate", prompt="日本の首都は", word="東京", view="character", **folds)
    assert visitor.problem is None and "12" in visitor.text("layers")
    assert percentages(visitor.text("attention"))[1:] and "<s>" in visitor.text("attention")
    assert "␣" not in visitor.text("lookup")

    ids = judge.ids("日本の首都は")
    likeliest = int(judge.probs(ids)[-1].argmax())
    without = [
        judge.probs(judge.ids(text))[-1, likeliest]
        for text in ("の首都は", "日本首都は", "日本のは", "日本の首都")
    ]
    shown = percentages(visitor.text("why"))[-4:]
    assert shown == pytest.approx([100 * float(p) for p in without], abs=0.06)


def test_perplexity_passes_over_the_first_word_and_not_just_the_space_before_it(visit, judge):
    likeliest = judge.tokenizer.id_to_token(int(judge.probs(judge.ids("猫"))[-1].argmax()))
    assert judge.bits(likeliest, after="猫") < judge.bits("猫")
    assert visit("perplexity", text="猫" + likeliest).facts["token"] == likeliest


def test_the_game_weighs_a_guess_of_words_or_bytes_as_it_would_stand_in_the_text(visit, judge):
    game = visit("game", opening="日本の首都は").act("start").act("reveal", [["東京", 2], ["𠮷", 1]])
    _, *lines = game.act("download").downloaded().decode("utf-8-sig").splitlines()
    for line, (guess, tokens) in zip(lines, (("東京", "1"), ("𠮷", "4")), strict=True):
        *_, spelling, count, probability, _ = line.split(",")
        assert (spelling, count) == (guess, tokens)
        assert -math.log2(float(probability)) == pytest.approx(judge.bits(guess, "日本の首都は"), abs=0.01)


@pytest.mark.parametrize(
    ("tab", "field", "fields"),
    [
        ("tokenizers", "view", {"tokenizers": [NAME]}),
        ("sampling", "section", {}),
        (
            "perplexity",
            "compare",
            dict.fromkeys(("show_expected", "show_along", "show_working", "show_size"), True),
        ),
        ("train", "section", {}),
    ],
)
def test_every_view_draws(visit, tab, field, fields):
    for view in get_args(PANELS[tab].scene.model_fields[field].annotation):
        visitor = visit(tab, "ja", **fields, **{field: view})
        assert visitor.problem is None and visitor.facts
        assert not any("�" in html for html in visitor.html.values())


def test_the_tokenizers_tab_counts_the_added_space_and_not_the_start_token(visit, judge):
    visitor = visit("tokenizers", tokenizers=[NAME], text="鬱と𠮷と東京")
    assert number(visitor.facts["tokens_1"]) == len(judge.ids("鬱と𠮷と東京")) - 1
    assert number(visitor.edit(as_library=True).facts["tokens_1"]) == len(judge.ids("鬱と𠮷と東京"))


def check_generate(judge, scene, facts):
    ids = judge.ids((scene["read_first"] + "\n" if scene["what_if"] == "read" else "") + scene["prompt"])
    assert number(facts["tokens"]) == len(ids)
    assert facts["ids"].split()[:12] == [str(token_id) for token_id in ids[:12]]
    if scene["what_if"] == "learn":
        loss = judge.bits(scene["learn_text"]) / (len(judge.ids(scene["learn_text"])) - 1)
        assert number(facts["loss_before"]) == pytest.approx(loss, abs=0.051)
    if scene["what_if"] in ("learn", "format"):  # Their probabilities are no longer the network's own.
        return
    top = float(judge.probs(ids, scene["temperature"])[-1].max()) if scene["temperature"] else 1
    assert number(facts["top_probability"]) == pytest.approx(100 * top, abs=0.11)


def check_sampling(judge, scene, facts):
    if scene["a_kind"] == "text":
        for side in "ab":
            expected = judge.entropy(scene[f"{side}_text"])
            assert number(facts[f"{side}_entropy"]) == pytest.approx(expected, abs=0.011)


def check_perplexity(judge, scene, facts):
    assert number(facts["tokens"]) == len(judge.ids(scene["text"])) - 1
    assert number(facts["total_bits"]) == pytest.approx(judge.bits(scene["text"]), abs=0.011)


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("name", built_in())
def test_every_step_that_uses_the_model_quotes_the_figures_of_transformers(host, judge, name, language):
    checks = {"generate": check_generate, "sampling": check_sampling, "perplexity": check_perplexity}
    for place, step in enumerate(built_in()[name].step, 1):
        if step.tab in checks and "chat" not in step.needs and "model" not in step.scene:
            visitor = open_step(host, name, place, language)
            assert step.fields(language).items() <= visitor.scene.items()  # It writes both languages.
            checks[step.tab](judge, visitor.scene, visitor.facts)
