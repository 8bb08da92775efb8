"""The Generate tab's opening view, its chat, and its reasons for a token."""

import json
import re

import plotly.graph_objects as go
import pytest

import playground as pg
from playground.generation.run import Run
from playground.runtime import work
from playground.ui.framework.texts import texts_in
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from playground.ui.tabs.generate.scene import GenerateScene
from playground.ui.widgets import candidates
from tests.visitor import Visitor

SMOL, GPT2 = "HuggingFaceTB/SmolLM2-135M", "openai-community/gpt2"
INSTRUCT, NGRAM = f"{SMOL}-Instruct", "built-in/english-ngram"
EIFFEL = "The Eiffel Tower stands in the city of"


@pytest.fixture(scope="module")
def chat_host(host, smol):
    """It shares the loaded models of `host`."""
    offering = Host(Settings(models=(SMOL, INSTRUCT, NGRAM)))
    offering._models = host._models
    return offering


def rows(visitor):
    return visitor.charts["next"]["table"]["rows"]


def percentages(text):
    return [float(found) for found in re.findall(r"([\d.]+)%", text)]


def test_simple_has_one_percentage_a_row_no_hex_and_both_brackets(host):
    visitor = Visitor(host, "generate", "ja", narrow=True).edit(model=SMOL, prompt="日本の首都は東")
    assert [row[0] for row in rows(visitor)[:2]] == ["京の一部", "西か別の字の一部"]
    assert [row[0] for row in rows(visitor)[5:]] == ["さらに 13 個", "残り 49,134 個"]
    chart = visitor.charts["next"]
    figure = go.Figure(chart["data"], chart["layout"])
    bars, texts = figure.data
    assert sum(bars.x) == pytest.approx(1, abs=1e-9)
    assert "".join(texts.text).count("%") == len(bars.x)
    bottoms = [float(bracket.path.rpartition(",")[2]) for bracket in figure.layout.shapes]
    assert [sum(y < bottom for y in bars.y) for bottom in bottoms] == [5, 6]
    assert not re.search(r"\b[89A-F][0-9A-F] [89AB][0-9A-F]\b", json.dumps(chart) + visitor.text("ruler"))
    assert rows(visitor.act(*chart["bands"][0][2]))[0][0] == "京の残り"


@pytest.mark.parametrize(
    ("fields", "details"),
    [
        ({"temperature": 0.4, "top_k": 0, "bars": 7}, False),
        ({"bars": 10, "view": "token", "word": "", "min_p": 0, "chosen": [5], "branches": [[6]]}, False),
        *(({name: True}, True) for name in ("tree_open", "trace_open", "cooling", "seed_fixed")),
        *(
            (fields, True)
            for fields in (
                {"view": "character"},
                {"word": "a"},
                {"min_p": 0.1},
                {"order": "llama.cpp"},
                {"bars": 20},
            )
        ),
        ({"tree_open": True, "details": False}, False),
    ],
)
def test_an_older_link_or_lesson_opens_in_the_view_that_shows_all_that_it_set(fields, details):
    assert GenerateScene.checked(fields).details is details


def test_the_remembered_view_applies_unless_a_link_names_one(host):
    def opened(**fields):
        asked = {"edits": fields, "carried": {"preferred": {"details": True}}}
        return Visitor(host, "generate")._ask(**asked).scene["details"]

    assert (opened(), opened(details=False)) == (True, False)


def test_a_choice_drawn_for_another_context_adds_nothing(visit):
    visitor = visit("generate", prompt="a red")
    click = visitor.charts["next"]["bands"][0][2]
    assert len(visitor.act(*click).act(*click).scene["chosen"]) == 1
    path = visitor.scene["chosen"]
    assert visitor.edit(prompt="a hat").act(*click).act("branch", path).scene["chosen"] == []


def test_deleting_just_the_generated_text_ends_the_run(visit):
    assert visit("generate", prompt="a").act("step").edit(prompt="a").scene["chosen"] == []


def test_by_character_a_bar_says_what_it_writes(visit):
    visitor = visit("generate", model=SMOL, view="character")
    assert (rows(visitor)[0][0], rows(visitor)[0][2]) == ("␣", "␣Tokyo")
    assert "writes ␣Tokyo" in visitor.charts["next"]["data"][1]["text"][0]
    assert json.loads(visitor.act(*visitor.charts["next"]["bands"][0][2]).text("written")) == " Tokyo"


def test_labels_that_a_busy_server_drops_still_come(visit, monkeypatch):
    complete = candidates.completions

    def busy(*arguments):
        if work.current().urgency is work.Urgency.SPARE:
            raise work.Stopped
        return complete(*arguments)

    monkeypatch.setattr(candidates, "completions", busy)
    assert rows(visit("generate", model=SMOL, prompt="さて、日本の首都は東"))[0][0] == "京 (part)"


