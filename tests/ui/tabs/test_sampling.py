"""The Sampling tab, as a visitor uses it."""

import html
import math
import re
import threading

import pytest

import playground as pg
from playground.runtime import work
from playground.sampling.stages import STAGES
from playground.ui.framework import tasks
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from playground.ui.tabs.sampling.examples import TEXTBOOK, offered, pairs
from tests.figures import number
from tests.visitor import Visitor

SMOL, GPT2 = "HuggingFaceTB/SmolLM2-135M", "openai-community/gpt2"
WRITING = {"section": "continuations", "a_text": "a red", "seed": 5, "length": 10, "samples": 2, "beams": 2}


def typed(text, kind="probabilities"):
    return {"a_kind": kind, f"a_{kind}": text}


def rows(visitor, slot):
    return [
        [html.unescape(re.sub(r"<[^>]*>", "", cell)) for cell in re.findall(r"<td.*?</td>", row)]
        for row in visitor.html[slot].split("<tr")[2:]
    ]


def places(visitor, group):
    return [int(value) for value in re.findall(r'data-value="(\d+)"', visitor.html[group])]


def test_top_k_stays_while_the_nucleus_follows_the_shape(visit):
    visitor = visit("sampling", **TEXTBOOK["shapes"])
    assert visitor.text("verdict") == (
        "A is the surer. Top-k keeps 3 in both: 93.8% of A, 41.0% of B. "
        "Top-p adapts: it keeps 3 in A and 9 in B."
    )
    visitor.edit(a_logits=visitor.scene["b_logits"], b_logits=visitor.scene["a_logits"], top_k=0)
    assert visitor.text("verdict") == "B is the surer. Top-p adapts: it keeps 9 in A and 3 in B."


def test_a_context_shows_the_models_figures_and_its_fragments_are_looked_through(visit, smol):
    visitor = visit("sampling", model=SMOL, a_text="The capital of Japan is", b_text="日本の首都は東", bars=2)
    assert number(visitor.facts["a_top_probability"]) == pytest.approx(18.28, abs=0.1)
    assert number(visitor.facts["a_entropy"]) == pytest.approx(6.534, abs=0.01)
    assert visitor.charts["b"]["table"]["rows"][0][0] == "京 (part)"


@pytest.mark.parametrize("section", ["working", "temperature", "draws"])
def test_tables_and_sentences_name_a_fragment_by_its_character(visit, smol, section):
    visitor = visit("sampling", "ja", model=SMOL, section=section, a_text="日本の首都は東", bars=2, seed=0)
    shown = "".join(map(visitor.text, visitor.html))
    assert "京の一部" in shown and not re.search(r"\b[89A-F][0-9A-F] [89AB][0-9A-F]\b", shown)


@pytest.mark.parametrize("name", [SMOL, GPT2, "built-in/japanese-ngram"])
def test_the_pairs_marked_verified_are_those_that_show_the_contrast(host, name):
    model = host.model(name, trusted=True).result.result()
    for pair in pairs():
        sure, unsure = (
            model.start(text).distribution(pg.Sampler(top_p=0.9)) for text in (pair.sure, pair.unsure)
        )
        assert (sure.nucleus_size <= 4 and unsure.nucleus_size >= 50) == (model.name in pair.verified), pair


def test_a_model_with_japanese_words_as_tokens_is_offered_no_text_that_ends_inside_one():
    offers = [pair.sure for pair in offered("llm-jp/llm-jp-3-150m", "ja")]
    assert offers[0] == "春、夏、秋、" and not {"吾輩は猫であ", "ありがとうございま"} & set(offers)


@pytest.mark.parametrize("language", ["ja", "en"])
def test_pairs_verified_for_the_model_are_offered_first(language):
    ordered = offered(GPT2, language)
    verified = [GPT2 in pair.verified for pair in ordered]
    assert verified == sorted(verified, reverse=True)
    assert verified[0] and ordered[0].language == language


