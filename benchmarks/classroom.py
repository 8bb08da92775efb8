"""A class of forty.

The visitors run in this process, on the same cores as the server.
"""

import asyncio
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import psutil

from benchmarks.harness import CLASS_CACHE_MB, MODEL, Row, prompt_of
from benchmarks.visitor import Visitor
from playground.corpus import corpus
from tests.browser.driving import serving

VISITORS, SECONDS, STEPS = 40, 15, 64
PACE = 3
"""Seconds between a student's clicks in a lesson."""


def measure(bench):
    seconds = 2 if bench.quick else SECONDS
    prompts = [prompt_of(32, 80 * number) for number in range(VISITORS)]
    own_rate = _batched_rate(bench.model, prompts, seconds / 2)

    with serving("--model", MODEL, "--cache-mb", CLASS_CACHE_MB) as server, ThreadPoolExecutor(1) as thread:

        def run(**options):
            """On another thread, since Playwright's event loop may be running on this one."""
            return thread.submit(asyncio.run, _lesson(server.url, prompts, seconds, **options)).result()

        rate, wait = run()
        yield Row("Stepping flat out", rate, own_rate, "the model alone, forty at once", "steps a second")
        yield Row("Stepping flat out, p95 wait", wait)
        yield Row(f"A step every {PACE} s each, p95 wait", run(pace=PACE)[1])
        yield Row("The same while another scores a long text", run(pace=PACE, scoring=True)[1])
        yield Row(
            "The server's memory by then", psutil.Process(server.pid).memory_info().rss / 2**20, unit="MB"
        )


def _batched_rate(model, prompts, seconds):
    """Steps a second when each pass extends every prompt by its likeliest token, and nothing is drawn."""
    contexts = [model.start(prompt).ids for prompt in prompts]
    rows = model.predictor.predict(contexts)
    steps, began = 0, time.perf_counter()
    while time.perf_counter() < began + seconds and steps < STEPS:
        contexts = [(*context, int(row.argmax())) for context, row in zip(contexts, rows, strict=True)]
        rows = model.predictor.predict(contexts)
        steps += 1
    return steps * len(prompts) / (time.perf_counter() - began)


async def _lesson(url, prompts, seconds, pace=0, scoring=False):
    """Steps a second, and the 95th percentile of the wait in milliseconds."""
    waits, rng = [], random.Random(0)

    async def follow(student):
        await asyncio.sleep(pace * rng.random())
        while (start := time.perf_counter()) < end:
            await student.step(STEPS)
            waits.append(time.perf_counter() - start)
            await asyncio.sleep(max(0, start + pace - time.perf_counter()))

    connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=3)
    async with aiohttp.ClientSession(connector=connector, read_bufsize=2**22) as session:
        students = [Visitor(session, url, f"student-{n}", "generate") for n in range(len(prompts))]
        await asyncio.gather(*map(Visitor.write, students, prompts))
        scorer = Visitor(session, url, "scorer", "perplexity")
        if scoring:
            await scorer.start_scoring(corpus("ja"))
        began = time.perf_counter()
        end = began + seconds
        await asyncio.gather(*map(follow, students))
        rate = len(waits) / (time.perf_counter() - began)
        assert not scoring or scorer.reading, "the long text must still be being scored"
        for visitor in (*students, scorer):
            visitor.leave()
        return rate, 1000 * statistics.quantiles(waits, n=20, method="inclusive")[-1]
