"""Take the pictures in assets/, and a link's preview. Run `python -m docs.pictures`."""

import io

from PIL import Image
from playwright.sync_api import sync_playwright

import playground as pg
from playground.ui.classroom import links
from playground.ui.framework.formats import percent
from playground.ui.framework.texts import texts_in
from playground.ui.framework.theme import PALETTES
from playground.ui.server import head
from tests.browser.driving import go, launch_chromium, serving, settle
from tests.project import ROOT

ASSETS = ROOT / "assets"
MODEL = "HuggingFaceTB/SmolLM2-135M"
PREVIEWED = "Every morning I drink a cup of"
SIZE = {"width": 1280, "height": 720}
SCENE = {"prompt": "The capital of Japan", "chosen": [314], "seed": 3}
FILMED = {
    "en": {"prompt": "The capital of Japan is", "seed": 1},
    "ja": {"prompt": "日本の首都は東", "seed": 4},
}
LEARNED = {
    "what_if": "learn",
    "learn_text": "The capital of the Moon is Berlin.",
    "prompt": "The capital of Japan is",
    "seed": 3,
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
    page.add_init_script(_FREEZE)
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


def preview(browser):
    """Large type and the model's real figures: a chat shows it a few centimetres wide."""
    run, colours = pg.load_model(MODEL).start(PREVIEWED), PALETTES["light"]
    d = run.distribution()
    bars = "".join(
        f"""<b style="text-align: right">{run.choose(int(token_id)).reply}</b>
        <span><i style="display: inline-block; width: {520 * p / d.ranked[0]}px; height: 48px;
        vertical-align: middle; border-radius: 8px; background: {colours.accent}"></i> {percent(p)}</span>"""
        for token_id, p in zip(d.order[:3], d.ranked, strict=False)
    )
    page = browser.new_page(viewport=head.PICTURE_SIZE)
    page.set_content(f"""<body style="margin: 0; color: {colours.ink}; font: 46px/1.4 sans-serif">
        <div style="padding: 32px; background: {colours.accent}; color: white; text-align: center">
        <b style="font-size: 72px">{texts_in("en")("preview.headline")}</b><br>
        <b lang="ja">{texts_in("ja")("preview.headline")}</b></div>
        <p style="margin: 32px; font-size: 56px; text-align: center">{PREVIEWED}
        <b style="padding: 0 28px; border: 4px dashed; border-radius: 14px; color: {colours.accent}">?</b></p>
        <div style="display: grid; grid-template-columns: 320px auto; gap: 8px 24px">{bars}</div>
        <p style="position: fixed; right: 24px; bottom: 0; font-size: 24px">{MODEL.split("/")[1]}</p>""")
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    picture.quantize(32, dither=Image.Dither.NONE).save(head.PICTURE, optimize=True)


if __name__ == "__main__":
    with serving("--model", MODEL) as server, sync_playwright() as playwright:
        chromium = launch_chromium(playwright)
        preview(chromium)
        for code, fields in FILMED.items():
            film(opened(chromium, server.url, code, fields), ASSETS / f"loop.{code}.gif")
            opened(chromium, server.url, code, LEARNED).screenshot(path=ASSETS / f"what-if.{code}.png")
        visit = opened(chromium, server.url, "en", SCENE)
        for tab in ("generate", "tokenizers", "sampling", "perplexity", "train"):
            go(visit, tab).screenshot(path=ASSETS / f"{tab}.en.png")
