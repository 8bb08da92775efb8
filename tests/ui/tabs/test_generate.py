import json
import re

import plotly.graph_objects as go
import pytest

from playground.ui.host import limits
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from playground.ui.widgets.strip import label_html
from tests.figures import number, numbers, percentages
from tests.visitor import Visitor

SMOL, GPT2 = "HuggingFaceTB/SmolLM2-135M", "openai-community/gpt2"


@pytest.fixture
def visit(visit):
    """These tests are of Details. test_generate_simple.py has the opening view."""
    return lambda *where, **fields: visit(*where, **{"details": True} | fields)


def rows(visitor):
    return visitor.charts["next"]["table"]["rows"]


def ids(visitor, slot):
    return [int(found) for found in re.findall(r'data-token-id="(\d+)"', visitor.html[slot])]


def byte_ids(data):
    return [3 + byte for byte in data]


def test_the_chart_shows_both_sets_exactly_and_adds_up_to_one(visit):
    visitor = visit("generate", model=SMOL, prompt="日本の首都は東", bars=9)
    chart = visitor.charts["next"]
    assert sum(chart["data"][0]["x"]) == pytest.approx(1, abs=1e-9)
    assert [row[0] for row in rows(visitor)][-2:] == ["9 more", "49,134 others"]
    assert [row[3] for row in rows(visitor)] == ["in both"] * 5 + ["nucleus only"] * 5 + ["in neither"]
    ends = re.findall(r"(?:top-k|nucleus) ends · [^%]*%", json.dumps(chart, ensure_ascii=False))
    assert {end.split()[0]: numbers(end) for end in ends} == {
        "top-k": [5, pytest.approx(71.5, abs=0.11)],
        "nucleus": [18, pytest.approx(90.0, abs=0.11)],
    }
    assert "49,152 → 5 → 3" in visitor.text("side")
    assert float(re.search(r"(\d\.\d\d) bits", visitor.text("side"))[1]) == pytest.approx(3.21, abs=0.011)
    assert "top-k is the tighter" in visitor.text("side")


def test_bars_come_first_and_labels_of_fragments_follow(visit):
    visitor = visit("generate", model=SMOL, prompt="あの、日本の首都は東")
    charts = [patch["charts"]["next"] for patch in visitor.patches if patch.get("charts", {}).get("next")]
    assert [chart["table"]["rows"][0][0] for chart in charts] == ["E4 BA", "E4 BA → 京"]
    assert "Leads to: 京" in charts[1]["data"][0]["hovertext"][0]


@pytest.mark.parametrize(("quick_seconds", "is_slow"), [(0, True), (600, False)])
def test_the_strip_is_sent_before_a_slow_model_has_run(visit, monkeypatch, quick_seconds, is_slow):
    monkeypatch.setattr("playground.models.predictor._QUICK_SECONDS", quick_seconds)
    visitor = visit("generate", prompt=f"a first prompt, {is_slow}").edit(prompt=f"a second one, {is_slow}")
    assert "prompt/1" in visitor.patches[0]["html"]
    assert ("charts" not in visitor.patches[0]) == is_slow


def test_a_slider_sends_the_chart_and_not_the_strip(visit):
    first = visit("generate", prompt="a").edit(temperature=0.5).patches[0]
    assert "next" in first["charts"]
    assert not [slot for slot in first["html"] if slot.startswith(("prompt", "generated"))]


@pytest.mark.parametrize("language", ["en", "ja"])
def test_the_opening_scene_shows_two_different_sets(visit, language):
    facts = visit("generate", language, model=SMOL).facts
    assert facts["top_k_size"] != facts["nucleus_size"]


def test_every_figure_is_valid_plotly(visit):
    visitor = visit("generate", prompt="a", trace_open=True).act("step")
    figures = [*visitor.charts.values(), visitor.edit(view="character").charts["next"]]
    assert [bool(go.Figure(chart["data"], chart["layout"]).data) for chart in figures] == [True] * 4


def test_the_highlighted_bar_is_the_one_that_gets_drawn(visit):
    visitor = visit("generate", prompt="a red", top_p=1)
    for seed in range(8):
        chart = visitor.edit(seed=seed, chosen=[]).charts["next"]
        middle = (chart["layout"]["shapes"][0]["y0"] + chart["layout"]["shapes"][0]["y1"]) / 2
        action = next(action for top, bottom, action in chart["bands"] if top < middle < bottom)
        assert visitor.act("step").scene["chosen"] == action[1]["ids"]


def test_generated_tokens_show_the_probability_that_they_had(visit):
    stepped = visit("generate", model=GPT2, prompt="The capital of Japan is").choose(11790)
    assert pytest.approx(6.73, abs=0.1) in percentages(stepped.html["generated"])
    opened = visit("generate", model=GPT2, prompt="The capital of Japan", chosen=[318, 262, 3139])
    assert pytest.approx(9.40, abs=0.1) in percentages(opened.html["generated"])


