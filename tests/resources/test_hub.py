"""Downloads, from a stand-in for the hub on loopback."""

import json
import socket
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from huggingface_hub import file_download, hf_hub_download
from huggingface_hub.utils._xet_progress_reporting import XetDownloadProgressReporter
from safetensors.numpy import save

import playground as pg
from playground.cli import main
from playground.problems import Problem
from playground.resources import catalogue
from playground.resources.hub import fetch, fetch_first, fetch_model, stored
from playground.tokens.loading import download_tokenizer
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from tests.visitor import Visitor

NAME = "some/model"


def code_of(call, *arguments):
    with pytest.raises(Problem) as raised:
        call(*arguments)
    return raised.value.code


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def fetch_with_tokenizer(name):
    folder = fetch_model(name)
    download_tokenizer(name)
    return folder


def cache_without_settings():
    """As another program does it, which stores no listing."""
    for filename in ("config.json", "tokenizer.json", "model.safetensors"):
        hf_hub_download(NAME, filename)


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_hub_is_asked_again_about_a_file(hub, status):
    hub.failures["HEAD"] = [status, status]
    assert fetch(NAME, "config.json").read_bytes() == hub.files["config.json"]


def test_a_hub_that_stays_busy_is_named_as_the_cause(hub):
    hub.refusals[NAME] = 429
    assert code_of(fetch_model, NAME) == "hub_busy"


def test_the_default_model_comes_back_when_the_hub_does(hub, monkeypatch):
    first, second = "llm-jp/llm-jp-3-150m", "HuggingFaceTB/SmolLM2-135M"
    hub.refusals[first] = 503
    host = Host(Settings())
    host.model("", trusted=True).result.exception()
    assert host.model("", trusted=True).result.result().name == second
    hub.refusals.clear()
    monkeypatch.setattr("playground.runtime.loader._RETRY_AFTER", 0)
    host.model("", trusted=True)
    host.model(first, trusted=True).result.result()
    assert (host.model("", trusted=True).name, host.passed_over) == (first, {})


def test_all_files_come_from_the_commit_that_is_stored(hub):
    before = dict(hub.files)
    fetch(NAME, "config.json")
    hub.commit({"config.json": b"{}", "model.safetensors": b"other weights"})
    fetch_with_tokenizer(NAME)
    hub.unplug()
    assert contents(fetch_with_tokenizer(NAME)) == before


def test_a_stored_commit_that_the_hub_has_deleted_is_named_with_the_remedy(hub):
    fetch(NAME, "config.json")
    hub.commit({"config.json": b"{}"})
    del hub.commits["0" * 40]
    with pytest.raises(Problem, match=r"no longer has the stored version.*hf cache rm model/some/model"):
        fetch_model(NAME)


@pytest.mark.parametrize("file", ["model.safetensors", "tokenizer.json", "config.json"])
@pytest.mark.parametrize("store", [partial(fetch_with_tokenizer, NAME), cache_without_settings])
def test_a_truncated_download_is_named_as_damaged_with_the_remedy(hub, file, store):
    store()
    hub.unplug()
    truncate(stored(NAME, file))
    with pytest.raises(Problem, match=f"damaged: its {file} is incomplete; run `hf cache rm model/{NAME}`"):
        pg.load_model(NAME)


def test_a_truncated_chat_template_is_known_by_its_size(hub):
    hub.files["chat_template.jinja"] = b"{{ messages }} and more"
    truncate(fetch_model(NAME) / "chat_template.jinja")
    assert code_of(fetch_model, NAME) == "damaged_download"


@pytest.mark.parametrize("file", ["model.safetensors", "tokenizer.json"])
def test_a_damaged_default_model_fails_the_download_flag_and_is_not_replaced(hub, file, monkeypatch, capsys):
    name = Host(Settings()).default_model
    truncate(fetch_with_tokenizer(name) / file)
    assert f"hf cache rm model/{name}" in Visitor(Host(Settings()), "generate").edit().problem
    monkeypatch.setattr("sys.argv", ["token-playground", "--download"])
    with pytest.raises(SystemExit, match="1"):
        main()
    ready, failed = capsys.readouterr()
    assert ("Ready" in ready, f"{name} is damaged: its {file}" in failed) == (False, True)


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("cached", [False, True])
def test_settings_come_with_a_model_and_the_hub_is_not_asked_twice(hub, mirror, cached):
    hub.mirror = mirror
    hub.files.update({"chat_template.jinja": b"{{ messages }}", "generation_config.json": b"{}"})
    hub.files.pop("special_tokens_map.json", None)
    if cached:
        cache_without_settings()
    assert contents(fetch_with_tokenizer(NAME)) == hub.files
    hub.asked.clear()
    fetch_with_tokenizer(NAME)
    assert hub.asked == []


