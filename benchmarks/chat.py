"""Forty people play chat replies.

The visitors run in this process, on the same cores as the server.
"""

import asyncio
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import aiohttp

from benchmarks.classroom import VISITORS
from benchmarks.harness import CLASS_CACHE_MB, MODEL, Row, prompt_of
from benchmarks.visitor import Visitor
from tests.browser.driving import serving

SECONDS, STEPS = 20, 64
PACE = 0.08
"""Seconds from one step of Play to the next, at its fastest."""


def measure(bench):
    arguments = "--model", f"{MODEL}-Instruct", "--cache-mb", CLASS_CACHE_MB
    # On another thread, since Playwright's event loop may be running on this one.
    with serving(*arguments) as server, ThreadPoolExecutor(1) as thread:
        gaps = thread.submit(asyncio.run, _play(server.url, 1 if bench.quick else SECONDS)).result()
    yield Row("From one of a visitor's tokens to the next, mean", 1000 * statistics.mean(gaps))
    yield Row("The same, p95", 1000 * statistics.quantiles(gaps, n=20, method="inclusive")[-1])


async def _play(url, seconds):
    """Seconds between each visitor's tokens. A reply that ends starts again."""
    gaps = []

    async def play(student):
        while (start := time.perf_counter()) < end:
            await student.play(STEPS)
            await asyncio.sleep(max(0, start + PACE - time.perf_counter()))
            gaps.append(time.perf_counter() - start)

    connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=3)
    async with aiohttp.ClientSession(connector=connector, read_bufsize=2**22) as session:
        students = [Visitor(session, url, f"student-{n}", "generate") for n in range(VISITORS)]
        messages = [f"Go on with this story: {prompt_of(12, 80 * n)}" for n in range(VISITORS)]
        await asyncio.gather(*map(Visitor.chat, students, messages))
        end = time.perf_counter() + seconds
        await asyncio.gather(*map(play, students))
        for student in students:
            student.leave()
    return gaps
