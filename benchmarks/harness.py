"""What the benchmarks share: servers, a browser, a model, texts, and the table's rows."""

import statistics
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache

from playwright.sync_api import sync_playwright

import playground as pg
from playground.corpus import corpus
from playground.runtime.cache import lazy
from tests.browser.driving import free_port, launch_chromium, serving

MODEL = "HuggingFaceTB/SmolLM2-135M"
CLASS_CACHE_MB = 1024
"""What `--lan` gives a model."""
FIGURES_SHOWN = "document.querySelector('#next-token-chart')?.textContent.includes('%')"
HEADER = "| What | Here | Beside | Ratio |\n|---|--:|--:|--:|"


@dataclass(frozen=True)
class Row:
    name: str
    ours: float
    reference: float | None = None
    against: str = ""
    unit: str = "ms"
    same_job: bool = True
    """Only a reference that does the same job gets a ratio. Others are there for scale."""

    def __str__(self):
        beside = "" if self.reference is None else f"{self._figure(self.reference)} ({self.against})"
        return f"| {self.name} | {self._figure(self.ours)} | {beside} | {self._ratio()} |"

    def _ratio(self):
        if self.reference is None or not self.same_job:
            return ""
        speed = self.ours / self.reference if self.unit.endswith("a second") else self.reference / self.ours
        return f"{speed:,.1f}x faster" if speed >= 1 else f"{1 / speed:,.1f}x slower"

    def _figure(self, value):
        return f"{value:,.0f} {self.unit}" if value >= 10 else f"{value:.2g} {self.unit}"


def timed(function, repeats=5):
    """Median milliseconds of `function()`."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


@cache
def prompt_of(tokens, skip=0):
    """English of exactly so many of the model's tokens, from the corpus after `skip` words."""
    text = " ".join(corpus("en").split()[skip : skip + tokens])
    return text[: _tokenizer().tokenize(text)[tokens - 1].end]


@cache
def _tokenizer():
    return pg.load_tokenizer(MODEL)


def serving_gradio(*arguments):
    """Run Python with `arguments` that launch a plain Gradio app."""
    port = free_port()
    env = {"GRADIO_SERVER_PORT": str(port), "GRADIO_ANALYTICS_ENABLED": "False"}
    return serving(command=(sys.executable, *arguments), port=port, env=env)


class Bench(ExitStack):
    """Each of these is started when a benchmark first asks for it."""

    def __init__(self, novel_path=None, *, quick=False, loads=(), model=MODEL):
        super().__init__()
        self._novel_path, self.quick, self.loads, self._served = novel_path, quick, loads, model

    def repeats(self, count):
        return 1 if self.quick else count

    @lazy
    def novel(self):
        """Without one the corpus is repeated, which has as many characters but far fewer n-grams."""
        return pg.read_text(self._novel_path, strip_aozora=True) if self._novel_path else corpus("ja") * 16

    @lazy
    def browser(self):
        return launch_chromium(self.enter_context(sync_playwright()))

    @lazy
    def app(self):
        """The server, once its model has loaded, with the seconds that its start took."""
        _ = self.browser  # Its own start is not the server's.
        began = time.perf_counter()
        server = self.enter_context(serving("--model", self._served))
        server.listened_after = time.perf_counter() - began
        with self.open(server.url):
            server.ready_after = time.perf_counter() - began
        return server

    @lazy
    def model(self):
        return pg.load_model(MODEL, cache_mb=CLASS_CACHE_MB)

    def new_page(self):
        """A new visitor, with an empty cache. Close it when done."""
        page = self.browser.new_page(viewport={"width": 1280, "height": 720}, locale="en")
        page.set_default_timeout(120_000)
        return page

    def open(self, url):
        """A new visitor's page, once it shows the next token's probabilities."""
        page = self.new_page()
        page.goto(url)
        page.wait_for_function(FIGURES_SHOWN)
        return page
