"""What if and influence, from the page's request to its figures, on small and large inputs."""

import asyncio
import json
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import aiohttp

from benchmarks.harness import Row, prompt_of
from benchmarks.visitor import Visitor, shows_prediction

REPEATS, PAUSE = 5, 0.6
_FIELDS = {f"field_{n}": {"type": "string"} for n in range(40)}


def _changes():
    schema = json.dumps({"type": "object", "properties": _FIELDS, "required": list(_FIELDS)})
    words = sorted(set(prompt_of(600, 100).split()))
    yield "No change", {"what_if": "", "prompt": prompt_of(8, 900)}
    for tokens in (16, 700):
        yield f"Read {tokens} tokens first", {"what_if": "read", "read_first": prompt_of(tokens, tokens)}
    for tokens in (10, 90):
        yield f"Learn {tokens} tokens", {"what_if": "learn", "learn_text": prompt_of(tokens, 3 * tokens)}
    for name, kind, text in (
        ("a pattern", "regex", r"( \w+){40}"),
        (f"{len(words)} choices", "choice", "\n".join(words)),
        ("a schema of 40 fields", "json", schema),
    ):
        yield f"Format: {name}", {"what_if": "format", "format_kind": kind, "format_text": text}


def measure(bench):
    # On another thread, since Playwright's event loop may be running on this one.
    with ThreadPoolExecutor(1) as thread:
        yield from thread.submit(asyncio.run, _rows(bench.app.url, bench.repeats(REPEATS))).result()


async def _rows(url, repeats):
    async def timed(enough=shows_prediction, **request):
        await asyncio.sleep(PAUSE)
        began = time.perf_counter()
        await visitor.ask(enough, **request)
        return 1000 * (time.perf_counter() - began)

    async def slid(field, values):
        return statistics.median([await timed(edits={field: value}) for value in values[:repeats]])

    rows = []
    async with aiohttp.ClientSession(read_bufsize=2**22) as session:
        visitor = Visitor(session, url, "curious", "generate")
        await visitor.finish()
        for name, fields in _changes():
            rows.append(Row(name, await timed(edits={**fields, "temperature": 1, "learn_steps": 20})))
            rows.append(Row("… then the temperature", await slid("temperature", [0.9, 0.8, 0.7, 0.6, 0.5])))
            if fields["what_if"] == "learn":
                rows.append(Row("… a training step more", await slid("learn_steps", range(21, 26))))
                rows.append(Row("… a training step less", await slid("learn_steps", range(24, 19, -1))))
        for tokens in (16, 512):
            await visitor.finish(what_if="", prompt=prompt_of(tokens, 1000), why_open=False)
            took = await timed(
                lambda patch: "why_finding" in patch.get("facts", {}), edits={"why_open": True}
            )
            rows.append(Row(f"Which words led to it, after {tokens} tokens", took))
        visitor.leave()
    return rows
