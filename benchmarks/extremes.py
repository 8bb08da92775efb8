"""Other scripts, large inputs, a large vocabulary and a slow link."""

import inspect
import shutil
import tempfile
import textwrap
from itertools import count
from pathlib import Path

from gradio_client import Client

import playground as pg
from benchmarks.harness import BASELINE, Row, painted, press, prompt_of, slide, timed
from playground.resources import hub
from playground.resources.corpus import corpus
from tests.browser.driving import serving, settle
from tests.standins import save_tiny_llama

SLOW_LINK = {"offline": False, "latency": 150, "downloadThroughput": 625_000, "uploadThroughput": 625_000}


def measure(bench):
    code = inspect.getsource(textwrap)
    prompts = {
        "Japanese, 200 characters": corpus("ja")[3000:3200],
        "Code, 1,000 characters": code[-1000:],
        "Emoji, 100 characters": "👨‍👩‍👧🍣🇯🇵👍🏽" * 10,
        "A full window": prompt_of(1000, 700),
        "Ten windows": (corpus("en") + code)[:42_000],
    }
    for name, prompt in prompts.items():
        with bench.page() as page:
            page.fill("#prompt textarea", prompt)
            yield from _moves(settle(page), name)
    yield from _large_vocabulary(bench)
    yield from _interfaces(bench)
    yield from _slow_link(bench)


def _moves(page, name, **goal):
    yield Row(f"{name}: slider", painted(page, slide(page), repeats=5), **goal)
    yield Row(
        f"{name}: Next token", painted(page, lambda n: page.click("#step"), repeats=5, pause=1.2), **goal
    )
    page.focus("#prompt textarea")
    page.keyboard.press("Control+End")
    yield Row(
        f"{name}: one more character",
        painted(page, lambda n: press(page, "andthen"[n]), repeats=5, pause=0.8),
        **goal,
    )


def _large_vocabulary(bench):
    """A tiny random network under XLM-R's tokenizer, so this times all but the model."""
    with tempfile.TemporaryDirectory() as folder:
        save_tiny_llama(Path(folder), vocab_size=250_002)
        shutil.copy(hub.fetch_tokenizer("FacebookAI/xlm-roberta-base"), folder)
        with serving("--model", folder) as server, bench.page(server) as page:
            yield from _moves(settle(page), "250,002 tokens in the vocabulary")


def _interfaces(bench):
    client, model, tries = Client(bench.app.url, verbose=False, analytics_enabled=False), bench.model, count()

    def fresh(tokens):
        """A text that no cache holds."""
        return f"{next(tries)} {prompt_of(tokens - 2, 1500)}"

    def generate():
        run = model.start(fresh(16), seed=0)
        for _ in range(32):
            run = run.step()

    long = corpus("ja") * 5
    calls = {
        "Tokenize 200 characters": (
            lambda: model.tokenizer.tokenize(long[:200]),
            "/tokenize",
            lambda: [long[:200]],
        ),
        "Tokenize 100,000 characters": (lambda: model.tokenizer.tokenize(long), "/tokenize", lambda: [long]),
        "Next token after 32": (
            lambda: model.start(fresh(32)).distribution(pg.Sampler()),
            "/next_token",
            lambda: [fresh(32)],
        ),
        "Generate 32 tokens": (generate, "/generate", lambda: [fresh(16), 32, "", 1, 0, 1, 0]),
        "Score 320 tokens": (lambda: model.score(fresh(320)), "/score", lambda: [fresh(320)]),
    }
    for name, (direct, endpoint, arguments) in calls.items():
        over_http = timed(lambda: client.predict(*arguments(), api_name=endpoint))  # noqa: B023
        yield Row(f"{name}, over HTTP", over_http, timed(direct), "Python")
    client.close()


def _slow_link(bench):
    def first_visit(page, url, ready):
        """Kilobytes and milliseconds until `ready` is on the screen."""
        session, sizes = page.context.new_cdp_session(page), []
        session.send("Network.enable")
        session.send("Network.emulateNetworkConditions", SLOW_LINK)
        session.on("Network.loadingFinished", lambda event: sizes.append(event["encodedDataLength"]))
        page.goto(url, wait_until="commit")
        for selector in ready:
            page.wait_for_function("(selector) => document.querySelector(selector)", arg=selector)
            yield sum(sizes) / 1024, page.evaluate("performance.now()")

    with serving("--empty", command=BASELINE) as server, bench.browser.new_page() as page:
        [(empty_size, empty_time)] = first_visit(page, server.url, ["#prompt textarea"])
    with bench.browser.new_page() as page:
        (size, strip), (whole, chart) = first_visit(
            page, bench.app.url, ["#tokens .card", "#next-token-chart .bars"]
        )
        yield Row("Slow link, first visit until the strip", strip, empty_time, "empty Gradio app")
        yield Row("Slow link, loaded by then", size, empty_size, "empty Gradio app", "kB")
        yield Row("Slow link, first visit until the chart", chart)
        yield Row("Slow link, loaded by then", whole, unit="kB")
        yield from _moves(settle(page), "Slow link", under=2 * SLOW_LINK["latency"])
