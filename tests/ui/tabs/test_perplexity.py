import csv
import gzip
import io
import json
import math
import re
from dataclasses import replace
from html import unescape
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import playground as pg
from playground.corpus import corpus
from playground.runtime.cache import Cache
from playground.runtime.tasks import TaskTable
from playground.ui.framework import cache, tasks
from playground.ui.framework.formats import power_of_two, probability_of_bits
from playground.ui.framework.texts import texts_in
from playground.ui.host import limits
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from playground.ui.lessons import built_in
from playground.ui.tabs.perplexity import TAB, expected, sides
from playground.ui.tabs.perplexity.expected import add_completions
from playground.ui.tabs.perplexity.paging import Pages
from playground.ui.tabs.perplexity.second_model import default_second_model
from playground.ui.tabs.perplexity.verdict import verdict
from playground.ui.widgets.score import score_html
from tests.figures import number
from tests.long_work import LONG, done, interrupt, interrupt_when
from tests.visitor import Visitor

GPT2, SMOL, NGRAM = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M", "built-in/japanese-ngram"


@pytest.fixture(autouse=True)
def no_spare_work(monkeypatch):
    """Looking through fragments would take most of these tests' time. One test has it back."""
    monkeypatch.setattr(expected, "add_completions", lambda *_: None)


def own(visitor, model):
    return visitor.library.keep("model", "Counts", model, 1000)


def cells(visitor, slot="strip_a"):
    """Each token's index and printed surprisal."""
    found = re.findall(r'data-value="(\d+)">.*?class="note">([^<]*)', visitor.html[slot], re.DOTALL)
    return {int(index): note for index, note in found}


@pytest.mark.parametrize("language", ["en", "ja"])
def test_it_opens_on_the_shaded_text_and_its_answer_with_the_rest_folded(visit, language):
    v = visit("perplexity", language)
    assert v.problem is None and v.scene["model"] and "chosen" in v.html["strip_a"]
    assert v.facts["token"] in v.text("answer") and v.facts["perplexity"] in v.text("answer")
    assert not any(v.charts.values()) and not v.text("head_a")
    assert not any(is_open for field, is_open in v.scene.items() if field.startswith("show_"))


def test_the_answer_names_the_least_likely_token_whichever_is_clicked(visit, reference):
    ids = torch.tensor([50256, 464, 3290, 1643, 262, 582, 13])
    p = reference(GPT2)(ids[None]).logits[0].softmax(1)[range(6), ids[1:]]
    word = ["The", "␣dog", "␣bit", "␣the", "␣man", "."][p.argmin()]
    v = visit("perplexity", model=GPT2, text="The dog bit the man.").act("inspect_a", 3)
    said = re.match(
        rf"The model was most surprised by {word}: its probability was ([\d.]+)%", v.text("answer")
    )
    assert float(said[1]) == pytest.approx(100 * p.min().item(), rel=0.5)  # It has one digit.
    assert v.scene["show_expected"] and v.charts["expected"]


def test_the_answer_passes_over_the_whole_first_character_and_has_no_hex(visit):
    v = visit("perplexity", model=GPT2, text="鬱病")
    assert v.facts["token"] == "part of 病" and "surprised by part of 病:" in v.text("answer")


@pytest.mark.parametrize(
    ("fields", "opened"),
    [
        ({"token": 1}, ["show_expected"]),
        ({"compare": "texts", "side": "b"}, ["show_expected"]),
        ({"window": 2}, ["show_window"]),
        ({"window": 2, "compare": "windows"}, []),
        ({"window": 0, "side": "a", "token": -1}, []),
        ({"token": 1, "show_expected": False}, []),
    ],
)
def test_a_link_or_lesson_opens_the_folds_whose_settings_it_sets(visit, fields, opened):
    scene = visit("perplexity", **fields).scene
    assert [field for field in scene if field.startswith("show_") and scene[field]] == opened


def test_a_lesson_has_every_fact_while_all_is_folded(visit):
    assert visit("perplexity", compare="texts").facts.keys() == TAB.facts.keys()


