"""A GGUF model beside bare llama.cpp, on the same file and threads, taking turns in one run.

python -m benchmarks.gguf_speed [FILE] [--four-billion] [--quick]
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

import playground as pg
from benchmarks.harness import CLASS_CACHE_MB, HEADER, MODEL, Row
from benchmarks.llama_cpp_peer import LlamaCpp
from playground.models.gguf.model import threads
from playground.resources import hub
from tests.gguf_files import FOUR_BILLION, convert, write_random

VISITORS, START = 40, 16


def clocked(function, *args, **options):
    start = time.perf_counter()
    return function(*args, **options), 1000 * (time.perf_counter() - start)


def measure(path, prompt_tokens, repeats):
    """Both copy each row of logits into an array of its own. Bare llama.cpp has its default attention."""
    import llama_cpp  # noqa: F401 - its import is left out of the bare load, and is part of ours

    def load_bare():
        bare = LlamaCpp(path, "float16", threads(), flash=True)
        bare.prepare(1, 1024)
        return bare

    bare, theirs = clocked(load_bare)
    model, ours = clocked(pg.load_model, path, cache_mb=CLASS_CACHE_MB)
    yield Row("Loading", ours, theirs, "bare llama.cpp")
    generator = np.random.default_rng(0)

    def new(count):
        return tuple(generator.integers(300, model.tokenizer.vocab_size, count).tolist())

    def side_by_side(name, batches):
        """The first batch is not timed."""
        times = [[clocked(each.predict, batch)[1] for each in (model.predictor, bare)] for batch in batches]
        return Row(name, *map(statistics.median, zip(*times[1:], strict=True)), "bare llama.cpp")

    def steps(visitors, count):
        texts = [new(START + count) for _ in range(visitors)]
        return [[text[:end] for text in texts] for end in range(START, START + count + 1)]

    yield side_by_side("A step", steps(1, 10 * repeats))
    prompts = [[new(START)], *([new(prompt_tokens)] for _ in range(repeats))]
    yield side_by_side(f"A prompt of {prompt_tokens} tokens", prompts)
    yield side_by_side("A step, with those prompts still in our cache", steps(1, 10 * repeats))
    bare.prepare(VISITORS, 64)
    yield side_by_side(f"A step for {VISITORS} at once", steps(VISITORS, 2 * repeats))


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gguf_speed")
    parser.add_argument("file", nargs="?", type=Path, help="a GGUF file; by default SmolLM2-135M in float16")
    parser.add_argument(
        "--four-billion", action="store_true", help="a random Q4_0 network of Qwen3-4B's shape"
    )
    parser.add_argument("--quick", action="store_true", help="a short prompt and few repetitions")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        path = given.file or Path(scratch, "model.gguf")
        if given.four_billion and not given.file:
            write_random(path, "qwen3", FOUR_BILLION, quantised=True)
        elif not given.file:
            convert(hub.fetch_model(MODEL), path, "float16")
        print(HEADER)
        for row in measure(
            path, 64 if given.quick else 512, 1 if given.quick else 2 if given.four_billion else 5
        ):
            print(row, flush=True)


if __name__ == "__main__":
    main()
