"""Start the app and Chromium, for browser tests, benchmarks and the docs' pictures."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

from tests.project import ROOT

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def serving(
    *arguments, port=None, command=(sys.executable, "app.py"), cwd=ROOT, env=None, output=subprocess.DEVNULL
):
    """Yields the process as soon as it listens. Its `url` is the page."""
    port = port or free_port()
    no_openai = {"TOKEN_PLAYGROUND_TIKTOKEN_MIRROR": f"http://127.0.0.1:{free_port()}"}
    process = subprocess.Popen(
        [*command, "--port", str(port), *map(str, arguments)],
        cwd=cwd,
        env=no_openai | os.environ | (env or {}),
        stdout=output,
        stderr=output,
    )
    process.url = f"http://127.0.0.1:{port}/"
    try:
        deadline = time.monotonic() + 120
        while not _listens(port):
            assert process.poll() is None and time.monotonic() < deadline, "the server did not start"
            time.sleep(0.01)
        yield process
    finally:
        process.kill()
        process.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def launch_chromium(playwright, *arguments, prefer="chromium"):
    """The one on PATH, or else Playwright's own."""
    programs = (prefer, "chromium", "chromium-browser", "google-chrome", "chromium-headless-shell")
    path = next(filter(None, map(shutil.which, programs)), None)
    return playwright.chromium.launch(executable_path=path, args=[*_QUIET, *arguments])


def settle(page):
    """Wait until the open tab has had its whole answer and has painted it."""
    for _ in range(2):
        page.wait_for_selector('[data-tab][aria-busy="false"]:not([hidden])')
        page.wait_for_selector('[data-tab]:not([hidden]) .plot[aria-busy="true"]', state="detached")
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done, 20)))")
    return page


def go(page, tab):
    if page.is_visible("nav summary"):
        page.click("nav summary")
    page.click(f'[data-go="{tab}"]:visible')
    return settle(page)


def use_tool(page, name):
    """One of those in the header's ⋯ menu."""
    page.click("header .more summary")
    page.click(f'header .more [data-tool="{name}"]')