def test_remarks_on_japanese_and_on_downloads_go_only_where_they_say_something(chat_host, monkeypatch):
    assert "Japanese" not in Visitor(chat_host, "generate").edit().text("remarks")
    assert "two or three tokens" in Visitor(chat_host, "generate").edit(prompt="日本の首都").text("remarks")
    assert "tokens for" not in Visitor(chat_host, "generate").edit(model=NGRAM, prompt="日本").text("remarks")
    fallen_back = Host(Settings())
    monkeypatch.setattr(fallen_back, "_candidates", ["some/model", NGRAM])
    fallen_back.passed_over["some/model"] = pg.Problem("offline", "")
    said = [
        Visitor(fallen_back, "generate", trusted=t).edit(details=True).text("about") for t in (True, False)
    ]
    assert ("out of reach" in said[0], said[1]) == (True, "")


def test_the_start_token_switch_gives_perplexitys_figure(visit, gpt2):
    visitor = visit("generate", model=GPT2, prompt="I", start_token=True, word="am")
    expected = 100 * gpt2.score("I am").probs[1]
    assert percentages(visitor.text("lookup"))[0] == pytest.approx(expected, rel=1e-2)


def test_looking_up_a_special_token_gives_its_own_probability(visit, gpt2):
    visitor = visit("generate", model=GPT2, prompt="That is all.", word="<|endoftext|>")
    d = gpt2.start("That is all.").distribution()
    assert percentages(visitor.text("lookup")) == pytest.approx([100 * d.probs[50256]] * 2, rel=1e-2)
    assert f"<td>{d.rank(50256):,}</td>" in visitor.html["lookup"] and visitor.scene["lookup_open"]
    force = json.loads(re.search("data-value='(.*?)'", visitor.html["lookup"])[1])
    assert visitor.act("choose", force).scene["chosen"] == [50256]


def test_llama_cpps_order_keeps_more_at_a_low_temperature_and_the_page_says_what_others_lack(visit):
    settings = {"temperature": 0.8, "top_k": 40, "top_p": 0.95, "min_p": 0.05}
    visitor = visit("generate", model=SMOL, prompt="The capital of Japan is", **settings)
    assert (visitor.facts["final_size"], visitor.edit(order="llama.cpp").facts["final_size"]) == ("8", "16")
    assert "OpenAI lacks: top-k, min-p, a choice of order." in visitor.text("calls")
    assert (
        visitor.edit(details=False).text("hints") == "Also on, under Details: Min-p 0.05, llama.cpp's order."
    )


def test_a_chat_is_offered_stepped_continued_and_asked_of_the_base_model(chat_host):
    visitor = Visitor(chat_host, "generate").edit(temperature=0).act("step")
    continued = visitor.scene["chosen"]
    assert visitor.edit(mode="chat").scene["model"] == INSTRUCT
    visitor.edit(model=SMOL)
    assert "is a base model" in visitor.text("offer") and INSTRUCT in visitor.html["offer"]

    visitor.edit(model=INSTRUCT)
    assert (visitor.facts["tokens"], visitor.facts["wrapping_tokens"]) == ("37", "30")
    assert visitor.html["prompt"].count(" wrapping") == 30
    for _ in range(12):
        visitor.act("step")
    assert visitor.facts["written"] == "The capital of Japan is Tokyo."
    assert "ended its turn" in visitor.text("remarks") and not visitor.flags["can_step"]
    assert visitor.text("ruler").startswith("Nothing more") and "end of turn" in visitor.text("candidates")
    assert "choose" not in json.dumps(visitor.charts["next"])
    assert visitor.text("question") == "Which words led to “Tokyo”?"
    assert visitor.edit(why_open=True).facts["why_token"] == "Tokyo" and "next" not in visitor.html["why_of"]
    visitor.edit(why_open=False)

    reply = visitor.scene["chosen"]
    assert (visitor.edit(mode="continue").scene["model"], visitor.scene["chosen"]) == (SMOL, continued)
    assert (visitor.edit(mode="chat").scene["model"], visitor.scene["chosen"]) == (INSTRUCT, reply)
    visitor.act("ask_base")
    assert (visitor.scene["model"], visitor.scene["prompt"]) == (SMOL, "What is the capital of Japan?")

    visitor.edit(mode="chat").edit(draft="<b>And of France?").act("send")
    assert (visitor.scene["draft"], len(visitor.scene["chosen"])) == ("", 1)
    assert (visitor.act("return_to", 2).scene["chosen"], len(visitor.scene["turns"])) == ([], 2)
    assert visitor.edit(message=" ").act("ask_base").scene["prompt"] == "What is the capital of Japan?"
    visitor.edit(mode="chat")
    assert visitor.scene["turns"] == ["What is the capital of Japan?", "The capital of Japan is Tokyo."]
    assert visitor.act("return_to", 0).scene["message"] == "What is the capital of Japan?"


