"""Take the pictures in assets/. Run `python -m docs.pictures` from the top of the repository."""

from playwright.sync_api import sync_playwright

from playground.ui.classroom import links
from tests.browser.driving import ROOT, go, launch_chromium, serving, settle

SCENE = {"prompt": "日本の首都は", "chosen": [30679, 126], "seed": 7}

with serving("--model", "HuggingFaceTB/SmolLM2-135M") as server, sync_playwright() as playwright:
    browser = launch_chromium(playwright)
    for language in ("en", "ja"):
        page = browser.new_page(viewport={"width": 1280, "height": 700}, locale=language)
        page.set_default_timeout(120_000)
        page.goto(f"{server.url}#{links.encode('generate', SCENE)}")
        settle(page).screenshot(path=ROOT / f"assets/generate.{language}.png")
        for tab in ("tokenizers", "sampling", "perplexity", "train") if language == "en" else ():
            go(page, tab).screenshot(path=ROOT / f"assets/{tab}.en.png")