def test_a_model_stored_without_settings_loads_when_the_hub_is_busy_silent_or_away(hub, monkeypatch):
    cache_without_settings()
    folder = stored(NAME, "config.json").parent
    hub.refusals[NAME] = 503
    hub.asked.clear()
    assert (fetch_model(NAME), len(hub.asked)) == (folder, 1)
    monkeypatch.setattr("playground.resources.hub._BRIEF_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hub.point_at(silent.getsockname()[1])
        assert fetch_model(NAME) == folder
    hub.unplug()
    assert fetch_model(NAME) == folder


def test_a_new_model_is_not_stored_without_its_settings(hub):
    fetch(NAME, "config.json")
    fetch(NAME, "tokenizer.json")
    hub.failures["HEAD"] = [503] * 20
    assert (code_of(fetch_model, NAME), stored(NAME, "model.safetensors")) == ("hub_busy", None)


def test_shards_report_one_progress(hub):
    del hub.files["model.safetensors"]
    index = json.dumps({"weight_map": {"x": "a.safetensors", "y": "b.safetensors"}}).encode()
    a, b = save({"x": np.zeros(7)}), save({"y": np.zeros(3)})
    hub.commit({"model.safetensors.index.json": index, "a.safetensors": a, "b.safetensors": b})
    reports = []
    fetch_model(NAME, lambda *report: reports.append(report))
    assert reports == [(len(a), len(a + b)), (len(a + b), len(a + b))]


def test_the_two_bars_of_the_xet_backend_make_one_rising_progress(hub, monkeypatch):
    def download_as_xet_does(url, file, *, tqdm_class, **_):
        options = {"reconstruction_desc": "", "total": 100, "log_level": 0, "tqdm_class": tqdm_class}
        with XetDownloadProgressReporter(**options) as bars:
            for received, written in [(40, 0), (80, 10), (110, 60), (110, 100)]:
                counts = {"total_transfer_bytes_completed": received, "total_bytes_completed": written}
                rates = {"total_bytes_completion_rate": 1, "total_transfer_bytes_completion_rate": 1}
                bars.update_progress(SimpleNamespace(total_bytes=100, **counts, **rates))
        file.write(hub.files["file"])

    hub.files["file"] = b"x" * 100
    fetch(NAME, "config.json")
    monkeypatch.setattr(file_download, "http_get", download_as_xet_does)
    reports = []
    fetch(NAME, "file", lambda *report: reports.append(report))
    assert reports == sorted(reports)
    assert set(reports) == {(40, 100), (80, 100), (100, 100)}


def test_a_stale_token_is_named_and_a_misspelt_name_is_not_blamed_on_one(hub, monkeypatch):
    hub.refusals[NAME] = 401
    monkeypatch.setenv("HF_TOKEN", "hf_stale")
    with pytest.raises(Problem, match="HF_TOKEN"):
        fetch_model(NAME)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    assert code_of(fetch_model, NAME) == "not_found"


@pytest.mark.parametrize("mirror", [False, True])
def test_the_first_file_that_exists_is_fetched_and_then_found_offline(hub, mirror):
    hub.mirror = mirror
    assert fetch_first(NAME, ["absent", "tokenizer.json", "config.json"]).name == "tokenizer.json"
    assert code_of(fetch_first, NAME, ["absent", "also-absent"]) == "file_missing"
    hub.unplug()
    assert fetch_first(NAME, ["absent", "tokenizer.json"]).name == "tokenizer.json"


def test_each_instruct_model_is_paired_with_a_base_model_of_the_catalogue():
    pairs = {entry.name: catalogue.MODELS[entry.base] for entry in catalogue.MODELS.values() if entry.base}
    assert pairs["HuggingFaceTB/SmolLM2-135M-Instruct"].name == "HuggingFaceTB/SmolLM2-135M"
    assert not any(base.base for base in pairs.values())