def test_moves(visit):
    visitor = visit("generate", prompt="a").choose([5, 6, 7])
    assert visitor.act("back").scene["chosen"] == [5, 6]
    assert visitor.act("rewind", 1).scene["chosen"] == [5]
    assert visitor.act("reset").scene["chosen"] == []
    assert visitor.act("back").problem is None
    assert visitor.choose(9).edit(prompt="ab").scene["chosen"] == []


def test_draw_again_and_reset_take_a_new_seed_unless_the_visitor_fixed_it(visit):
    visitor = visit("generate", prompt="a").act("step")
    assert len({visitor.act(move).scene["seed"] for move in ("again", "again", "reset")}) > 1
    chosen = visitor.edit(seed=7).act("step").scene["chosen"]
    assert "seed is fixed" in visitor.act("again").problem
    assert (visitor.scene["chosen"], visitor.act("reset").scene["seed"]) == (chosen, 7)


def test_choosing_differently_keeps_the_other_branch(visit):
    visitor = visit("generate", model=GPT2, prompt="The capital of Japan", tree_open=True)
    visitor.choose([318, 262]).act("back").choose(11790)
    first, the, tokyo = map(float, re.findall(r"([\d.]+)%", visitor.text("tree")))
    assert (the / first, tokyo / first) == pytest.approx((0.0940, 0.0673), abs=1e-3)
    assert visitor.act("branch", [318, 262]).scene["branches"] == [[318, 11790]]


def test_a_word_is_looked_up_with_and_without_its_space_and_can_be_forced(visit):
    visitor = visit("generate", model=GPT2, prompt="The capital of Japan is", word="Tokyo")
    assert float(re.search(r"␣Tokyo([\d.]+)%2\D", visitor.text("lookup"))[1]) == pytest.approx(6.73, abs=0.01)
    spellings = [
        json.loads(found)["ids"] for found in re.findall("data-value='(.*?)'", visitor.html["lookup"])
    ]
    assert spellings == [[11790], [19042, 8226]]


def test_a_word_in_mid_text_gets_no_added_space(visit, tiny):
    visitor = visit("generate", prompt="日本の首都は", word="東京")
    spelled = json.loads(re.search("data-value='(.*?)'", visitor.html["lookup"])[1])["ids"]
    assert tiny.start("日本の首都は").choose(*spelled).text == "日本の首都は東京"


def test_the_trace_gives_entropy_nucleus_and_rank_at_each_step(visit):
    visitor = visit("generate", model=GPT2, prompt="The capital of Japan is", trace_open=True).choose(11790)
    ((token, step, entropy, nucleus, rank),) = visitor.charts["trace"]["table"]["rows"]
    assert (token, step, rank) == ("␣Tokyo", "1", "2")
    assert (number(entropy), number(nucleus)) == (pytest.approx(8.155, abs=0.01), pytest.approx(1115, abs=2))


def test_a_preset_sets_the_sliders_and_gives_its_range(visit):
    visitor = visit("generate").edit(preset="translation")
    assert [visitor.scene[name] for name in ("temperature", "top_k", "top_p")] == [0.5, 10, 0.8]
    assert "0.3–0.7" in visitor.text("preset")
    assert visitor.edit(top_k=3).scene["preset"] == ""


def test_by_character_adds_up_to_one_and_a_click_appends_the_path(visit):
    visitor = visit("generate", model=SMOL, prompt="日本の首都は東", view="character")
    chart = visitor.charts["next"]
    assert sum(chart["data"][0]["x"]) == pytest.approx(1, abs=1e-9)
    assert (rows(visitor)[0][0], rows(visitor)[-1][0]) == ("京", "unexplored")
    assert visitor.act(*chart["bands"][0][2]).text("generated").startswith("京")
    assert "chance" in visitor.edit(view="token").charts["next"]["table"]["head"][2].lower()


def test_pending_bytes_are_shown_so_and_each_candidate_is_judged_against_them_alone(visit, tiny):
    visitor = visit("generate", prompt="a", chosen=byte_ids(b"\xe9\xac"), bars=50)
    assert "E9 AC" in visitor.text("generated")
    assert "pending" in visitor.text("generated")
    label = tiny.tokenizer.vocabulary.label
    assert re.sub("<.*?>", "", label_html(label(3 + 0xB1, after=b"\xe9\xac"))) == "B1→鬱"
    assert re.sub("<.*?>", "", label_html(label(3 + ord("x"), after=b"\xe9\xac"))) == "✕x"


def test_bytes_that_can_never_be_text_are_marked_and_stepping_goes_on(visit):
    visitor = visit("generate", prompt="a", chosen=byte_ids(b"\xff\x80"))
    assert "not UTF-8" in visitor.text("generated")
    assert len(visitor.act("step").scene["chosen"]) == 3
    assert "\ufffd" not in json.dumps(visitor.patches, ensure_ascii=False)


