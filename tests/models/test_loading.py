"""Getting models, from a stand-in for the hub on loopback."""

import json
import os
import shutil

import pytest
import torch
from safetensors.torch import load_file

import playground as pg
from playground.cli import main
from playground.resources import catalogue
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from tests.standins import save_tiny_llama
from tests.visitor import Visitor


def test_a_download_reports_progress_and_the_model_then_loads_without_a_network(hub, tiny_folder):
    reports = []
    pg.load_model("some/model", progress=lambda *report: reports.append(report))
    size = (tiny_folder / "model.safetensors").stat().st_size
    assert reports[-1] == (size, size)
    hub.unplug()
    assert pg.load_model("some/model").start("a").step().chosen


@pytest.mark.parametrize(("status", "cause"), [(403, "refuses access"), (404, "neither a folder nor")])
def test_a_refusal_names_its_cause(hub, status, cause):
    hub.refusals["some/model"] = status
    with pytest.raises(ValueError, match=cause):
        pg.load_model("some/model")


def test_no_network_is_named_as_the_cause(hub):
    hub.unplug()
    with pytest.raises(ValueError, match="not downloaded and the hub cannot be reached"):
        pg.load_model("some/model")


def test_a_download_cut_halfway_says_so_and_keeps_the_scene(hub):
    hub.cut = True
    visitor = Visitor(Host(Settings(models=("some/model",))), "generate").edit(prompt="a red hat", top_k=7)
    assert "broke off" in visitor.problem
    assert (visitor.scene["prompt"], visitor.scene["top_k"]) == ("a red hat", 7)
    hub.cut = False
    assert pg.load_model("some/model").start("a").step().chosen


def test_without_a_named_model_the_first_that_loads_is_used_and_the_page_says_why(hub):
    hub.refusals["llm-jp/llm-jp-3-150m"] = 403
    visitor = Visitor(Host(Settings()), "generate").edit(details=True, prompt="日本")
    assert visitor.scene["model"] == "HuggingFaceTB/SmolLM2-135M"
    assert "since the hub refused llm-jp-3-150m." in visitor.text("about")
    assert "This model knows little Japanese" in visitor.text("remarks")


def test_a_named_model_that_fails_is_an_error_and_never_replaced(hub):
    hub.refusals["some/model"] = 404
    visitor = Visitor(Host(Settings(models=("some/model", "other/model"))), "generate", "ja").edit()
    assert "「some/model」というフォルダーも" in visitor.problem
    assert not visitor.charts.get("next")


@pytest.mark.parametrize("name", ["other/model", "openai-community/gpt2", "/etc"])
def test_a_visitor_cannot_make_a_public_server_download_or_open_anything(hub, name):
    host = Host(Settings(host="0.0.0.0"))
    visitor = Visitor(host, "generate", trusted=False).edit()
    hub.asked.clear()
    assert "does not offer" in visitor.edit(model=name).problem
    with pytest.raises(ValueError, match="does not offer"):
        visitor.page().library.tokenizer(name)
    assert hub.asked == []


def test_downloading_beforehand_leaves_a_class_needing_no_network(hub):
    assert Host(Settings()).download().keys() <= {"o200k_base", "cl100k_base"}  # These are not on the hub.
    hub.unplug()
    host = Host(Settings(host="0.0.0.0"))
    assert Visitor(host, "generate", trusted=False).edit().scene["model"] == next(iter(catalogue.MODELS))
    assert "FacebookAI/xlm-roberta-base" in host.tokenizers(trusted=False)
    assert "llm-jp/llm-jp-3-150m-instruct3" in host.models(trusted=False)


def test_pickled_weights_are_refused(tiny_folder, tmp_path):
    folder = shutil.copytree(tiny_folder, tmp_path / "pickled")
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    with pytest.raises(ValueError, match="pickles are never loaded"):
        pg.load_model(folder)


@pytest.mark.parametrize(
    "config",
    [
        {"model_type": "its_own", "auto_map": {"AutoModelForCausalLM": "code.Model"}},
        {"model_type": "bert", "architectures": ["BertForMaskedLM"]},
    ],
)
def test_remote_code_and_encoders_are_refused(tmp_path, config):
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(ValueError, match="not a next-token model"):
        pg.load_model(tmp_path)


def test_damaged_or_missing_weights_are_refused_not_replaced_by_random_ones(tmp_path):
    save_tiny_llama(tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 3}))
    with pytest.raises(ValueError, match="has no weights for"):
        pg.load_model(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"half a file")
    with pytest.raises(ValueError, match=r"damaged: its model\.safetensors is incomplete; copy"):
        pg.load_model(tmp_path)


def test_the_download_flag_lists_only_what_it_got(hub, monkeypatch, capsys):
    hub.refusals["llm-jp/llm-jp-3-150m"] = 403
    monkeypatch.setattr("sys.argv", ["token-playground", "--download"])
    with pytest.raises(SystemExit, match="0"):
        main()
    ready, failed = capsys.readouterr()
    assert ("SmolLM2-135M" in ready, "llm-jp" in ready, "llm-jp" in failed) == (True, False, True)


def test_a_model_takes_the_loaded_tokenizer_unless_its_files_have_changed(tiny_folder, tmp_path):
    folder = shutil.copytree(tiny_folder, tmp_path / "copy")
    tokenizer = pg.load_tokenizer(folder)
    assert pg.load_model(folder).tokenizer is tokenizer
    os.utime(folder / "tokenizer.json", (0, 0))
    assert pg.load_model(folder).tokenizer.identity != tokenizer.identity
