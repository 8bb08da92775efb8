"""The Generate tab and the model beneath it."""

import statistics
import sys
import time
from pathlib import Path

import playground as pg
from benchmarks.baseline import MODEL
from benchmarks.harness import BASELINE, Row, painted, press, prompt_of, slide, timed
from playground.generation.lookahead import completions
from tests.browser.driving import serving, settle

GOALS = {32: (8, 7, 2), 512: (40, 35, 8)}
JAPANESE = (
    "日本の首都は東",
    "私の好きな色は",
    "今日の天気は",
    "むかしむかし、",
    "犬が人を",
    "明日は雨が",
    "この本は",
)


def measure(bench):
    yield from _page(bench)
    yield from _python(bench)
    starts = [
        (_start_up(bench, "--model", MODEL), _start_up(bench, "--empty", command=BASELINE)) for _ in range(5)
    ]
    ours, empty = map(statistics.median, zip(*starts, strict=True))
    yield Row("From the command to the page", ours, empty, "empty Gradio app", within=1.5)
    if sys.platform == "linux":
        weights = bench.model.predictor.nbytes // 2**20
        yield Row("Peak memory, caches full", _peak_memory(bench), unit="MB", under=weights + 1024)


def _page(bench):
    for tokens, (slider, step, typing) in GOALS.items():
        with bench.baseline_page(tokens) as page:
            slow = _typing(page, 7), _stepping(page, 7)
        with bench.page() as page:
            page.fill("#prompt textarea", prompt_of(tokens))
            moved = painted(settle(page), slide(page))
            quick = _typing(page, 15), _stepping(page, 11)
            back = painted(page, lambda n: page.click("#back"), repeats=9)
        yield Row(f"Slider, {tokens} tokens", moved, bench.baseline_slider(tokens), faster=slider)
        yield Row(f"Next token after a pause, {tokens} tokens", quick[1], slow[1], faster=step)
        yield Row(f"One more character, {tokens} tokens", quick[0], slow[0], faster=typing)
        yield Row(f"Back, {tokens} tokens", back)


def _python(bench):
    for tokens in GOALS:
        ours, bare = _step(bench, tokens), _bare_step(bench, tokens)
        yield Row(f"Python step, {tokens} tokens", ours, bare, "bare cached pass", within=1.15)
    yield Row(
        "Labels for 12 bars of fragments", _labels(bench), _bare_step(bench, 16), "bare cached pass", within=5
    )


def _typing(page, repeats):
    page.focus("#prompt textarea")
    page.keyboard.press("Control+End")
    return painted(page, lambda n: press(page, " and then we went home"[n]), repeats=repeats)


def _stepping(page, repeats):
    return painted(page, lambda n: page.click("#step"), repeats=repeats, pause=1)


def _step(bench, tokens):
    sampler = pg.Sampler(top_k=40, top_p=0.9)
    runs = [bench.model.start(prompt_of(tokens), seed=0).step(sampler)]
    return timed(lambda: runs.append(runs[-1].step(sampler)), 40)


def _bare_step(bench, tokens):
    import torch

    network = bench.bare
    with torch.inference_mode():
        ids = torch.tensor([bench.model.start(prompt_of(tokens)).ids])
        cache = network(ids, use_cache=True).cache
        return timed(lambda: network(ids[:, -1:], cache=cache, use_cache=True), 40)


def _labels(bench):
    def label(run):
        bars = run.distribution().order[:12].tolist()
        return timed(lambda: completions(run.predictor, run.ids, run.pending, bars), 1)

    return statistics.median(label(bench.model.start(prompt)) for prompt in JAPANESE)


def _start_up(bench, *arguments, **options):
    """Until the prompt box is on the screen."""
    with bench.browser.new_page() as page:
        start = time.perf_counter()
        with serving(*arguments, **options) as server:
            page.goto(server.url, wait_until="commit")
            page.wait_for_function("document.querySelector('#prompt textarea')")
            return 1000 * (time.perf_counter() - start)


def _peak_memory(bench):
    """Of a server of its own, after enough long prompts and steps to fill every cache."""
    with serving("--model", MODEL) as server, bench.page(server) as page:
        for skip in range(0, 2400, 400):
            settle(page).fill("#prompt textarea", prompt_of(1000, skip))
        page.fill("#prompt textarea", JAPANESE[0])
        for _ in range(300):
            page.click("#step")
        settle(page).click("text=By character")
        settle(page)
        status = Path(f"/proc/{server.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024