@pytest.mark.parametrize("section", ["compare", "working", "temperature", "draws"])
@pytest.mark.parametrize("language", ["ja", "en"])
def test_every_textbook_example_draws_without_any_model(tmp_path, section, language):
    host = Host(Settings(models=(str(tmp_path),)))
    for fields in TEXTBOOK.values():
        visitor = Visitor(host, "sampling", language).edit(
            **{"b_kind": "logits", **fields, "section": section}
        )
        assert visitor.problem is None
        assert visitor.facts


def test_a_typed_side_is_drawn_when_the_model_has_failed(tmp_path):
    visitor = Visitor(Host(Settings(models=(str(tmp_path),))), "sampling").edit(**typed(".5 .3 .1 .08 .02"))
    assert "config.json" in visitor.problem
    assert (visitor.edit(top_p=0.7).facts["a_nucleus_size"], visitor.charts["b"]) == ("2", None)


def test_a_typed_side_is_drawn_while_the_model_loads(tiny, monkeypatch):
    drawn = threading.Event()
    monkeypatch.setattr("playground.ui.host.loaders.load_model", lambda *_, **__: drawn.wait(10) and tiny)
    visitor = Visitor(Host(Settings(models=("slow",))), "sampling")
    apply = visitor._apply
    visitor._apply = lambda patch: (apply(patch), visitor.charts.get("a") and drawn.set())
    visitor.edit(**typed(".6 .4"))
    assert visitor.patches[0]["charts"]["a"] and visitor.patches[0]["charts"]["b"] is None
    assert visitor.charts["b"]


def test_a_text_that_the_model_does_not_read_as_typed_is_remarked_on(visit):
    visitor = visit("sampling", a_text="猫" * 70, b_text="a red ")
    assert "at most 64 tokens, so it does not see the first 16" in visitor.text("a_notes")
    assert "ends in a space" in visitor.text("b_notes")
    assert visitor.edit(b_text="a red").text("b_notes") == ""


def test_a_mistyped_side_says_why_and_leaves_the_other_alone(visit):
    visitor = visit("sampling", **typed("0,5 0,5"))
    assert "“0,5” could be one number or several" in visitor.text("a_notes")
    assert (
        visitor.charts["a"] is None and visitor.charts["b"] and visitor.scene["a_probabilities"] == "0,5 0,5"
    )
    assert "add up to 90%" in visitor.edit(a_probabilities="50% 40%").text("a_notes")


@pytest.mark.parametrize("section", ["working", "temperature", "draws"])
def test_labels_stay_text(visit, section):
    visitor = visit("sampling", section=section, top_p=1, seed=0, **typed("<b>猫</b> .6\n%{y}$x$ .4"))
    slot = {"temperature": "ratio", "draws": "tally"}.get(section, section)
    assert "<b>猫</b>" in visitor.text(slot) and "%{y}$x$" in visitor.text(slot)
    assert not any(
        raw in str(chart["data"]) for chart in visitor.charts.values() for raw in ("<b>猫", "%{y}")
    )


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        ({"temperature": -1}, "Temperature must be at least 0, not -1"),
        ({"top_p": 1.5}, "not 1.5"),
        ({"top_k": None}, "Top-k is empty"),
        ({"top_p_2": 2}, "Top-p of setting 2"),
        ({"draws": 100_001}, "at most 100,000"),
        ({"samples": 9}, "at most 8"),
        ({"length": 129}, "at most 128"),
        ({"a_logits": "1 " * 25_001}, "50,000"),
    ],
)
def test_a_bad_value_is_named_and_the_scene_is_kept(visit, edit, named):
    visitor = visit("sampling", **TEXTBOOK["shapes"])
    before = visitor.scene
    assert named in visitor.edit(**edit).problem
    assert visitor.scene == before


def test_the_working_shows_each_stage(visit):
    assert rows(visit("sampling", **TEXTBOOK["chain"]), "working")[:3] == [
        ["#1", "1", "50%", "50%", "✓", "62.5%", "✓", "100%"],
        ["#2", "2", "30%", "80%", "✓", "100%", "–", "0%"],
        ["#3", "3", "10%", "90%", "–", "", "–", "0%"],
    ]


