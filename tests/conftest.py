"""Fixtures for all tests: tiny local models, the real ones by name, and a visitor without a browser."""

import os
from functools import cache

import pytest
from hypothesis import HealthCheck, settings

import playground as pg
from playground.ui.framework import tasks
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from tests.browser.driving import free_port
from tests.mock_hub import MockHub
from tests.standins import save_tiny_llama
from tests.visitor import Visitor

os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
# Two workers and their servers share the cores, so an idle thread must not spin.
os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
# No test asks OpenAI's server for ChatGPT's tokenizers.
os.environ["TOKEN_PLAYGROUND_TIKTOKEN_MIRROR"] = f"http://127.0.0.1:{free_port()}"
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    """A stand-in for a Japanese model: see `standins.save_tiny_llama`."""
    return save_tiny_llama(tmp_path_factory.mktemp("models") / "tiny-llama")


@pytest.fixture
def hub(tiny_folder, tmp_path, monkeypatch):
    """A `MockHub` with the tiny model, and an empty cache."""
    with MockHub(tiny_folder, tmp_path / "cache", monkeypatch) as server:
        yield server


@pytest.fixture(scope="session")
def tiny(tiny_folder):
    return pg.load_model(tiny_folder)


@pytest.fixture(scope="session")
def reference():
    """`reference(name)` is transformers' own float32 network, untouched by this project."""
    import torch
    from transformers import AutoModelForCausalLM

    return cache(
        lambda name: (
            AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).eval().requires_grad_(False)
        )
    )


@pytest.fixture(scope="session")
def host(tiny_folder):
    """Its default model is the tiny one. It also offers GPT-2 and SmolLM2, each loaded once for all tests."""
    return Host(Settings(models=(str(tiny_folder), "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M")))


@pytest.fixture(scope="session")
def gpt2(host):
    return host.model("openai-community/gpt2", trusted=True).result.result()


@pytest.fixture(scope="session")
def smol(host):
    return host.model("HuggingFaceTB/SmolLM2-135M", trusted=True).result.result()


@pytest.fixture(scope="session")
def tokenizer(host):
    """`tokenizer(name)`, loaded once for all tests."""
    return lambda name: host.tokenizer(str(name), trusted=True).result.result()


@pytest.fixture(autouse=True)
def _spare_work_is_done_at_once_and_never_dropped(monkeypatch):
    """So that no test depends on how busy the machine is."""
    monkeypatch.setattr("playground.ui.framework.page._QUIET", 0)
    monkeypatch.setattr("playground.ui.framework.page.Page.is_alone", False)
    monkeypatch.setattr("playground.runtime.engine._SPARE_PATIENCE", 60)


@pytest.fixture(autouse=True)
def _no_task_is_left_from_another_test():
    """Visitors share equal tasks, so one would already be finished."""
    tasks.TABLE._claims.clear()


@pytest.fixture
def visit(host):
    """`visit("generate", prompt="a")` opens a tab as a new visitor."""
    return lambda tab, language="en", /, **fields: Visitor(host, tab, language).edit(**fields)