def test_two_tokens_that_read_alike_are_two_bars(visit, tiny):
    pieces = tiny.tokenizer.vocabulary.pieces
    twins = {pieces.index("<0x61>"), pieces.index("a")}
    prompts = (f"{first}{second}" for first in "abcdefghijklmnopqrstuvwxyz" for second in "abcdefgh")
    prompt = next(p for p in prompts if twins <= set(tiny.start(p).distribution().order[:50].tolist()))
    visitor = visit("generate", prompt=prompt, bars=50)
    assert [row[0] for row in rows(visitor)].count("a") == 2
    assert len(set(visitor.charts["next"]["data"][0]["y"])) == len(rows(visitor))


def test_text_beyond_the_window_is_dimmed(visit):
    visitor = visit("generate", prompt="x" * 68)  # With BOS and ▁, 70 tokens in a window of 64.
    assert len(ids(visitor, "prompt")) == 70
    assert visitor.html["prompt"].count("outside") == 16
    assert "the first 16" in visitor.text("remarks")


def test_remarks(visit):
    assert "ends in a space" in visit("generate", prompt="a ").text("remarks")
    assert "1 character was dropped" in visit("generate", model=SMOL, prompt="a\x04b").text("remarks")
    ended = visit("generate", prompt="a").choose(2)
    assert ended.flags["ended"]
    assert "ended the text" in ended.text("remarks")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"temperature": -1}, "Temperature must be at least 0, not -1"),
        ({"temperature": "NaN"}, "Temperature must be a number, not “NaN”"),
        ({"temperature": None}, "Temperature is empty"),
        ({"top_p": 1.5}, "Top-p must be at most 1, not 1.5"),
        ({"top_k": -2}, "Top-k must be at least 0, not -2"),
        ({"top_k": 2.5}, "Top-k must be a whole number, not 2.5"),
        ({"bars": limits.BARS + 1}, "Number of bars must be at most 50"),
        ({"prompt": "a\ud800"}, "Character 2 is half of a surrogate pair"),
        ({"prompt": "a" * (limits.PROMPT_CHARACTERS + 1)}, "the limit here is 50,000"),
        ({"chosen": [5] * (limits.RUN_TOKENS + 1)}, "the limit is 2,048"),
    ],
)
def test_bad_input_is_named_and_the_scene_is_kept(visit, edit, message):
    visitor = visit("generate", prompt="a").act("step")
    scene = visitor.scene
    assert message in visitor.edit(**edit).problem
    assert visitor.scene == scene


def test_input_at_the_limits_works(visit):
    visitor = visit(
        "generate", prompt="猫x" * (limits.PROMPT_CHARACTERS // 2), bars=limits.BARS, temperature=1000
    )
    assert visitor.problem is None
    assert "earlier tokens" in visitor.text("prompt")
    full = visit("generate", prompt="a", chosen=[5] * (limits.RUN_TOKENS - 1)).act("step")
    assert len(full.scene["chosen"]) == limits.RUN_TOKENS
    assert "the limit is 2,048" in full.act("step").problem


def test_typing_what_was_generated_empties_the_tree_and_the_trace(visit, tiny):
    visitor = visit("generate", prompt="a red", tree_open=True, trace_open=True)
    assert visitor.choose(tiny.tokenizer.tokenize("a red hat").ids[-1]).charts["trace"]
    visitor.edit(prompt="a red hat")
    assert (visitor.text("tree"), visitor.charts["trace"]) == ("", None)


def test_a_long_word_is_looked_up_a_batch_at_a_time(visit, monkeypatch):
    visitor, batches = visit("generate", prompt="a"), []
    predictor = visitor.library.model("").predictor
    predict = predictor.next_logits
    monkeypatch.setattr(predictor, "next_logits", lambda asked: batches.append(len(asked)) or predict(asked))
    assert visitor.edit(word="𠮷" * 40).html["lookup"].count("<tr>") == 1 + 4 * 40
    assert max(batches) <= 32


def test_one_endless_character_does_not_make_an_endless_strip(visit):
    assert len(ids(visit("generate", prompt="a" + "\u0301" * 5000), "prompt")) < 500


def test_the_hub_is_not_asked_about_a_built_in_model(tiny, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "playground.ui.host.loaders.load_tokenizer", lambda name: asked.append(name) or tiny.tokenizer
    )
    visitor = Visitor(Host(Settings(models=("built-in/japanese-ngram",))), "generate").edit()
    assert (visitor.problem, asked) == (None, [])


def test_a_long_strip_is_redrawn_only_where_it_changed_and_ends_as_a_fresh_visit_shows_it(visit):
    def whole(visitor):
        return visitor.html["prompt"], visitor.html["generated"]

    def sent(visitor):
        return [slot for slot in visitor.patches[0]["html"] if slot.startswith(("prompt", "generated"))]

    visitor = visit("generate", model=GPT2, prompt="a b" * 150)
    assert sent(visitor.edit(prompt="a b" * 150 + "c")) == ["prompt/2"]
    assert sent(visitor.edit(prompt="a", chosen=list(range(32, 232))).choose(40)) == ["generated/3"]
    for edit in (
        {"chosen": [33, *range(33, 232)]},
        {"chosen": [32] * 128},
        {"prompt": "猫", "chosen": [163, 234]},
    ):
        visitor.edit(**edit)
        assert whole(visitor) == whole(visit("generate", **visitor.scene))
