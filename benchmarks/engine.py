"""The engine beside llama.cpp, on the same weights and two threads.

Needs benchmarks/requirements.txt, 8 GB of memory and 6 GB of disk. Each engine has a process of its own, and
they take turns, so that a machine whose speed drifts treats them alike. Times are medians.
"""

import argparse
import multiprocessing
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

import playground as pg
from benchmarks.llama_cpp_peer import LlamaCpp
from playground.corpus import corpus
from playground.resources import hub
from tests.gguf_files import convert

THREADS = 2
SMOL = "HuggingFaceTB/SmolLM2-135M"
MODELS = {"smol": "SmolLM2-135M", "qwen": "A random bfloat16 network of Qwen3-0.6B's shape"}
ENGINES = {
    "ours": "Ours",
    "float32": "llama.cpp float32",
    "float16": "llama.cpp float16, flash attention",
    "flash": "llama.cpp float32, flash attention",
}
USUAL_ENGINES = ["ours", "float32", "float16"]
QWEN3_SHAPE = {
    "vocab_size": 151936,
    "hidden_size": 1024,
    "intermediate_size": 3072,
    "num_hidden_layers": 28,
    "num_attention_heads": 16,
    "num_key_value_heads": 8,
    "head_dim": 128,
    "tie_word_embeddings": True,
}


class Workload(NamedTuple):
    title: str
    contexts: int
    length: int
    steps: int
    """Timed in each round, one token more each time. With none, a round reads a new prompt."""
    rounds: int

    def calls(self, text, round_):
        """The contexts of each timed call in a round. Round -1 warms up, and reads what the steps follow."""
        if not self.steps:
            return [[self._window(text, round_ + 1, self.length if round_ >= 0 else 64)]]
        first = self.length + round_ * self.steps + 1
        lengths = range(first, first + self.steps) if round_ >= 0 else (self.length - 1, self.length)
        return [[self._window(text, n, length) for n in range(self.contexts)] for length in lengths]

    def _window(self, text, n, length):
        return tuple(np.resize(np.roll(text, -37 * n), length).tolist())


WORKLOADS = {
    "step": Workload("One step", contexts=1, length=32, steps=6, rounds=5),
    "forty": Workload("Forty at once", contexts=40, length=32, steps=2, rounds=3),
    "prompt": Workload("A 512-token prompt", contexts=1, length=512, steps=0, rounds=3),
}


class Ours:
    def __init__(self, folder):
        self._predictor = pg.load_model(folder, cache_mb=1024, device="cpu").predictor
        self.predict = self._predictor.predict

    def prepare(self, sequences, length):
        self._predictor.clear_caches()


def checkpoint(model, scratch):
    return hub.fetch_model(SMOL) if model == "smol" else scratch / "qwen"


def make_files(model, scratch, text):
    """The checkpoint, its two forms for llama.cpp, and transformers' float32 probabilities."""
    import torch
    from transformers import AutoModelForCausalLM, logging

    logging.disable_progress_bar()
    if not (folder := checkpoint(model, scratch)).exists():
        save_random_qwen3(folder)
    for dtype in ("float32", "float16"):
        convert(folder, scratch / f"{model}.{dtype}.gguf", dtype, with_tokenizer=False)
    network = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).eval()
    expected = {}
    for name, workload in WORKLOADS.items():
        with torch.inference_mode():
            logits = network(
                torch.tensor(workload.calls(text, 0)[0]), logits_to_keep=1, use_cache=False
            ).logits
        expected[name] = probabilities(logits[:, -1].numpy())
    np.savez(scratch / f"{model}.npz", **expected)


def save_random_qwen3(folder):
    import tokenizers
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    torch.manual_seed(0)
    config = AutoConfig.for_model("qwen3", **QWEN3_SHAPE)
    network = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    network.model.norm.weight.data *= 8  # With flat probabilities, any error in them would look small.
    network.save_pretrained(folder)
    words = {f"w{n}": n for n in range(config.vocab_size)}
    tokenizers.Tokenizer(tokenizers.models.WordLevel(words, "w0")).save(str(folder / "tokenizer.json"))