def test_the_start_token_heads_the_text_and_every_context(visit):
    v = visit("perplexity", model=GPT2, text="The dog bit the man.", window=2)
    assert re.match(r"Start token<\|endoftext\|>\s*The", v.text("strip_a")) and len(cells(v)) == 6
    assert v.act("inspect_a", 0).text("expected").startswith("A <|endoftext|>The")
    assert "only the start token" in v.text("expected")
    assert v.act("inspect_a", 4).text("expected").startswith("A <|endoftext|>…␣bit␣the␣man")
    assert "the start token and 2 tokens" in v.text("expected") and "up to 2 tokens" in v.text("head_a")
    assert json.loads(v.act("export", "json").downloaded())[0]["start_token"] == 50256
    assert "Start token" not in v.edit(text="a hat " * 100, window=0).edit(page=2).text("strip_a")
    assert "Start token" not in v.edit(model=NGRAM, page=1).text("strip_a")


def test_the_start_token_takes_a_place_in_the_model_s_own_window(visit):
    assert "up to 1,023 tokens" in visit("perplexity", model=GPT2, text=" a" * 1025).text("head_a")
    assert not visit("perplexity", model=GPT2, text=" a" * 1024).text("head_a")


def test_gzip_is_shown_once_it_makes_the_text_smaller(visit):
    text = "a red hat " * 10
    rows = visit("perplexity", text=text, show_size=True).charts["size_a"]["table"]["rows"]
    assert [row[:2] for row in rows[:2]] == [
        ["UTF-8", "100"],
        ["gzip", str(len(gzip.compress(text.encode())))],
    ]


def test_the_chain_rule_is_worked_out_to_the_known_figures(visit):
    v = visit("perplexity", model=GPT2, text="犬が人をかんだ", show_working=True, show_size=True)
    bits, per_character, per_byte = (
        v.facts[n] for n in ("total_bits", "bits_per_character", "bits_per_byte")
    )
    assert float(bits) == pytest.approx(68.145, abs=0.01)
    assert [float(per_character), float(per_byte)] == pytest.approx([68.145 / 7, 68.145 / 21], abs=1e-3)
    assert float(v.facts["probability"].removesuffix("×10⁻¹⁹%")) == pytest.approx(2**-68.145 * 1e21, abs=0.01)
    assert f"{bits} ÷ 7 characters = {per_character}" in v.text("working_a")
    assert f"{bits} ÷ 21 bytes = {per_byte}" in v.text("working_a")
    sizes = [row[1] for row in v.charts["size_a"]["table"]["rows"]]
    assert sizes == ["21", "9"] and v.facts["gzip_bytes"] == str(
        len(gzip.compress("犬が人をかんだ".encode()))
    )


def test_a_split_character_is_whole_above_its_shaded_tokens(visit):
    v = visit("perplexity", model=GPT2, text="鬱", show_working=True)
    assert v.text("strip_a").count("鬱") == 1 and len(cells(v)) == 3
    assert v.text("working_a").count("part of 鬱") == 3


def test_a_clicked_token_shows_what_the_model_gives_after_the_same_tokens(visit, reference):
    p = reference(GPT2)(torch.tensor([[50256, 464, 3139, 286, 2869, 318]])).logits[0, -1].softmax(0)
    v = visit("perplexity", model=GPT2, text="The capital of Japan is Tokyo").act("inspect_a", 5)
    rows = v.charts["expected"]["table"]["rows"]
    assert [(row[3], float(row[1][:-1])) for row in rows[:2]] == [
        (str(i), pytest.approx(100 * p[i].item(), abs=0.01)) for i in p.topk(2).indices.tolist()
    ]
    rank = int((p >= p[11790]).sum())
    assert [row[3] for row in rows if row[4] == "this one"] == ["11790"]
    assert v.facts["token_rank"] == str(rank)
    assert sum(float(row[1][:-1]) for row in rows) == pytest.approx(100, abs=0.05)
    assert v.edit(text="The capital").scene["token"] == -1


def test_a_token_of_side_a_stays_chosen_when_only_side_b_changes(visit):
    v = visit("perplexity", compare="texts", text="a red hat", text_b="a hat").act("inspect_a", 1)
    assert v.edit(text_b="a red").scene["token"] == 1
    assert v.act("inspect_b", 1).edit(text_b="a hat").scene["token"] == -1