def test_an_instruct_model_in_continue_says_why_it_wants_to_stop(chat_host):
    visitor = Visitor(chat_host, "generate").edit(model=INSTRUCT, prompt="What is the capital of Japan?")
    assert "tuned to chat" in visitor.text("hints")
    assert visitor.edit(prompt="The capital of").text("hints") == ""


def test_the_finding_names_the_word_for_a_candidate_and_for_a_generated_token(visit):
    visitor = visit("generate", model=SMOL, prompt=EIFFEL, why_open=True, temperature=0)
    for _ in range(2):
        finding = visitor.facts["why_finding"]
        assert finding.startswith("Without “Eiffel”, “Paris” falls")
        assert percentages(finding) == pytest.approx([84.4, 0.7], abs=0.11)
        visitor.act("step").edit(why_of="written 0")


def test_an_ngram_is_explained_too_and_has_no_layers(chat_host):
    visitor = Visitor(chat_host, "generate").edit(
        model=NGRAM, prompt="in the morni", why_open=True, layers_open=True
    )
    assert (visitor.problem, visitor.facts["why_word"], visitor.flags["has_layers"]) == (None, "morni", False)


def test_layers_and_attention_keep_characters_whole_and_cost_nothing_while_closed(visit, smol, monkeypatch):
    visitor = visit("generate", model=SMOL, prompt="日本の首都は東", layers_open=True, attention_open=True)
    assert "“京 (part)” is the favourite" in visitor.text("layers")
    shown = re.findall(r"<bdi>(.*?)</bdi><small>([\d.]+)%", visitor.edit(layer=3, head=2).html["attention"])
    assert [label for label, _ in shown] == list("日本の首都は東")
    first_two = smol.start("日本の首都は東").attention()[2, 1, :2].sum()
    assert float(shown[0][1]) == pytest.approx(100 * first_two, abs=0.06)
    monkeypatch.setattr(smol.predictor, "by_layer", None)
    monkeypatch.setattr(smol.predictor, "attention", None)
    assert visitor.edit(layers_open=False, attention_open=False, prompt="a").problem is None


def test_layers_open_on_the_climb_and_attention_on_the_word_that_matters(visit, smol):
    prompt = "The capital of Japan is"
    visitor = visit("generate", model=SMOL, prompt=prompt, layers_open=True, attention_open=True)
    logits, weights = smol.start(prompt).by_layer(), smol.start(prompt).attention()
    rows = re.findall(r"<tr><td>(\d+)</td><td><b>([\d,]+)", visitor.html["layers"])
    assert [int(layer) for layer, _ in rows] == [*range(24, 31), *range(1, 24)]
    ranks = (-logits).argsort().argsort()[:, logits[-1].argmax()] + 1
    assert all(abs(int(rank.replace(",", "")) - ranks[int(layer) - 1]) <= 5 for layer, rank in rows)

    text = visitor.text("attention")
    assert "attends most to “Japan”" in text and "head 5 of layer 24 gives “Japan”" in text
    mean, head = weights.mean((0, 1)), weights[23, 4]
    stated = percentages(" ".join(re.findall(r"(?:”:?|gets) [\d.]+%", text)))
    assert stated == pytest.approx([100 * mean[3], 100 * mean[0], 100 * head[3]], abs=0.06)
    assert "Single heads" not in visitor.edit(layer=3).text("attention")
    assert "attends most to “a”: 100%" in visitor.edit(layer=0, prompt="a").text("attention")


def test_show_draws_a_chat_an_influence_the_layers_and_attention(chat_host, smol):
    instruct = Visitor(chat_host, "generate").library.model(INSTRUCT)
    chat = instruct.chat([{"role": "user", "content": "What is the capital of Japan?"}])
    assert pg.show(chat).html.count(" wrapping") == 30
    run = smol.start(EIFFEL)
    influence = run.influence(int(run.logits.argmax()))
    assert "Without “Eiffel”, “Paris”" in pg.show(influence, tokenizer=smol.tokenizer).html
    assert "“Paris” is the favourite" in pg.show(run, view="layers").html
    assert "(an attention sink)" in pg.show(run, view="attention").html


def test_of_two_end_tokens_only_the_usual_one_goes_by_words(smol, monkeypatch):
    monkeypatch.setattr(Run, "end_ids", frozenset({0, 2}))
    t = texts_in("en")
    describe = candidates.describe_in_words(t, smol.start("Hi"), {})
    assert [describe(token_id).name(t) for token_id in (0, 2)] == ["end of text", "<|im_end|>"]