def probabilities(logits):
    weights = np.exp(np.array(logits, np.float64) - np.max(logits, axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


_engine = None
"""The one engine of a worker process."""


def load(engine, model, scratch):
    """Seconds to load and predict once, after the imports; then the memory in use and at its peak, in MB."""
    global _engine
    if engine == "ours":
        import torch
        from transformers import LlamaForCausalLM, Qwen3ForCausalLM  # noqa: F401

        import playground.models.transformer.model  # noqa: F401

        torch.set_num_threads(THREADS)
    folder, start = checkpoint(model, scratch), time.perf_counter()
    if engine == "ours":
        _engine = Ours(folder)
    else:
        dtype = "float16" if engine == "float16" else "float32"
        _engine = LlamaCpp(scratch / f"{model}.{dtype}.gguf", dtype, THREADS, flash=engine != "float32")
    _engine.prepare(1, 256)
    _engine.predict([(1, 2, 3)])
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return seconds, psutil.Process().memory_info().rss / 2**20, peak / 2**20


def run_round(workload, text, round_):
    """Milliseconds for each call, and in the first round the first call's probabilities."""
    if round_ < 0:
        _engine.prepare(workload.contexts, workload.length + workload.steps * workload.rounds)
    times, answers = [], []
    for contexts in workload.calls(text, round_):
        start = time.perf_counter()
        logits = _engine.predict(contexts)
        times.append(1000 * (time.perf_counter() - start))
        answers = answers or logits
    return times, probabilities(answers) if round_ == 0 else None


def worker():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def compare(model, engines, rows, scratch):
    text = np.array(pg.load_tokenizer(SMOL).tokenize(corpus("en")).ids)
    if not (scratch / f"{model}.npz").exists():
        with worker() as maker:
            maker.submit(make_files, model, scratch, text).result()
    expected = np.load(scratch / f"{model}.npz")

    print(f"\n### {MODELS[model]}\n")
    print_row("", *(ENGINES[engine] for engine in engines), "float32's time over ours")
    print_row("---", *["--:"] * (len(engines) + 1))
    with ExitStack() as stack:
        workers = {engine: stack.enter_context(worker()) for engine in engines}
        loads = [workers[engine].submit(load, engine, model, scratch).result() for engine in engines]
        errors = dict.fromkeys(engines, 0.0)
        for row in rows:
            workload, times = WORKLOADS[row], {engine: [] for engine in engines}
            for round_ in range(-1, workload.rounds):
                for engine in engines:
                    taken, given = workers[engine].submit(run_round, workload, text, round_).result()
                    times[engine] += taken if round_ >= 0 else []
                    if given is not None:
                        errors[engine] = max(errors[engine], np.abs(given - expected[row]).max())
            ms = {engine: statistics.median(taken) for engine, taken in times.items()}
            ratio = f"{ms['float32'] / ms['ours']:.2f}" if {"ours", "float32"} <= ms.keys() else ""
            print_row(workload.title, *(f"{value:,.1f} ms" for value in ms.values()), ratio)
    print_row("Largest error in probability", *(f"{error:.0e}" for error in errors.values()), "")
    print_row("Loading", *(f"{seconds:.1f} s" for seconds, _, _ in loads), "")
    print_row("The process, loaded", *(f"{used:,.0f} MB" for _, used, _ in loads), "")
    print_row("The process at its peak while loading", *(f"{peak:,.0f} MB" for _, _, peak in loads), "")


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.engine", description=__doc__)
    for flag, choices in (("--model", MODELS), ("--row", WORKLOADS), ("--engine", ENGINES)):
        parser.add_argument(
            flag, action="append", choices=choices, help="repeatable; by default all but flash"
        )
    parser.add_argument(
        "--keep", type=Path, help="a folder in which to keep the converted weights for next time"
    )
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        (scratch := given.keep or Path(temporary)).mkdir(parents=True, exist_ok=True)
        for model in given.model or MODELS:
            compare(model, given.engine or USUAL_ENGINES, given.row or list(WORKLOADS), scratch)


if __name__ == "__main__":
    main()