def test_an_expected_fragment_shows_the_character_that_it_leads_to(visit, smol, monkeypatch):
    p = smol.start("日本の首都は東", start_token=True).distribution().probs[16736]
    v = visit("perplexity", model=SMOL, text="日本の首都は東京")
    monkeypatch.setattr(expected, "add_completions", add_completions)
    label, probability, *_ = v.act("inspect_a", 13).charts["expected"]["table"]["rows"][0]
    assert label == "京 (part)" and float(probability[:-1]) == pytest.approx(100 * p, abs=0.1)


@pytest.mark.parametrize("name", [GPT2, SMOL])
def test_the_verdict_on_two_texts_follows_the_figures_and_not_the_lesson(visit, name):
    v = visit("perplexity", compare="texts", model=name, text="犬が人をかんだ", text_b="人が犬をかんだ")
    assert v.facts["verdict"].startswith("The model finds text B")
    assert (
        v.edit(text="The dog bit the man.", text_b="The man bit the dog.")
        .facts["verdict"]
        .startswith("The model finds text A")
    )
    assert "differ in length" not in v.text("verdict")
    assert "differ in length" in v.edit(text_b="The man bit").text("verdict")
    assert "the same text" in v.edit(text_b="The dog bit the man.").text("verdict")


@pytest.mark.parametrize("name", [GPT2, SMOL, NGRAM])
def test_the_opening_sentence_beats_its_scrambled_twin(visit, name):
    v = visit("perplexity", "ja", compare="texts", model=name)
    assert float(v.facts["total_bits"]) < float(v.facts["total_bits_b"])


def test_across_tokenizers_it_says_when_perplexity_picks_the_wrong_model(visit):
    v = visit("perplexity", compare="models", model=SMOL, model_b=NGRAM, text="今日はいい天気ですね。")
    assert float(v.facts["perplexity"]) < float(v.facts["perplexity_b"])
    assert float(v.facts["bits_per_byte"]) > float(v.facts["bits_per_byte_b"])
    assert re.search("B predicts this text better.*can't be compared.*wrong model", v.text("verdict"), re.S)
    assert "can be compared too" in v.edit(model_b=GPT2, text="The dog bit the man.").text("verdict")


def test_a_win_that_is_only_down_to_the_first_character_is_said_to_be(visit, smol):
    text = "今日はいい天気ですね。"
    scores = smol.score(text), pg.load_model(NGRAM).score(text)
    whole, first = [s.total_bits for s in scores], [smol.score("今").total_bits, scores[1].surprisal[0]]
    assert whole[0] > whole[1] and whole[0] - first[0] < whole[1] - first[1]
    v = visit("perplexity", compare="models", model=SMOL, model_b=NGRAM, text=text)
    assert "the opening “今”: on the rest, A does better" in v.text("verdict")
    assert "the opening" not in v.edit(model_b="built-in/english-ngram", text="The dog ran.").text("verdict")


@pytest.mark.parametrize("language", ["en", "ja"])
def test_the_built_in_ngrams_were_not_trained_on_the_examples(language):
    examples = re.split("[|\n]", texts_in(language)("perplexity.examples"))
    assert not [text for text in examples if text.rstrip("。.") in corpus("en") + corpus("ja")]


def test_what_the_model_saw_and_expected_inside_a_character_has_no_hex(visit):
    v = visit("perplexity", model=SMOL, text="今日", token=3)
    assert "今…part of 日" in v.text("expected") and v.facts["expected_token"] == "日 (rest)"


@pytest.mark.parametrize(
    "fields",
    [
        {"compare": "texts", "text_b": "a red hat"},
        {"compare": "models", "model": NGRAM, "model_b": NGRAM},
        {"compare": "windows", "window": 2},
        {"compare": "windows", "window": 0},
    ],
)
def test_a_side_b_that_equals_side_a_is_marked_to_be_left_out(visit, fields):
    v = visit("perplexity", text="a red hat", **fields)
    assert "repeat" in v.html["verdict"] and v.facts["total_bits"] == v.facts["total_bits_b"]
    assert "repeat" not in v.edit(compare="windows", window=1).html["verdict"]


