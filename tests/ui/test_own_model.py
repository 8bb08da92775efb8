"""The host's own models on the page: opened by name, paired with their base, and with their own preset."""

import json
import shutil

import pytest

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
