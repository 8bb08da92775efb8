"""Forty visitors press the same button at once.

The model is DistilGPT2. The visitors run in this process, and a bystander steps throughout.
"""

import asyncio
import hashlib
import io
import json
import signal
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import partial

import aiohttp
import psutil

from benchmarks.harness import CLASS_CACHE_MB, Row, prompt_of
from benchmarks.visitor import Visitor
from playground.corpus import corpus
from playground.resources import hub
from playground.runtime.cache import MB
from playground.runtime.memory import TIDYING_SECONDS
from playground.ui.host import limits
from playground.ui.host.settings import Settings
from tests.browser.driving import serving

MODEL, LARGE_TOKENIZER = "distilbert/distilgpt2", "FacebookAI/xlm-roberta-base"
VISITORS, NOVEL_CHARACTERS = 40, 250_000
CORPUS_BYTES, INFLUENCE_TOKENS = 1_100_000, 32
TAUGHT_TOKENS = (18, 90)
"""Nearly the longest sentence that waits for no turn, and nearly the longest of all."""
PYTHON_MB, SMALL_CACHES_MB, TAUGHT_MB = 600, 292, 512
MOST_MB = 6_000
"""A server that takes more is ended, and the benchmark fails."""


_WITH_CLOCK = """
import signal, time
real, skipped = time.monotonic, []
time.monotonic = lambda: real() + sum(skipped)

from playground.cli import main
from playground.runtime.memory import tidy
from playground.ui.host import limits

def skip(*_):
    skipped.append(limits.STORED_SECONDS if skipped else limits.IDLE_SECONDS)
    tidy()

signal.signal(signal.SIGUSR1, skip)
main()
"""
"""The server, whose clock one signal puts forward by ten minutes, and the next by two hours."""


def measure(bench):
    command = (sys.executable, "-c", _WITH_CLOCK)
    with (
        serving("--model", MODEL, "--cache-mb", CLASS_CACHE_MB, command=command) as server,
        ThreadPoolExecutor(1) as thread,
    ):
        room = Room(server, 4 if bench.quick else VISITORS, bench.novel[:NOVEL_CHARACTERS])
        for load in LOADS:
            if load.__name__ in bench.loads or not bench.loads:
                # On another thread, since Playwright's event loop may be running on this one.
                yield from thread.submit(asyncio.run, room.run(load)).result()
        if not bench.loads:
            yield from _memory_rows(room)


def _memory_rows(room):
    row = partial(Row, unit="MB", same_job=False)
    yield row("The server's memory at its highest", room.peak_mb, _stated_mb(), "its budget")
    time.sleep(TIDYING_SECONDS + 2)
    yield row("… half a minute after the visitors have left", room.megabytes(), room.first_mb, "before")
    for later in ("ten minutes", "two hours"):
        room.server.send_signal(signal.SIGUSR1)
        time.sleep(4)
        yield row(f"… {later} later", room.megabytes(), room.first_mb, "before")


def _stated_mb():
    """As "Memory" in docs/hosting.md adds it up, leaving out the work under way."""
    held = (
        limits.TOKENIZER_BYTES,
        limits.STORED_BYTES_IN_ALL,
        limits.TASK_BYTES_IN_ALL,
        limits.CACHED_BYTES,
    )
    return (
        PYTHON_MB
        + Settings.memory_mb
        + (sum(held) + limits.ARRIVING_BYTES) // MB
        + SMALL_CACHES_MB
        + TAUGHT_MB
    )


