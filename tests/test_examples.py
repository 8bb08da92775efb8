"""The examples run as written."""

import json
import runpy

import httpx
import pytest
import torch

import playground as pg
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


def test_the_colab_notebook_shows_the_model_in_its_own_cells(tiny_folder):
    cells = json.loads((ROOT / "examples/colab.ipynb").read_text("utf-8"))["cells"]
    _install, _choose_model, *sources = (cell["source"] for cell in cells if cell["cell_type"] == "code")
    names, shown = {"MODEL": tiny_folder}, []
    for *statements, last in sources:
        exec("".join(statements), names)
        shown.append(eval(last, names))
    prompt, chart, run, score = shown
    assert ['class="generated"' in each._repr_html_() for each in (prompt, run)] == [False, True]
    assert chart.data
    assert "Perplexity" in score._repr_html_()
