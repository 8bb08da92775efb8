"""A real server and a real Chromium. A console error, or a request to another host, fails the test."""

import os
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from playground.ui.classroom import links
from tests.browser.driving import launch_chromium, serving, settle
from tests.texts import SMOL

expect.set_options(timeout=60_000)
_SEEDED = """(seed) => {
    const send = fetch;
    window.fetch = (url, options) => {
        const asked = /play.(generate|sampling)$/.test(url) && JSON.parse(options.body);
        if (asked?.scene === null)
            options.body = JSON.stringify({ ...asked, edits: { seed, ...asked.edits } });
        return send(url, options);
    };
}"""
"""Opens each tab on this seed, where the server would draw one."""


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        try:
            # classroom.test is this machine, but to the browser it is plain http on a LAN.
            lan = "--host-resolver-rules=MAP *.test 127.0.0.1"
            # The full browser builds an unseen window for each visitor, which takes as long as the page.
            chromium = launch_chromium(playwright, lan, prefer="chromium-headless-shell")
        except Error:
            if os.environ.get("CI") == "true":
                raise
            pytest.skip("No Chromium. Install your system's, or run: python -m playwright install chromium")
        yield chromium


@pytest.fixture(scope="session")
def server(browser, tiny_folder):
    """The default model is SmolLM2; the tiny one and its instruct model are offered too."""
    with serving("--model", SMOL, "--model", tiny_folder, "--model", f"{SMOL}-Instruct") as process:
        yield process


@pytest.fixture
def open_page(browser, server):
    """`open_page(locale="ja", width=390)` is a new visitor. Other options go to Playwright's context.

    A test's first visitor has the seed 1, its second 2, and so on.
    """
    contexts, complaints = [], []

    def open_page(
        url=None, *, locale="en", width=1280, height=720, wait=True, details=False, tolerate=(), **options
    ):
        def complain(text):
            if not any(expected in text for expected in tolerate):
                complaints.append(text)

        def check_host(request):
            name = urlsplit(request.url).hostname
            if name and name != "127.0.0.1" and not name.endswith(".test"):
                complain(f"contacted {request.url}")

        contexts.append(
            browser.new_context(locale=locale, viewport={"width": width, "height": height}, **options)
        )
        contexts[-1].add_init_script(f"({_SEEDED})({len(contexts)})")
        if details:
            contexts[-1].add_init_script(
                """localStorage["token-playground.preferred"] = '{"details": true}'"""
            )
        page = contexts[-1].new_page()
        page.set_default_timeout(90_000)
        page.on("console", lambda message: message.type == "error" and complain(message.text))
        page.on("pageerror", lambda error: complain(str(error)))
        page.on("request", check_host)
        page.goto(url or server.url)
        return settle(page) if wait else page

    yield open_page
    for context in contexts:
        context.close()
    assert complaints == []


@pytest.fixture
def open_tiny(open_page, server, tiny_folder):
    """Opens a tab with the tiny model."""

    def open_tiny(tab="generate", **options):
        return open_page(f"{server.url}#{links.encode(tab, {'model': str(tiny_folder)})}", **options)

    return open_tiny