class Room:
    def __init__(self, server, size, novel):
        self.server, self.size, self.novel = server, size, novel
        self.first_mb = self.peak_mb = 0

    async def run(self, load):
        connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=3)
        async with aiohttp.ClientSession(connector=connector, read_bufsize=2**22) as self.session:
            return [row async for row in load(self)]

    def visitors(self, tab, count=None, name="student"):
        return [Visitor(self.session, self.server.url, f"{name}-{n}", tab) for n in range(count or self.size)]

    def processes(self):
        server = psutil.Process(self.server.pid)
        return [server, *server.children()]

    def megabytes(self):
        total = 0
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss / MB
        return total

    @asynccontextmanager
    async def bystander(self):
        """Yields the list of a visitor's waits, in milliseconds, who steps twice a second meanwhile."""
        (visitor,), waits = self.visitors("generate", 1, "bystander"), []
        await visitor.write("The dog")
        self.first_mb = self.first_mb or self.megabytes()

        async def watch():
            while True:
                waits.append(await _timed(visitor.step(most=32)))
                self.peak_mb = max(self.peak_mb, self.megabytes())
                if self.peak_mb > MOST_MB:
                    self.server.kill()
                await asyncio.sleep(0.5)

        watching = asyncio.create_task(watch())
        yield waits
        count = len(waits)
        while len(waits) == count and not watching.done():  # The step under way may be the slowest.
            await asyncio.sleep(0.05)
        assert watching.cancel(), watching.exception()
        visitor.leave()

    async def compare(self, name, alone, together):
        """The rows for one visitor's work, and for that of all at once."""
        async with self.bystander() as waits:
            one = await _timed(alone)
            await asyncio.sleep(1)  # That visitor's spare work is no part of the class's.
            everyone = await _timed(asyncio.gather(*together))
        return Row(name, everyone, one, "one visitor"), _bystander_row(waits)


async def _timed(awaitable):
    began = time.perf_counter()
    await awaitable
    return 1000 * (time.perf_counter() - began)


def _bystander_row(waits):
    return Row("… a bystander's slowest step", max(waits))


async def _opened(room, tab):
    """A teacher, and the class."""
    visitors = [*room.visitors(tab, 1, "teacher"), *room.visitors(tab)]
    await asyncio.gather(*(visitor.finish() for visitor in visitors))
    return visitors


async def _open_file(visitor, text):
    await visitor.finish(file=await visitor.upload(text.encode()))


async def novel_in_tokenizers(room):
    teacher, *students = await _opened(room, "tokenizers")
    uploads = (_open_file(student, room.novel) for student in students)
    for row in await room.compare(
        "Upload a novel to Tokenizers", _open_file(teacher, room.novel[1:]), uploads
    ):
        yield row
    turns = (student.finish(["turn", 1]) for student in students)
    for row in await room.compare("Then press next page", teacher.finish(["turn", 1]), turns):
        yield row
    assert all(student.scene["page"] == 2 for student in students)


async def novel_in_perplexity(room):
    teacher, *students = await _opened(room, "perplexity")
    uploads = (_open_file(student, room.novel) for student in students)
    for row in await room.compare("Open it in Perplexity", _open_file(teacher, room.novel[1:]), uploads):
        yield row


async def different_novels(room):
    students = (await _opened(room, "perplexity"))[1:11]
    uploads = (_open_file(student, room.novel[2 + n :]) for n, student in enumerate(students))
    async with room.bystander() as waits:
        took = await _timed(asyncio.gather(*uploads))
    yield Row(f"{len(students)} open different novels in Perplexity", took)
    yield _bystander_row(waits)


async def trained_tokenizers(room):
    async def chart(visitor):
        patches = await visitor.finish(section="tokenizer", corpus="ja")
        assert any(patch.get("charts", {}).get("sweep") for patch in patches), "a visitor got no chart"

    students = (await _opened(room, "train"))[1:]
    async with room.bystander() as waits:
        took = await _timed(asyncio.gather(*map(chart, students)))
    yield Row("Open Train's tokenizer section, until all have its chart", took)
    yield _bystander_row(waits)


def _by_character(visitor, prompt):
    return visitor.until("top_character", prompt=prompt, details=True, view="character")


def _prompt(number):
    return corpus("ja")[100 * number :][:8]


