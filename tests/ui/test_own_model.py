"""The host's own models on the page: opened by name, paired with their base, and with their own preset."""

import json
import shutil
from pathlib import Path

import peft
import pytest
from transformers import AutoModelForCausalLM

import playground as pg
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from tests.visitor import Visitor

SETTINGS = ("temperature", "top_k", "top_p", "min_p", "repetition_penalty")


@pytest.fixture
def recommending(tiny_folder, tmp_path):
    def save(name, **settings):
        folder = shutil.copytree(tiny_folder, tmp_path / name)
        (folder / "generation_config.json").write_text(json.dumps({"do_sample": True, **settings}))
        return str(folder)

    return save


def test_a_models_own_settings_are_a_preset_that_follows_the_model(recommending, tiny_folder):
    one = recommending("one", temperature=0.6, top_p=0.95, repetition_penalty=1.05)
    other, plain = recommending("other", top_k=20, min_p=7), str(tiny_folder)
    visitor = Visitor(Host(Settings(models=(one, other, plain))), "generate").edit(details=True)
    assert "This model’s own" in visitor.text("presets")
    assert visitor.scene["temperature"] == 1
    visitor.edit(preset="recommended")
    assert [visitor.scene[name] for name in SETTINGS] == [0.6, 0, 0.95, 0, 1.05]
    assert "Temperature 0.6" in visitor.text("preset")
    visitor.edit(model=other)
    assert [visitor.scene[name] for name in SETTINGS] == [1, 20, 1, 0, 1]
    visitor.edit(min_p=0.1)
    assert (visitor.scene["preset"], visitor.scene["min_p"]) == ("", 0.1)
    assert visitor.edit(preset="recommended").edit(model=plain).scene["preset"] == ""
    assert "This model’s own" not in visitor.text("presets")


@pytest.fixture
def adapter(tiny_folder, tmp_path):
    """Of the tiny model, and it chats."""
    network = AutoModelForCausalLM.from_pretrained(tiny_folder)
    peft.get_peft_model(network, peft.LoraConfig()).save_pretrained(folder := tmp_path / "my-lora")
    shutil.copy(tiny_folder / "tokenizer.json", folder)
    (folder / "chat_template.jinja").write_text("{{ messages[0].content }}")
    return str(folder)


def test_the_host_opens_a_model_by_its_path_and_visitors_neither_can_nor_see_it(hub, adapter, tiny_folder):
    host = Host(Settings(models=("built-in/english-ngram",)))
    own = Visitor(host, "generate").edit()
    assert "Open by name" in own.text("models")
    assert "neither a folder" in own.edit(model="/no/such").problem
    assert own.edit(model=adapter).scene["model"] == adapter
    assert host.models(trusted=True)[-2:] == [adapter, str(tiny_folder)]
    assert "tiny-llama" in own.text("models")

    guest = Visitor(host, "generate", trusted=False).edit()
    assert not any(word in guest.text("models") for word in ("Open by name", "my-lora", "tiny-llama"))
    for name in (adapter, str(tiny_folder)):
        assert "does not offer" in guest.edit(model=name).problem


def test_an_adapter_is_paired_with_its_base_for_everyone(adapter, tiny_folder):
    host = Host(Settings(models=(adapter, "built-in/english-ngram"), host="0.0.0.0"))
    guest = Visitor(host, "generate", trusted=False).edit(mode="chat", message="a hat")
    assert guest.act("ask_base").scene["model"] == str(tiny_folder)
    guest = Visitor(host, "generate", trusted=False).edit().act("what_if", "model")
    assert {guest.scene["model"], guest.scene["other_model"]} == {adapter, str(tiny_folder)}


def test_downloading_beforehand_gets_an_adapters_base(hub, adapter):
    config = Path(adapter, "adapter_config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | {"base_model_name_or_path": "some/model"}))
    assert adapter not in Host(Settings(models=(adapter,))).download()
    hub.unplug()
    assert pg.load_model(adapter).start("a").step().chosen
