"""Take the pictures in assets/. Run `python -m docs.pictures` from the top of the repository."""

import io

from PIL import Image
from playwright.sync_api import sync_playwright

from playground.ui.classroom import links
from tests.browser.driving import go, launch_chromium, serving, settle
from tests.project import ROOT

ASSETS = ROOT / "assets"
SIZE = {"width": 1280, "height": 720}
SCENE = {"prompt": "The capital of Japan", "chosen": [314], "seed": 3}
FILMED = {
    "en": {"prompt": "The capital of Japan is", "seed": 0},
    "ja": {"prompt": "日本の首都は東", "seed": 4},
}
STEPS = 5
FLIGHT = (0.25, 0.5, 0.75)
"""How far along its flight the drawn token is, in the frames between two steps."""
_FREEZE = """
const animate = Element.prototype.animate;
Element.prototype.animate = function (...given) {
  window.flight = animate.apply(this, given);
  flight.pause();
  return flight;
};
"""


def opened(browser, url, language, scene):
    page = browser.new_page(viewport=SIZE, locale=language)
    page.set_default_timeout(120_000)
    page.add_init_script(_FREEZE + 'localStorage["token-playground.tourOffered"] = "true";')
    page.goto(f"{url}#{links.encode('generate', scene)}")
    return settle(page)


def film(page, path):
    """The loop as a GIF. The flight is stepped frame by frame, so the machine's speed does not matter."""
    frames = []

    def shoot(milliseconds):
        frame = Image.open(io.BytesIO(page.screenshot())).convert("RGB").resize((960, 540), Image.LANCZOS)
        paletted = frame.quantize(128, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
        frames.append((paletted, milliseconds))

    shoot(1600)
    for _ in range(STEPS):
        page.click("#step")
        settle(page).wait_for_selector(".flying")
        for share in FLIGHT:
            page.evaluate(
                "(share) => { flight.currentTime = share * flight.effect.getTiming().duration }", share
            )
            shoot(110)
        page.evaluate("flight.finish()")
        page.wait_for_selector(".flying", state="detached")
        shoot(1300)
    (first, *rest), durations = zip(*frames, strict=True)
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0)


with serving("--model", "HuggingFaceTB/SmolLM2-135M") as server, sync_playwright() as playwright:
    chromium = launch_chromium(playwright)
    for code, fields in FILMED.items():
        film(opened(chromium, server.url, code, fields), ASSETS / f"loop.{code}.gif")
    visit = opened(chromium, server.url, "en", SCENE)
    for tab in ("generate", "tokenizers", "sampling", "perplexity", "train"):
        go(visit, tab).screenshot(path=ASSETS / f"{tab}.en.png")
