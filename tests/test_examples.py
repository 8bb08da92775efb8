"""The examples run as written."""

import json
import runpy
import tomllib

import httpx
import pytest
import torch

import playground as pg
from playground.cli.serve import parse
from tests.browser.driving import ROOT, free_port


def test_the_gradio_app_charts_the_models_probabilities_and_steps(monkeypatch, tiny, tiny_folder, reference):
    monkeypatch.setattr(pg, "load_model", lambda name: tiny)
    app = runpy.run_path(str(ROOT / "examples/gradio_app.py"))["app"]
    _, url, _ = app.launch(server_port=free_port(), prevent_thread_lock=True, quiet=True)

    def ask(name, *data):
        """As Gradio's page asks when an event skips the queue. None stands for the visitor's run."""
        body = {"data": data, "session_hash": "visitor"}
        return httpx.post(f"{url}gradio_api/run/{name}", json=body).raise_for_status().json()["data"]

    def bars(plot):
        return json.loads(plot["plot"])["data"][0]["x"]

    try:
        _, first = ask("start", "日本の", 1, 0, 1)
        (colder,) = ask("chart", None, 0.5, 0, 1)
        *_, text = ask("step", None, 0, 0, 1)
    finally:
        app.close()
    ids = torch.tensor([tiny.start("日本の").ids])
    logits = reference(tiny_folder)(ids).logits[0, -1, : tiny.tokenizer.vocab_size]
    assert bars(first) == pytest.approx(logits.softmax(0).topk(10).values.tolist(), abs=1e-4)
    assert bars(colder) == pytest.approx((logits / 0.5).softmax(0).topk(10).values.tolist(), abs=1e-4)
    assert text == tiny.start("日本の").choose(int(logits.argmax())).text


def test_the_colab_notebook_runs_the_projects_command_with_flags_that_exist():
    cells = json.loads((ROOT / "examples/colab.ipynb").read_text("utf-8"))["cells"]
    command, *flags = cells[-1]["source"][-1].partition('"{SOURCE}"')[2].split()
    assert command in tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["scripts"]
    assert parse(flags, {})[0].share
