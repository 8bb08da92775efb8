"""What the benchmarks share: servers, a browser, a stopwatch from input to paint, and the table's rows."""

import statistics
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

from playwright.sync_api import sync_playwright

import playground as pg
from benchmarks.baseline import MODEL
from playground.runtime.cache import lazy
from tests.browser.driving import launch_chromium, serving, settle

BASELINE = (sys.executable, "-m", "benchmarks.baseline")
BARS = "#next-token-chart .bars .point path"
_STOPWATCH = Path(__file__).with_name("stopwatch.js").read_text()


@dataclass(frozen=True)
class Row:
    """`faster=8` asks for reference / ours >= 8, `within=1.5` for ours / reference <= 1.5.

    `under=400` asks for ours <= 400. If a row has two goals, meeting either is enough.
    """

    name: str
    ours: float
    reference: float | None = None
    against: str = "baseline"
    unit: str = "ms"
    faster: float | None = None
    within: float | None = None
    under: float | None = None

    def __str__(self):
        goals, ratio, beside = {}, "", ""
        if self.faster:
            goals[f"{self.faster:g}x faster"] = self.reference / self.ours >= self.faster
        if self.within:
            goals[f"within {self.within:g}x"] = self.ours / self.reference <= self.within
        if self.under:
            goals[f"under {self.under:,g} {self.unit}"] = self.ours <= self.under
        if self.reference:
            ratio = (
                f"{self.reference / self.ours:.1f}x faster"
                if self.faster
                else f"{self.ours / self.reference:.2f}x"
            )
            beside = f"{self._figure(self.reference)} ({self.against})"
        verdict = "" if not goals else "yes" if any(goals.values()) else "**no**"
        return (
            "| "
            + " | ".join([self.name, self._figure(self.ours), beside, ratio, " or ".join(goals), verdict])
            + " |"
        )

    def _figure(self, value):
        return (f"{value:,.0f} {self.unit}" if value >= 100 else f"{value:.3g} {self.unit}").strip()


def timed(function, repeats=5):
    """Median milliseconds of `function()`."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def painted(page, act, selector=BARS, *, repeats=15, pause=0.4):
    """Median milliseconds from the key or click of `act(n)` until what `selector` matches is painted anew.

    The first two tries warm up, and are not counted.
    """
    times = []
    for n in range(repeats + 2):
        page.wait_for_timeout(1000 * pause)
        page.evaluate(_STOPWATCH, selector)
        page.wait_for_timeout(7 * n % 17)  # Not in step with the display's frames.
        act(n)
        times.append(page.evaluate("stopwatch"))
    return statistics.median(times[2:])


def press(page, key):
    """Held as a finger holds it. Chromium puts other work off for a frame after a key's release too."""
    page.keyboard.press(key, delay=80)


def slide(page, selector="#temperature input[type=range]"):
    """An `act` for `painted` that moves a slider one notch, to a value that it has not had."""
    page.focus(selector)
    return lambda n: press(page, "ArrowRight")


@cache
def prompt_of(tokens, skip=0):
    """English of exactly so many of the model's tokens, from the corpus after `skip` words."""
    words = files("playground").joinpath("data/corpus.en.txt").read_text("utf-8").split()
    text = " ".join(words[skip : skip + tokens])
    return text[: _tokenizer().tokenize(text)[tokens - 1].end]


@cache
def _tokenizer():
    return pg.load_tokenizer(MODEL)


class Bench(ExitStack):
    """Each of these is started when a benchmark first asks for it."""

    def __init__(self, novel: Path | None, minutes: float):
        super().__init__()
        self.novel = novel
        """The path of a long Japanese text, if one was given."""
        self.minutes = minutes
        self._baseline_sliders = {}

    @lazy
    def browser(self):
        return launch_chromium(self.enter_context(sync_playwright()))

    @lazy
    def app(self):
        return self.enter_context(serving("--model", MODEL))

    @lazy
    def baseline(self):
        return self.enter_context(serving(command=BASELINE))

    @lazy
    def model(self):
        return pg.load_model(MODEL)

    @lazy
    def bare(self):
        """The same model as transformers runs it."""
        import torch
        from transformers import AutoModelForCausalLM

        return AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32).eval().requires_grad_(False)

    def page(self, server=None, locale="en"):
        """A new visitor of the app. Close it when done."""
        page = self.browser.new_page(viewport={"width": 1280, "height": 720}, locale=locale)
        page.set_default_timeout(120_000)
        page.goto((server or self.app).url)
        return page if server else settle(page)

    def baseline_page(self, tokens):
        page = self.page(self.baseline)
        page.fill("#prompt textarea", prompt_of(tokens))
        page.press("#temperature input[type=range]", "ArrowLeft")  # A filled box alone may send no event.
        page.wait_for_selector(BARS, state="attached")
        return page

    def baseline_slider(self, tokens=32):
        if tokens not in self._baseline_sliders:
            with self.baseline_page(tokens) as page:
                self._baseline_sliders[tokens] = painted(page, slide(page), repeats=9)
        return self._baseline_sliders[tokens]