async def same_characters(room):
    teacher, *students = await _opened(room, "generate")
    await _by_character(teacher, _prompt(100))  # The first of all also sorts the vocabulary by character.
    asking = (_by_character(student, "日本の首都は東") for student in students)
    for row in await room.compare(
        "By character, one prompt", _by_character(teacher, "富士山は日本一"), asking
    ):
        yield row


async def _in_turn(room, name, tab, ask):
    async def served(number, student):
        patches = await ask(student, _prompt(number))
        told = any("ahead of you" in json.dumps(patch.get("html", {}).get("progress")) for patch in patches)
        return 1000 * (time.perf_counter() - began), told

    students = (await _opened(room, tab))[1:]
    async with room.bystander() as waits:
        began = time.perf_counter()
        times, told = zip(*await asyncio.gather(*map(served, range(room.size), students)), strict=True)
    return [
        Row(f"{name}, different prompts: the first is served", min(times)),
        Row("… half are served", statistics.median(times), max(times), "the last", same_job=False),
        Row("… are shown their place in the queue", sum(told), unit="visitors"),
        _bystander_row(waits),
    ]


async def different_characters(room):
    for row in await _in_turn(room, "By character", "generate", _by_character):
        yield row


async def different_continuations(room):
    def write(visitor, prompt):
        return visitor.finish(["write", None], section="continuations", length=8, a_text=prompt)

    for row in await _in_turn(room, "Continuations of 8 tokens", "sampling", write):
        yield row


async def different_corpora(room):
    async def compare(number, student):
        lines = [f"{number} {n} {line}" for n, line in enumerate(room.novel.splitlines() * 20)]
        data = "\n".join(lines).encode()[:CORPUS_BYTES].decode(errors="ignore").encode()
        await student.finish(view="corpus", corpus_upload=[await student.upload(io.BytesIO(data))])
        patches = await student.finish(["compare_corpus", None])
        assert any("tokens_1" in patch.get("facts", {}) for patch in patches), "the answer had no figures"

    students = (await _opened(room, "tokenizers"))[1:]
    async with room.bystander() as waits:
        comparing = asyncio.gather(*map(compare, range(room.size), students), return_exceptions=True)
        took = await _timed(comparing)
    for failure in filter(None, comparing.result()):
        print(f"A visitor got no result: {failure!r}", file=sys.stderr)
    yield Row(f"Compare different corpora of {CORPUS_BYTES / 1e6} MB, until the last is done", took)
    yield Row(
        "… get their result", comparing.result().count(None), room.size, "all", "visitors", same_job=False
    )
    yield _bystander_row(waits)


async def different_influences(room):
    async def served(number, student):
        times = []

        def is_final(patch):
            if "why" in patch.get("html", {}):
                times.append(1000 * (time.perf_counter() - began))
            return "why_finding" in patch.get("facts", {})

        await student.ask(
            is_final, edits={"prompt": prompt_of(INFLUENCE_TOKENS, 50 * number), "why_open": True}
        )
        return times[0], times[-1]

    students = (await _opened(room, "generate"))[1:]
    for number in range(room.size):  # They are cached, so writing the prompts is not timed.
        prompt_of(INFLUENCE_TOKENS, 50 * number)
    async with room.bystander() as waits:
        began = time.perf_counter()
        nearest, whole = zip(*await asyncio.gather(*map(served, range(room.size), students)), strict=True)
    name = f"Which words led to it, different {INFLUENCE_TOKENS}-token prompts: all see their nearest words"
    yield Row(name, max(nearest), statistics.median(nearest), "half", same_job=False)
    yield Row("… all have every word", max(whole), statistics.median(whole), "half", same_job=False)
    yield _bystander_row(waits)


