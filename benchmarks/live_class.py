"""A live class of 150.

The students run in this process, on the same cores as the server. Their phones are of four kinds: in two
languages, light and dark. Each scene is a prompt of 32 tokens that the model has not read, and a wait runs
from the teacher's request until a student has the whole drawing.
"""

import asyncio
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice, product

import aiohttp
import psutil

from benchmarks.harness import CLASS_CACHE_MB, MODEL, Row, prompt_of
from benchmarks.seat import Seat
from benchmarks.visitor import Visitor
from playground.corpus import corpus
from tests.browser.driving import serving

STUDENTS, SCENES, GUESSES = 150, 8, 300
KINDS = list(product(("ja", "en"), ("light", "dark")))


def measure(bench):
    with serving("--model", MODEL, "--cache-mb", CLASS_CACHE_MB) as server, ThreadPoolExecutor(1) as thread:
        # On another thread, since Playwright's event loop may be running on this one.
        yield from thread.submit(asyncio.run, _lesson(server, bench.repeats(SCENES))).result()


async def _lesson(server, scenes):
    process, prompts = psutil.Process(server.pid), (prompt_of(32, 80 * n) for n in range(100))
    connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=3)
    async with aiohttp.ClientSession(connector=connector, read_bufsize=2**22) as session:
        teacher = Seat(session, server.url, "teacher")
        await teacher.open_class()
        students = [
            Seat(session, server.url, f"student-{n}", teacher.code, "", language, theme=theme, narrow=True)
            for n, (language, theme) in zip(range(STUDENTS), cycle(KINDS))
        ]

        async def show(following, repeats):
            """The waits, and the server's processor time for a scene."""
            waits, before = [], sum(process.cpu_times()[:2])
            for _ in range(repeats):
                scene = {"prompt": next(prompts), "seed": 1}
                watches = [asyncio.create_task(_until_drawn(student, scene)) for student in following]
                await asyncio.sleep(0.4)
                waits += await _waits(
                    teacher.call("show", shown={"tab": "generate", "scene": scene}), watches
                )
            return waits, 1000 * (sum(process.cpu_times()[:2]) - before) / repeats

        await show(students, 1)  # The model loads, and everyone joins.
        waits, work = await show(students, scenes)
        _, work_for_one = await show(students[:1], scenes)

        visitors = [Visitor(session, server.url, f"student-{n}", "generate") for n in range(STUDENTS)]
        prompt = next(prompts)
        alone = await _waits(asyncio.sleep(0), [visitor.write(prompt) for visitor in visitors])
        await asyncio.gather(*(answer for visitor in visitors for answer in visitor.reading))

        await teacher.call("show", shown={"game": {"phase": "asking", "sentence": prompt, "question": 1}})
        guesses = [student.call("guess", question=1, guess=f"word {n}") for n, student in enumerate(students)]
        guessing = await _waits(asyncio.sleep(0), guesses)
        assert len((await teacher.call("close"))["counts"]) == STUDENTS
        reveal, download = await _reveal_and_download(Visitor(session, server.url, "teacher", "game"))
    return [
        Row("A new scene reaches the phones, p95", _p95(waits), _p95(alone), "each asks for it"),
        Row("The server's processor time for it", work, work_for_one, "for one student", same_job=False),
        Row("All guess at once, p95", _p95(guessing)),
        Row(f"The reveal of {GUESSES} different guesses", reveal),
        Row("The tally's download, after the class has talked", download),
    ]


async def _reveal_and_download(teacher):
    words = dict.fromkeys(re.findall(r"[a-z]{4,}", corpus("en")))
    counts = [[word, 1] for word in islice(words, GUESSES)]
    await teacher.finish(["start", None], opening=prompt_of(32, 2500))
    revealing = teacher.ask(lambda patch: patch.get("html", {}).get("reveal"), action=["reveal", counts])
    [reveal] = await _waits(asyncio.sleep(0), [revealing])
    await asyncio.gather(*teacher.reading)
    downloading = teacher.ask(lambda patch: "download" in patch, action=["download", None])
    [download] = await _waits(asyncio.sleep(0), [downloading])
    return reveal, download


async def _until_drawn(student, scene):
    while True:
        patch = (await student.news()).get("tab", {}).get("patch", {})
        if patch.get("scene", {}).get("prompt") == scene["prompt"]:
            assert patch["charts"]["next"]
            return


async def _waits(cause, effects):
    """Milliseconds from now until each of `effects`."""

    async def timed(effect):
        await effect
        return 1000 * (time.perf_counter() - began)

    began = time.perf_counter()
    return (await asyncio.gather(cause, *map(timed, effects)))[1:]


def _p95(waits):
    return statistics.quantiles(waits, n=20, method="inclusive")[-1]