def test_in_llama_cpps_order_the_working_cuts_first_and_the_nucleus_ignores_temperature(visit):
    visitor = visit("sampling", **TEXTBOOK["order"] | {"order": "llama.cpp"})
    assert rows(visitor, "working") == [
        ["#1", "1", "−0.511", "60%", "60%", "✓", "−1.022", "80%"],
        ["#2", "2", "−1.204", "30%", "90%", "✓", "−2.408", "20%"],
        ["#3", "3", "−2.303", "10%", "100%", "–", "−4.605", "0%"],
    ]
    curve = visitor.edit(section="temperature", curves=True).charts["nucleus"]["table"]["rows"]
    assert {size for _, size in curve} == {"2"}


@pytest.mark.parametrize("language", ["ja", "en"])
@pytest.mark.parametrize("name", STAGES)
def test_every_stage_has_its_words_on_the_page(visit, language, name):
    visitor = visit("sampling", language, section="working", **{name: 2 if STAGES[name].is_whole else 0.5})
    assert visitor.problem is None
    assert visitor.library.t(f"field.{name}") in visitor.text("formulas")


def test_a_stage_that_changes_nothing_has_no_column(visit):
    visitor = visit("sampling", section="working", top_k=0, top_p=1, **typed("2 0", "logits"))
    assert rows(visitor, "working")[0] == ["#1", "1", "2.000", "88.08%"]
    assert "Nothing is cut" in visitor.text("working_verdict")
    visitor.edit(temperature=2, top_p=0.7)
    assert rows(visitor, "working")[0] == ["#1", "1", "2.000", "1.000", "73.11%", "73.11%", "✓", "100%"]
    assert visitor.text("working_verdict") == "Of 2 tokens, top-p leaves 1. That one is always drawn."


def test_the_working_covers_the_whole_vocabulary_and_shows_where_each_cut_falls(visit):
    table = rows(
        visit("sampling", section="working", bars=2, top_k=50, top_p=0.7, **typed("1 " * 100)), "working"
    )
    assert [(row[1], row[2], row[-1]) for row in table[2:]] == [
        ("3–34", "32%", "91.43%"),
        ("35", "1%", "2.857%"),
        ("36–49", "14%", "0%"),
        ("50", "1%", "0%"),
        ("51–100", "50%", "0%"),
    ]


def test_three_temperatures_their_curves_and_a_ratio(visit):
    visitor = visit("sampling", **TEXTBOOK["temperature"], rank_j=3)
    tops = [visitor.facts[f"{column}_top_probability"] for column in ("left", "middle", "right")]
    assert tops == ["63.2%", "39.6%", "24.1%"]
    assert "63.2% at temperature 0.5, and 24.1% at 2." in visitor.text("temperature_verdict")
    assert [row[-1] for row in rows(visitor, "ratio")] == [f"{math.exp(1 / t):.4g}" for t in (0.5, 1, 2)]
    curve = dict(visitor.charts["entropy"]["table"]["rows"])
    assert [curve[t] for t in ("0", "0.5", "1", "2")] == ["0.00", "1.50", "2.40", "3.00"]
    visitor.edit(temperature=0.001)
    assert visitor.facts["middle_ratio"] == "1.97×10⁴³⁴"
    assert dict(visitor.charts["entropy"]["table"]["rows"])["1"] == "2.40"


def test_a_fold_is_closed_unless_a_link_sets_something_inside_it(visit):
    visitor = visit("sampling", **TEXTBOOK["temperature"])
    assert "entropy" not in visitor.charts and visitor.facts["middle_ratio"] == f"{math.exp(0.5):.4g}"
    assert visitor.edit(curves=True).charts["entropy"]
    assert visit("sampling", section="continuations", third=True).scene["more_methods"]
    assert not visit("sampling", section="continuations", third=True, more_methods=False).scene[
        "more_methods"
    ]


