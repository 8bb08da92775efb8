"""A class of forty, through the requests that the page makes.

The visitors run in this process, on the same cores as the server.
"""

import asyncio
import json
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import aiohttp
import psutil

from benchmarks.baseline import MODEL
from benchmarks.harness import Row, prompt_of
from playground.resources.corpus import corpus
from tests.browser.driving import serving

VISITORS, SECONDS, PACE = 40, 30, 3


class Student:
    """Like the page: an action is over when its chart arrives, and the rest is read meanwhile."""

    def __init__(self, session, url, number, prompt, tab="generate"):
        self.session, self.url, self.prompt = session, f"{url}play/{tab}", prompt
        self.headers = {"X-Playground": json.dumps({"visitor": f"v{number}", "page": "p", "language": "en"})}
        self.scene, self.shown, self.reading = None, {}, set()

    async def open(self):
        await self.ask(edits={"prompt": self.prompt})

    async def step(self):
        if len(self.scene["chosen"]) >= 64:
            await self.ask(action=["reset", None])
        await self.ask(action=["step", None])

    async def ask(self, **request):
        drawn = asyncio.get_running_loop().create_future()
        self.latest = drawn
        self.reading.add(task := asyncio.create_task(self._read(request, drawn)))
        task.add_done_callback(self.reading.discard)
        await drawn

    async def _read(self, request, drawn):
        try:
            body = {"scene": self.scene, "shown": self.shown, **request}
            async with self.session.post(self.url, json=body, headers=self.headers) as response:
                async for line in response.content:
                    if self.latest is drawn:
                        patch = json.loads(line)
                        assert "problem" not in patch, patch["problem"]
                        self.scene = patch.get("scene", self.scene)
                        self.shown |= patch.get("shown", {})
                        if any(patch.get("charts", {}).values()) and not drawn.done():
                            drawn.set_result(None)
        except Exception as error:
            if not drawn.done():
                drawn.set_exception(error)


class BaselineStudent:
    """Like Gradio's own page: join the queue, and listen for the result."""

    def __init__(self, session, url, number, prompt):
        self.session, self.url, self.text, self.name = (
            session,
            f"{url}gradio_api/queue",
            prompt,
            f"{id(self)}-{number}",
        )

    async def open(self):
        pass

    async def step(self):
        joined = await self.session.post(
            f"{self.url}/join", json={"data": [self.text, 1, None], "fn_index": 1, "session_hash": self.name}
        )
        await joined.read()
        async with self.session.get(f"{self.url}/data", params={"session_hash": self.name}) as response:
            async for line in response.content:
                if b'"process_completed"' in line:
                    self.text = json.loads(line.removeprefix(b"data:"))["output"]["data"][2]
                    return


async def lesson(kind, url, prompts, seconds, pace=0, scoring=False, watch=None):
    """Steps a second, and the 95th percentile of the wait in milliseconds."""
    waits, rng = [], random.Random(0)

    async def follow(student):
        await asyncio.sleep(pace * rng.random())
        while (start := time.perf_counter()) < end:
            await student.step()
            waits.append(time.perf_counter() - start)
            await asyncio.sleep(max(0, start + pace - time.perf_counter()))

    connector, timeout = (
        aiohttp.TCPConnector(limit=0, keepalive_timeout=3),
        aiohttp.ClientTimeout(total=seconds + 300),
    )
    async with aiohttp.ClientSession(connector=connector, timeout=timeout, read_bufsize=2**22) as session:
        students = [kind(session, url, number, prompt) for number, prompt in enumerate(prompts)]
        await asyncio.gather(*(student.open() for student in students))
        if scoring:
            scorer = Student(session, url, "scorer", "", "perplexity")
            await scorer.ask(edits={"text": corpus("ja")}, action=["score", None])
        watching = watch and asyncio.create_task(watch())
        began = time.perf_counter()
        end = began + seconds
        await asyncio.gather(*map(follow, students))
        assert not scoring or scorer.reading, "the long text must still be being scored"
        if watching:
            watching.cancel()
            with suppress(asyncio.CancelledError):
                await watching
        return len(waits) / (time.perf_counter() - began), 1000 * statistics.quantiles(waits, n=20)[-1]


def measure(bench):
    def run(*arguments, **options):
        # Playwright's event loop may be running on this thread.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, lesson(*arguments, **options)).result()

    english = [prompt_of(32, 90 * number) for number in range(VISITORS)]
    japanese = [line[:16] for line in corpus("ja").splitlines()[:VISITORS]]
    slow_rate, slow_wait = run(BaselineStudent, bench.baseline.url, english, SECONDS)
    _, slow_paced = run(BaselineStudent, bench.baseline.url, english, SECONDS, PACE)

    with serving("--model", MODEL, "--cache-mb", 1024) as server:  # The cache that --lan has.
        rate, wait = run(Student, server.url, english, SECONDS)
        yield Row(
            f"Flat out, time a step ({rate:.0f} against {slow_rate:.1f} steps a second)",
            1000 / rate,
            1000 / slow_rate,
            faster=8,
        )
        yield Row("Flat out, p95 wait", wait, slow_wait, faster=5)
        for name, prompts, scoring in (
            ("", english, False),
            (", one scoring a long text", english, True),
            (", Japanese prompts", japanese, False),
        ):
            _, paced = run(Student, server.url, prompts, SECONDS, PACE, scoring)
            yield Row(f"A step every {PACE} s{name}, p95 wait", paced, slow_paced, under=400, faster=10)

        sizes = []

        async def watch():
            while True:
                sizes.append(psutil.Process(server.pid).memory_info().rss / 2**20)
                await asyncio.sleep(1)

        run(Student, server.url, english, 12 * bench.minutes)  # Until the caches are full.
        run(Student, server.url, english, 60 * bench.minutes, watch=watch)
        tenth = len(sizes) // 10
        last, first = statistics.median(sizes[-tenth:]), statistics.median(sizes[:tenth])
        yield Row(
            f"Memory after {bench.minutes:g} minutes flat out", last, first, "at first", "MB", within=1.05
        )