@pytest.mark.parametrize("language", ["en", "ja"])
@pytest.mark.parametrize("compare", ["texts", "models", "windows"])
def test_a_verdict_never_contradicts_itself_or_its_figures(tiny, gpt2, language, compare):
    t = texts_in(language)
    forms = {
        key.removeprefix("verdict."): re.sub(r"\\\{.*?\\\}", ".+", re.escape(text))
        for key, text in t.texts.items()
        if key.startswith("verdict.")
    }

    def scored(model, text, window, is_lossless, total):
        tokens = replace(model.tokenizer.tokenize(text), lossless=is_lossless)
        assert tokens.altered != is_lossless
        unread = pg.Score.unread(model.predictor, tokens, window)
        return replace(unread, surprisal=np.full(len(tokens), total / len(tokens)))

    pairs = {
        "texts": [("a red hat", tiny, other, None) for other in ("a hat red", "a red hat ok")],
        "models": [(text, gpt2, text, None) for text in ("a red hat", "a red 鬱鬱 elephant")],
        "windows": [("a red hat", tiny, "a red hat", 1)],
    }[compare]
    totals, seen = [20, 20.001, 21, 90, math.inf], set()
    for (text, *other), a_whole, b_whole, a_bits, b_bits in product(
        pairs, *[[True, False]] * 2, totals, totals
    ):
        a, b = scored(tiny, text, None, a_whole, a_bits), scored(*other, b_whole, b_bits)
        lines = verdict(t, compare, a, b)
        said = [next(key for key, form in forms.items() if re.fullmatch(form, line)) for line in lines]
        seen.update(said)
        if compare != "windows" and not (a_whole and b_whole):
            assert said == ["unfair"]
        elif math.inf in (a_bits, b_bits):
            assert said == ["both_impossible" if a_bits == b_bits else "impossible"]
        elif abs(a_bits - b_bits) < 0.5:
            assert said[0] in ("tie", "models_tie", "windows.same") and "misleads" not in said
        elif compare == "windows":
            assert said == ["windows.costs_more" if b_bits > a_bits else "windows.costs_less"]
        else:
            assert said[0] == compare and re.search("[AB]", lines[0])[0] == "AB"[b_bits < a_bits]
            if compare == "models":
                said = [key for key in said if key != "only_at_first"]
                assert said[1] == ("as_many_tokens" if a.count == b.count else "other_tokens")
                assert ("misleads" in said) == ((a.perplexity < b.perplexity) != (a_bits < b_bits))
    assert compare != "models" or {"as_many_tokens", "other_tokens", "misleads"} <= seen


def test_no_model_wins_when_one_drops_some_of_the_text(visit):
    v = visit("perplexity", compare="models", model=GPT2, model_b=SMOL, text="a\x04b")
    assert v.facts["verdict"].startswith("There is no fair comparison here: in B,")
    assert "dropped or changed" in v.text("totals_b") and v.text("verdict") == v.facts["verdict"]


def test_a_model_cannot_win_by_not_knowing_the_characters(visit):
    v = visit("perplexity", compare="models", text="猫犬", show_working=True)
    ignorant, informed = (pg.train_ngram(text, 1, smoothing="add_k") for text in ("a", "猫犬abcdefgh"))
    v.edit(model=own(v, ignorant), model_b=own(v, informed))
    # Add-one gives A's [UNK] 1/5, and six bytes are spelled out. B gives each character 2/23.
    assert (v.facts["perplexity"], v.facts["total_bits"], v.facts["model_bytes"]) == ("5.00", "52.64", "7")
    assert v.facts["verdict"] == "B predicts this text better: 1.175 bits per byte against 8.774 for A."
    assert re.search("unknown token is easier.*wrong model", v.text("verdict"))
    assert "6 bytes" in v.text("totals_a") and "dropped" not in v.text("totals_a")
    assert "2.32 + 2.32 + 48.00 = 52.64" in v.text("working_a")
    assert "4.64 ÷ 2 tokens = 2.322" in v.text("working_a")
    assert re.search(r"Spelling out 6 bytes.*?48\.00\s*52\.64", v.text("working_a"), re.DOTALL)
    rows = csv.DictReader(io.StringIO(v.act("export", "csv").downloaded().decode("utf-8-sig")))
    assert [row["spelling_bits"] for row in rows] == ["24", "24", "0", "0"]


def test_a_shrunk_window_loses_what_the_text_said_earlier(visit):
    v = visit("perplexity", model=GPT2, text="The password is 7391. Remember: the password is 7391.")
    whole = v.facts["total_bits"]
    v.edit(compare="windows")
    assert (v.facts["total_bits"], v.facts["window_b"]) == (whole, "2")
    assert float(v.facts["total_bits_b"]) > float(whole) + 10 and "bits more" in v.text("verdict")
    assert "2 tokens of context" in v.act("inspect_b", 12).text("expected")
    assert "hides nothing" in v.edit(window=64).facts["verdict"]
    assert v.edit(compare="none").scene["window"] == 0