def test_settings_in_the_menu_are_named_while_they_are_in_force(visit):
    visitor = visit("sampling", **TEXTBOOK["shapes"])
    assert visitor.text("extras") == ""
    assert visitor.edit(min_p=0.25).text("extras") == "Also in force: Min-p 0.25"


def test_the_sections_after_compare_open_on_the_unsure_example_or_on_ones_own_text(visit):
    assert visit("sampling").edit(section="draws").scene["side"] == "b"
    assert visit("sampling", a_text="mine").edit(section="draws").scene["side"] == "a"
    assert visit("sampling").edit(**TEXTBOOK["chain"]).scene["side"] == "a"


def test_a_cut_too_small_to_move_a_bar_still_moves_the_count(visit):
    visitor = visit(
        "sampling", section="temperature", bars=1, top_k=0, top_p=1, **typed("0 -1 -30", "logits")
    )
    counts = [re.findall(r">(\d+)</b>", visitor.edit(min_p=p).html["middle_figures"]) for p in (0, 0.01)]
    assert counts == [["3"], ["2"]]


def test_a_slider_redraws_only_what_it_changes(visit):
    visitor = visit("sampling", **TEXTBOOK["temperature"], curves=True).edit(left_temperature=0)
    assert {name for patch in visitor.patches for name in patch.get("charts", {})} == {
        "left",
        "entropy",
        "nucleus",
    }


@pytest.mark.parametrize("section", ["compare", "working", "temperature", "draws"])
@pytest.mark.parametrize("temperature", [0, 1e-320, 1e250])
@pytest.mark.parametrize("text", ["5", "30 29 -inf", "1e15 -1e15"])
def test_extremes_show_no_nan(visit, section, temperature, text):
    visitor = visit(
        "sampling", section=section, temperature=temperature, b_kind="logits", **typed(text, "logits")
    )
    assert visitor.problem is None
    assert not re.search(r"\bnan\b", str(visitor.patches))


def test_the_tally_approaches_the_theory_and_is_fixed_by_the_seed(visit):
    fields = {"section": "draws", "draws": 100_000, "seed": 3, **typed(".5 .3 .1 .08 .02")}
    visitor = visit("sampling", **fields)
    counts = [int(row[1].replace(",", "")) for row in rows(visitor, "tally")]
    assert sum(counts) == 100_000
    assert counts == pytest.approx([55_556, 33_333, 11_111], abs=500)
    assert f"won {counts[0]:,} of 100,000 draws" in visitor.text("tally_verdict")
    assert visitor.text("tally_verdict").endswith("its chance is 55.6%.")
    assert (
        visit("sampling", **fields).html["tally"]
        == visitor.html["tally"]
        != visitor.act("again").html["tally"]
    )


def test_continuations_are_written_only_when_asked(visit, tiny):
    visitor = visit("sampling", **WRITING)
    assert (visitor.html["greedy"], visitor.flags["unwritten"]) == ("", True)
    visitor.act("write")
    expected = tiny.beam_search("a red", width=2, tokens=10).mean_surprisal
    assert number(visitor.facts["beam_surprisal"]) == pytest.approx(expected, abs=0.01)
    assert visitor.html["setting_2"].count("<li>") == 2
    assert not visitor.flags["unwritten"] and not visitor.flags["writing"]
    assert visit("sampling", **visitor.scene).html["greedy"] == ""


def test_the_headline_counts_the_different_samples(visit, tiny):
    visitor = visit("sampling", **WRITING).act("write")
    samples = tiny.sample("a red", pg.Sampler(top_k=5, top_p=0.9), count=2, tokens=10, seed=5)
    assert samples[0].text != samples[1].text and "2 different texts in 2 tries" in visitor.text("written")
    assert "only one text" in visitor.edit(top_k=1).act("write").text("written")


