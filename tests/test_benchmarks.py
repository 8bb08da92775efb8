"""The benchmark's tables say what was measured, and its visitors speak the page's protocol."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import pytest

from benchmarks.harness import Row
from benchmarks.visitor import Visitor
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from playground.ui.server.app import launch
from tests.browser.driving import free_port


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        (Row("Step", 40, 100, "other"), "40 ms | 100 ms (other) | 2.5x faster"),
        (Row("Step", 50, 200, "other", "steps a second"), "200 steps a second (other) | 4.0x slower"),
        (Row("Step", 1200, 0.25, "other", same_job=False), "1,200 ms | 0.25 ms (other) | "),
    ],
)
def test_only_the_same_job_gets_a_ratio_and_it_points_the_right_way(row, cells):
    assert str(row).endswith(f"{cells} |")


def test_a_simulated_visitor_steps_starts_again_and_recognises_the_figures():
    async def three_steps(url):
        async with aiohttp.ClientSession(read_bufsize=2**22) as session:
            student = Visitor(session, url, "student", "generate")
            await student.write("The dog")
            for _ in range(3):
                await student.step(most=2)
            await asyncio.gather(*student.reading)
            return student.scene

    app = launch(Host(Settings(models=("built-in/english-ngram",), port=free_port())))
    try:
        with ThreadPoolExecutor(1) as thread:  # Playwright's event loop may be running on this one.
            scene = thread.submit(asyncio.run, three_steps(app.local_url)).result()
    finally:
        app.close()
    assert (scene["prompt"], len(scene["chosen"])) == ("The dog", 1)