def test_a_zero_probability_is_infinite_everywhere_and_its_token_is_blamed(visit):
    v = visit("perplexity", compare="models", text="abba")
    v.edit(model=own(v, pg.train_ngram("abababab", order=2, smoothing="none")))
    assert (v.facts["perplexity"], v.facts["model_bytes"], v.facts["token_bits"]) == ("∞", "∞", "∞")
    assert "probability 0 to “b” (token 3)" in v.text("totals_a")
    assert cells(v) == {0: "0.0", 1: "0.0", 2: "∞", 3: "0.4"}  # Of b's four followers, three are a.
    assert v.facts["verdict"].startswith("A has a token of probability 0")
    record = json.loads(v.act("export", "json").downloaded())[0]
    assert (record["perplexity"], record["impossible"]) == (None, [2])
    assert record["tokens"]["probability"] == [1, 1, 0, 0.75]
    assert b",0.0,inf," in v.act("export", "csv").downloaded()


def test_a_unigram_model_is_said_to_see_nothing(visit):
    v = visit("perplexity", text="aab")
    v.edit(model=own(v, pg.train_ngram("aab", order=1, smoothing="none")))
    assert v.facts["total_bits"] == "4.00"  # a, a, b and a line break: 1 + 1 + 2.
    assert "none of the earlier" in v.text("head_a") and "no context" in v.text("expected")


@pytest.mark.parametrize(
    ("text", "answer"), [("", "Type a text"), ("\x04", "drops every character"), ("The", "1 token")]
)
def test_the_shortest_texts_get_a_clear_answer_and_leave_the_other_side_alone(visit, text, answer):
    v = visit("perplexity", compare="texts", model=SMOL, text="a cat", text_b="a dog", show_working=True)
    v.edit(text=text)
    assert v.problem is None and answer in v.text("totals_a") and "dog" in v.text("strip_b")
    assert "cat" not in v.text("strip_a") + v.text("working_a") + v.text("expected")
    assert bool(v.text("verdict")) == (text == "The")


def test_a_model_that_is_gone_leaves_no_stale_figures(visit):
    v = visit("perplexity", show_along=True)
    v.scene["model"] = "own:gone"
    v.edit()
    assert "no longer here" in v.problem
    assert not v.text("strip_a") and v.charts["along_a"] is None and not v.flags["scored"]
    assert not v.text("answer")


def test_typing_scores_only_what_changed_and_gives_a_fresh_visit_s_figures(visit, tiny, monkeypatch):
    v, read_all, firsts = visit("perplexity", text="a red hat 猫"), tiny.predictor.read_all, []
    predictor = v.library.model("").predictor
    monkeypatch.setattr(predictor, "read_all", lambda *args: firsts.append(args[1]) or read_all(*args))
    v.edit(text="a red hat 犬が")
    assert firsts == [5]  # BOS, ▁a, ▁red, ▁hat and ▁ are kept.
    assert number(v.facts["total_bits"]) == pytest.approx(tiny.score("a red hat 犬が").total_bits, abs=0.01)


def test_a_character_added_to_a_scored_long_text_is_scored_at_once(visit, tiny):
    v = visit("perplexity", text=LONG).act("score")
    for text in (LONG + "猫", LONG + "猫が", LONG[:-5]):
        total = number(v.edit(text=text).facts["total_bits"])
        assert total == pytest.approx(tiny.score(text).total_bits, abs=0.02) and not v.text("job")
    assert "Score" in v.edit(text=LONG[:9] + LONG).text("job")
    assert "Score" in v.edit(text=LONG, window=4).text("job")