async def different_sentences(room):
    async def watch_memory():
        """A descent's arrays come and go between two of the bystander's steps."""
        while True:
            sizes.append(room.megabytes())
            await asyncio.sleep(0.02)

    students, sizes = (await _opened(room, "generate"))[1:], []
    watching = asyncio.create_task(watch_memory())
    for tokens in TAUGHT_TOKENS:
        texts = [prompt_of(tokens, 50 * number + tokens) for number in range(room.size)]
        teaching = (
            student.until("change_finding", what_if="learn", learn_text=text, learn_steps=20)
            for student, text in zip(students, texts, strict=True)
        )
        async with room.bystander() as waits:
            took = await _timed(asyncio.gather(*teaching))
        yield Row(
            f"Teach different sentences of about {tokens} tokens for 20 steps, until the last is done", took
        )
        yield _bystander_row(waits)
    watching.cancel()
    room.peak_mb = max(room.peak_mb, *sizes)
    yield Row(
        "… the server's memory at its highest", max(sizes), _stated_mb(), "its budget", "MB", same_job=False
    )
    yield Row("… of which is new", max(sizes) - sizes[0], unit="MB")


async def large_tokenizers(room):
    async def add(visitor):
        name = await visitor.upload(io.BytesIO(data), "tokenizer.json")
        await visitor.finish(tokenizers=[], tokenizer_file=name)
        assert visitor.scene["tokenizers"], "a visitor got no tokenizer"

    data, before = hub.fetch(LARGE_TOKENIZER, "tokenizer.json").read_bytes(), room.megabytes()
    async with room.bystander() as waits:
        took = await _timed(asyncio.gather(*map(add, room.visitors("tokenizers", 5))))
    yield Row("Five upload XLM-R's tokenizer.json", took)
    yield Row("… it takes", room.megabytes() - before, unit="MB")
    yield _bystander_row(waits)


async def oversized_tokenizer(room):
    pieces = [(hashlib.sha256(b"%d" % n).hexdigest()[:12], -1 - n / 7e4) for n in range(750_000)]
    data = json.dumps({"model": {"type": "Unigram", "unk_id": 0, "vocab": pieces}}).encode()
    (visitor,) = room.visitors("tokenizers", 1, "uploader")
    name = await visitor.upload(io.BytesIO(data), "tokenizer.json")

    async def refused():
        (outcome,) = await asyncio.gather(
            visitor.finish(tokenizers=[], tokenizer_file=name), return_exceptions=True
        )
        assert "1,024 MB" in str(outcome), outcome

    async with room.bystander() as waits:
        took = await _timed(refused())
    yield Row(f"A tokenizer.json of {len(data) / 1e6:.0f} MB, until it is refused as too large to load", took)
    yield _bystander_row(waits)


async def stalled_uploads(room):
    async def stalling():
        yield b"a"
        await asyncio.Event().wait()

    patient, *others = room.visitors("tokenizers", 17)
    stalled = [asyncio.create_task(other.upload(stalling())) for other in others]
    await asyncio.sleep(0.5)
    yield Row("An upload while 16 others have stalled", await _timed(patient.upload(room.novel.encode())))
    for upload in stalled:
        upload.cancel()


async def abandoned_training(room):
    def cpu_seconds():
        return sum(sum(process.cpu_times()[:4]) for process in room.processes())

    (visitor,) = room.visitors("train", 1)
    file = await visitor.upload(room.novel.encode())
    await visitor.begin(["start", None], section="tokenizer", algorithm="unigram", file=file)
    await asyncio.sleep(2)
    assert visitor.reading, "it must still be training"
    visitor.leave()
    await asyncio.sleep(0.3)
    before = cpu_seconds()
    await asyncio.sleep(2)
    yield Row("CPU time in the 2 s after leaving a Unigram training", 1000 * (cpu_seconds() - before))


LOADS = (
    *(oversized_tokenizer, novel_in_tokenizers, novel_in_perplexity, different_novels, trained_tokenizers),
    *(same_characters, different_characters, different_continuations, different_influences),
    *(different_corpora, different_sentences, large_tokenizers, stalled_uploads, abandoned_training),
)
"""The oversized tokenizer is first, since its gigabyte on top of full caches would pass `MOST_MB`."""