def test_continuations_stay_under_their_models_name_when_another_fails_to_load(tiny_folder, tmp_path):
    host = Host(Settings(models=(str(tiny_folder), str(tmp_path))))
    visitor = Visitor(host, "sampling").edit(**WRITING).act("write")
    written = visitor.html["setting_1"]
    assert "config.json" in visitor.edit(model=str(tmp_path)).problem
    assert visitor.html["setting_1"] == written != "" and not visitor.flags["unwritten"]
    assert visitor.scene["model"] == str(tiny_folder)
    assert f'value="{tiny_folder}" selected' in visitor.html["models"]


def test_no_text_or_model_from_another_tab_takes_the_place_of_continuations(visit):
    visitor = visit("sampling", section="continuations", length=4, samples=1, beams=1).act("write")
    written = visitor.html["greedy"]
    visitor.edit(section="compare").arrive(text="other", model=GPT2).edit(section="continuations")
    assert visitor.html["greedy"] == written != ""


def test_changing_one_setting_keeps_what_the_others_wrote(visit):
    visitor = visit("sampling", **WRITING).act("write")
    before = dict(visitor.html)
    visitor.edit(temperature_2=0.4)
    assert visitor.html["setting_2"] == "" and visitor.html["setting_1"] == before["setting_1"] != ""


def test_writing_stops_when_told_and_resumes_after_any_other_request(visit, monkeypatch):
    monkeypatch.setattr(tasks, "_RENDER_EVERY", -1)

    def interrupted():
        tasks.TABLE._claims.clear()
        visitor, doing = visit("sampling", **WRITING), work.Work()
        apply = visitor._apply
        visitor._apply = lambda patch: (apply(patch), len(visitor.patches) == 4 and doing.stop.set())
        with work.doing(doing), pytest.raises(work.Stopped):
            visitor.act("write")
        return visitor

    whole = visit("sampling", **WRITING).act("write").html["setting_1"]
    assert interrupted().edit(bars=5).html["setting_1"] == whole
    stopped = interrupted().act("stop")
    assert stopped.html["setting_1"] not in ("", whole) and not stopped.flags["writing"]
    assert stopped.act("write").html["setting_1"] == whole
    reloaded = interrupted()
    reloaded.reload()
    assert reloaded.edit().html["setting_1"] != whole and reloaded.flags["unwritten"]


@pytest.mark.parametrize("group", ["greedy", "setting_2"])
def test_a_token_opens_in_generate_where_next_token_draws_the_rest(visit, group):
    visitor = visit("sampling", **WRITING, as_tokens=True, cooling=True, repetition_penalty=1.3).act("write")
    opened = visitor.act("open", places(visitor, group)[3]).last("open")
    there = visit(opened["tab"], **opened["fields"])
    (whole,) = there.scene["branches"]
    assert there.scene["chosen"] == whole[:3]
    for _ in whole[3:]:
        there.act("step")
    assert there.scene["chosen"] == whole


def test_a_sample_opens_as_itself_when_the_one_before_it_is_unwritten(visit):
    visitor = visit("sampling", **WRITING).act("write").edit(seed=4)  # Of seeds 4 and 5, only 5 is written.
    assert visitor.act("open", places(visitor, "setting_1")[0]).last("open")["fields"]["seed"] == 5


def test_a_token_opens_though_the_server_has_forgotten_the_continuation(visit):
    visitor = visit("sampling", **WRITING).act("write")
    place = places(visitor, "beam")[-1]
    assert visit("sampling", **WRITING).act("open", place).last("open") == visitor.act("open", place).last(
        "open"
    )


@pytest.mark.parametrize("place", [-1, 10**6, "x", None])
def test_a_place_that_is_no_token_is_refused(visit, place):
    assert visit("sampling", **WRITING).act("open", place).problem


def test_typed_numbers_have_no_continuation(visit):
    visitor = visit("sampling", **WRITING, a_kind="logits").act("write")
    assert "no continuation" in visitor.text("written") and not visitor.flags["writing"]