def test_a_visitor_who_stops_a_long_text_29_times_leaves_room_for_others(visit, tiny, monkeypatch):
    size = 1_000_000
    monkeypatch.setattr(sides, "_BYTES_PER_TOKEN", size // len(tiny.tokenizer.tokenize(LONG)))
    monkeypatch.setattr(tasks, "TABLE", TaskTable(budget=10 * size, quota=7 * size // 2, seconds=600))
    v, told = visit("perplexity"), []
    for n in range(29):
        v.edit(text="猫" * n + "犬" + LONG)
        interrupt_when(v, lambda: "Stop" in v.text("job"), lambda: v.act("score"))
        told.append("to make room" in (v.problem or ""))
        v.act("stop")
    assert told == [False] * 3 + [True] * 26
    other = visit("perplexity", text=LONG).act("score")
    assert other.problem is None and other.facts["perplexity"] != "–"


def test_a_long_text_waits_to_be_asked_and_is_then_scored_in_full(visit, tiny):
    v = visit("perplexity", text=LONG, show_along=True)
    assert "Score" in v.text("job") and set(cells(v).values()) == {"…"} and v.facts["perplexity"] == "–"
    assert "Nothing has been scored" in v.act("export", "csv").problem
    score = tiny.score(LONG)
    assert number(v.act("score").facts["total_bits"]) == pytest.approx(score.total_bits, abs=0.02)
    assert not v.text("job")
    rows = v.charts["along_a"]["table"]["rows"]
    size = int(rows[0][0].split("–")[1])
    assert len(rows) <= 120 and float(rows[1][2]) == pytest.approx(
        score.surprisal[size:][:size].mean(), abs=0.01
    )
    assert score.count - 1 in cells(v.act("inspect_a", score.count - 1)) and not v.flags["later"]
    assert v.act("turn", 1).scene["page"] == v.edit(page=999).scene["page"] > 1


def test_a_click_does_not_end_the_scoring_and_stop_keeps_what_is_done(visit, tiny, monkeypatch):
    v = visit("perplexity", text=LONG)
    first = interrupt(v, monkeypatch, lambda: v.act("score"))
    second = interrupt(v, monkeypatch, lambda: v.act("inspect_a", 3))
    assert first < second and "Stop" in v.text("job") and "Token 4" in v.text("expected")
    assert done(v.act("stop")) == done(v.act("turn", 1)) == second and "Continue" in v.text("job")
    assert f"first {second} tokens only" in v.text("totals_a")
    assert v.act("export", "csv").last("download")["filename"] == "score-partial.csv"
    assert done(v.edit(text="a hat").edit(text=LONG)) == second
    assert number(v.act("score").facts["total_bits"]) == pytest.approx(tiny.score(LONG).total_bits, abs=0.02)


def test_a_model_picked_on_another_tab_ends_no_score_and_no_comparison(visit, monkeypatch):
    v = visit("perplexity", text=LONG)
    model = v.scene["model"]
    interrupt(v, monkeypatch, lambda: v.act("score"))
    assert v.arrive(model=GPT2).scene["model"] == model and v.facts["perplexity"] != "–" and not v.text("job")
    two = visit("perplexity", compare="models", model_b=GPT2).arrive(model=GPT2)
    assert two.facts["model"] != two.facts["model_b"]
    assert visit("perplexity").arrive(model=GPT2).scene["model"] == GPT2


def test_two_unfinished_sides_both_have_figures_but_no_winner(visit, monkeypatch):
    v = visit("perplexity", compare="texts", text=LONG, text_b=LONG[::-1])
    interrupt(v, monkeypatch, lambda: v.act("score"))
    assert "tokens only" in v.text("totals_a") and "tokens only" in v.text("totals_b")
    assert "once both have been scored" in v.text("verdict")


def test_neither_a_reload_nor_another_visitor_carries_on_with_long_work(visit, monkeypatch):
    v = visit("perplexity", text=LONG)
    reached = interrupt(v, monkeypatch, lambda: v.act("score"))
    assert done(visit("perplexity", **v.scene)) == 0
    v.reload()
    assert done(v.edit()) == reached and "Continue" in v.text("job")


def test_two_long_texts_do_not_push_out_what_is_remembered_for_others(tiny_folder, monkeypatch):
    monkeypatch.setattr(cache, "_RESULTS", Cache(limits.CACHED_BYTES // 100, lambda entry: entry[1]))
    host = Host(Settings(models=(str(tiny_folder),)))
    other = Visitor(host, "sampling").edit(section="continuations", length=2, samples=1).act("write")
    novel = "𠮷" * (limits.SCORED_TOKENS // 50 // 4 - 1)
    assert Visitor(host, "perplexity").edit(compare="texts", text=novel, text_b=novel + "a").problem is None
    assert other.edit().html["greedy"]


def test_a_file_is_scored_in_place_of_the_text(visit):
    v = visit("perplexity", model=GPT2).upload("file", "犬が人をかんだ。今日は天気がいい。".encode("cp932"))
    assert v.facts["characters"] == "17" and "upload.txt" in v.text("source")
    assert float(v.edit(text="The dog bit the man.").facts["total_bits"]) == pytest.approx(39.673, abs=0.01)
    assert not v.text("source")


def test_exports_add_up_to_the_totals_and_keep_text_as_text(visit):
    typed = '<b>"猫"&amp; ${1+1} %{y} $x$'
    v = visit(
        "perplexity", compare="texts", model=GPT2, text="The dog bit the man.", text_b=typed, show_along=True
    )
    glyphs = re.findall(r'class="glyph">(.*?)</span><span class="cells"', v.html["strip_b"])
    assert unescape(re.sub("<[^>]*>", "", "".join(glyphs))) == typed.replace(" ", "␣")
    assert "<" not in "".join(v.charts["along_b"]["data"][0]["hovertext"]).replace("<br>", "")
    rows = list(csv.DictReader(io.StringIO(v.act("export", "csv").downloaded().decode("utf-8-sig"))))
    assert sum(float(r["surprisal_bits"]) for r in rows if r["side"] == "A") == pytest.approx(
        39.673, abs=1e-3
    )
    a, b = json.loads(v.act("export", "json").downloaded())
    assert a["bits_per_byte"] == pytest.approx(1.9837, abs=1e-4)
    assert b["text"] == typed == bytes.fromhex(" ".join(b["tokens"]["bytes"])).decode()


def test_a_csv_s_bytes_need_no_guard_and_spell_the_text(visit):
    v = visit("perplexity", model=GPT2, text="It is 1 鬱").act("export", "csv")
    column = [row["bytes"] for row in csv.DictReader(io.StringIO(v.downloaded().decode("utf-8-sig")))]
    assert column[:3] == ["0x49 0x74", "0x20 0x69 0x73", "0x20 0x31"]
    assert bytes(int(byte, 16) for cell in column for byte in cell.split(" ")).decode() == "It is 1 鬱"


@pytest.mark.parametrize(
    ("action", "value"),
    [
        ("inspect_a", 10**6),
        ("inspect_a", -1),
        ("inspect_a", "x"),
        ("inspect_b", 0),
        ("export", []),
        ("turn", 5),
    ],
)
def test_a_bad_click_is_refused_and_the_scene_is_kept(visit, action, value):
    v = visit("perplexity")
    scene = v.scene
    assert v.act(action, value).problem and v.scene == scene


def test_both_sides_count_towards_the_limit_on_a_download(visit, monkeypatch):
    monkeypatch.setattr(limits, "DOWNLOAD_TOKENS", 5)
    v = visit("perplexity", text="a red hat", text_b="a red hat")
    assert v.act("export", "csv").problem is None
    assert "6 tokens, and a download can have 5" in v.edit(compare="texts").act("export", "csv").problem


def test_the_limit_on_tokens_holds_from_both_sides(visit, monkeypatch):
    monkeypatch.setattr(limits, "SCORED_TOKENS", 3)
    assert visit("perplexity", text="a red hat").problem is None
    assert "4 tokens, and the limit for scoring is 3" in visit("perplexity", text="a red hat ok").problem


@settings(max_examples=15)
@given(
    st.lists(st.sampled_from(["猫", " が", "a", "👨‍👩‍👧", "🇯🇵", "か\u3099", "\r\n"]), min_size=1, max_size=6)
)
def test_the_pages_show_the_whole_text_and_each_token_where_a_click_looks_for_it(gpt2, parts):
    tokens = gpt2.tokenizer.tokenize("".join(parts) * (300 // len(parts)))
    pages = Pages(tokens)
    shown = {page: pages.extents(page) for page in range(1, pages.count + 1)}
    in_order = dict.fromkeys(cut for cuts in shown.values() for cut in cuts)
    assert "".join(tokens.text[cut.start : cut.end] for cut in in_order) == tokens.text
    for index in range(len(tokens)):
        assert any(cut.first <= index < cut.stop for cut in shown[pages.holding(index)])


def test_one_endless_character_does_not_make_an_endless_page(visit):
    v = visit("perplexity", model=NGRAM, text="a" + "\u0301" * 50_000).act("score")
    assert v.problem is None and len(cells(v)) <= 400 and v.facts["tokens"] == "50,001"


def test_a_score_can_be_drawn_without_a_page(gpt2):
    html = score_html(texts_in("en"), gpt2.score("The dog bit the man."))
    assert pytest.approx(39.673, abs=0.01) in map(float, re.findall(r"\d+\.\d+", html))
    assert html.count("data-token-id") == 6 and "<button" not in html and "Start token" in html


@pytest.mark.parametrize(
    ("bits", "text"), [(1, "2.00"), (10, "1,024.0"), (2000, "1.15×10⁶⁰²"), (math.log2(9.999e9), "1.00×10¹⁰")]
)
def test_powers_of_two_are_written_at_any_size(bits, text):
    assert power_of_two(bits) == text
    assert probability_of_bits(2000) == "8.71×10⁻⁶⁰¹%" and probability_of_bits(15) == "0.003052%"


@pytest.mark.parametrize("language", ["en", "ja"])
def test_two_models_open_on_a_second_one_that_can_read_the_example(visit, language):
    visitor = visit("perplexity", language, compare="models")
    assert visitor.facts["model_b"] == {"en": "English 5-gram", "ja": "日本語 5-gram"}[language]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("It’s a sunny day.", "english"),
        ("I’m", "english"),
        ("A café — “naïve” 😀", "english"),
        ("The word 東京 means the eastern capital.", "english"),
        ("Python で AI を作ります。", "japanese"),
        ("猫", "japanese"),
        pytest.param("目次\n" * 30 + "It was a dark night. " * 40_000, "english", id="a novel"),
    ],
)
def test_model_b_is_the_ngram_that_knows_more_of_the_text(text, language):
    assert default_second_model(text, SMOL, SMOL) == f"built-in/{language}-ngram"


def test_model_b_is_never_model_a_and_reads_the_text_if_any_can():
    assert default_second_model("今日は晴れ", NGRAM, SMOL) == SMOL
    assert default_second_model("今日は晴れ", NGRAM, NGRAM) == "built-in/english-ngram"


def test_model_b_follows_the_file_and_not_the_text_that_it_replaces(visit):
    v = visit("perplexity", "ja", compare="models").upload("file", b"It is a sunny day.")
    assert v.facts["model_b"] == "英語 5-gram" and 'english-ngram" selected' in v.html["models_b"]
    assert v.edit(model_b=NGRAM).facts["model_b"] == "日本語 5-gram"


@pytest.mark.parametrize("text", ["The capital of Japan is Tokyo.", "The cat sat on the mat."])
def test_a_transformer_beats_the_ngram_on_the_english_examples(visit, text):
    assert visit("perplexity", compare="models", model=SMOL, text=text).facts["verdict"].startswith("A pred")


@pytest.mark.parametrize(("name", "other"), [(SMOL, NGRAM), (NGRAM, SMOL)])
def test_the_lesson_s_claims_hold(visit, name, other):
    first, second, third = (step.fields("ja") for step in built_in()["perplexity"].step)
    v = visit("perplexity", model=name, **first)
    assert v.facts["token"] == {SMOL: "part of が", NGRAM: "魚"}[name]
    bits = -math.log2(float(v.facts["token_probability"][:-1]) / 100)
    assert float(v.facts["token_bits"]) == pytest.approx(bits, abs=0.01)
    assert number(v.facts["perplexity"]) == pytest.approx(2 ** float(v.facts["cross_entropy"]), rel=0.01)
    assert "finds text A" in visit("perplexity", model=name, **second).facts["verdict"]
    v = visit("perplexity", model=name, model_b=other, **third)
    has_smaller_tokens = int(v.facts["tokens"]) > int(v.facts["tokens_b"])
    assert (float(v.facts["perplexity"]) < float(v.facts["perplexity_b"])) == has_smaller_tokens
    assert "wrong model" in v.text("verdict")


def test_the_fragment_that_came_is_named_by_its_character_among_the_bars(visit):
    v = visit("perplexity", model=SMOL, text="いい天気", token=2, show_expected=True)
    [came] = [row[0] for row in v.charts["expected"]["table"]["rows"] if row[-1] == "this one"]
    assert (v.facts["token"], came) == ("part of 天", "天 (part)")
