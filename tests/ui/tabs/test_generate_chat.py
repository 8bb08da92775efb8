"""Chat on templates that think, or that drop the system message."""

import html
import json
import re
from types import SimpleNamespace

import pytest

from playground.runtime.admission import Admission
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from playground.ui.server import http_api
from tests.chat_models import PREAMBLE, REASONING, save_chat_model
from tests.visitor import Visitor


def hosting(folder, template):
    return Host(Settings(models=(str(save_chat_model(folder, template, special_tags=True)),)))


@pytest.fixture(scope="module")
def reasoning(tmp_path_factory):
    return hosting(tmp_path_factory.mktemp("reasoning"), REASONING)


def ids_of(host, text):
    return host.model("", trusted=True).result.result().tokenizer.encode_with_special(text)[0]


def test_thinking_is_switched_on_shown_apart_and_kept_out_of_the_conversation(reasoning):
    visitor = Visitor(reasoning, "generate").edit(mode="chat", message="a")
    assert visitor.flags["can_think"] and "</think>" in visitor.text("prompt")

    visitor.act("step").edit(thinking=True)
    assert visitor.scene["chosen"] == [] and "</think>" not in visitor.text("prompt")
    assert not visitor.flags["has_thought"]

    visitor.edit(chosen=ids_of(reasoning, "<think>hm <b></think>Yes"))
    assert visitor.flags["has_thought"]
    assert (visitor.html["thinking"], visitor.facts["written"]) == ("hm &lt;b&gt;", "Yes")
    assert visitor.edit(draft="b").act("send").scene["turns"] == ["a", "Yes"]


def test_the_page_says_that_a_model_ignores_the_system_message(reasoning, tmp_path):
    visitor = Visitor(hosting(tmp_path, PREAMBLE), "generate").edit(mode="chat")
    assert "ignores" not in visitor.text("remarks") and not visitor.flags["can_think"]
    assert "ignores the system message" in visitor.edit(system="関西弁で答えて").text("remarks")
    heeding = Visitor(reasoning, "generate").edit(mode="chat", system="関西弁で答えて")
    assert "ignores" not in heeding.text("remarks")


@pytest.mark.parametrize(
    ("language", "script"),
    [
        ("en", "s\nUser: a'\nAssistant: b\nUser: {c}\nAssistant:"),
        ("ja", "s\n質問：a'\n答え：b\n質問：{c}\n答え："),
    ],
)
def test_a_base_model_can_continue_the_chat_as_a_script(visit, language, script):
    visitor = visit("generate", language).act("step")
    visitor.edit(mode="chat", system="s", turns=["a'", "b"], message="{c}")
    assert not visitor.flags["generated"]
    button = re.search("id=\"as-script\".*data-set='(.*?)'", visitor.html["offer"])
    scene = visitor.edit(**json.loads(html.unescape(button[1]))).scene
    assert (scene["mode"], scene["prompt"], scene["chosen"]) == ("continue", script, [])


def test_the_http_api_holds_a_reply_to_a_format(reasoning, monkeypatch):
    monkeypatch.setattr(http_api, "is_host", lambda *_: True)
    api, request = (
        http_api.HttpApi(reasoning, Admission(2, 2)),
        SimpleNamespace(request=object(), session_hash="a"),
    )
    *_, answer = api.chat([{"role": "user", "content": "a"}], format={"regex": r"\d{3}"}, request=request)
    assert answer["ended"] and re.fullmatch(r"\d{3}", answer["reply"])


def test_the_http_api_thinks_when_asked_and_answers_with_the_thinking_apart(reasoning, monkeypatch):
    turn = ids_of(reasoning, "<think>hm</think>Yes<end>")
    monkeypatch.setattr(http_api.Run, "step", lambda run, _: run.choose(turn[len(run.chosen)]))
    monkeypatch.setattr(http_api, "is_host", lambda *_: True)
    api = http_api.HttpApi(reasoning, Admission(2, 2))
    request = SimpleNamespace(request=object(), session_hash="a")

    *_, off = api.chat([{"role": "user", "content": "a"}], request=request)
    *_, on = api.chat([{"role": "user", "content": "a"}], thinking=True, request=request)
    assert (on["thinking"], on["reply"], on["ended"]) == ("hm", "Yes", True)
    assert len(off["prompt_ids"]) - len(on["prompt_ids"]) >= len(["<think>", "</think>"])
