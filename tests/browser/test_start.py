"""The two minutes of someone alone with a small phone."""

import re

from playwright.sync_api import expect

from tests.browser.driving import settle
from tests.browser.generate import GENERATED

PHONE = {"width": 360, "height": 640, "has_touch": True, "is_mobile": True}


def at_step(page, number):
    expect(page.locator(".lesson .place")).to_contain_text(f" {number}/")
    expect(settle(page).locator(".look")).to_be_hidden()


def explained(page, *parts):
    """The explanation comes by itself, in sight with the sentence and the top bar."""
    for part in (".look", "#sentence .blank", "#next-step", *parts):
        expect(settle(page).locator(part)).to_be_in_viewport(ratio=0.99)
    expect(page.locator("#next-token-chart .bars .point path").first).to_be_in_viewport()
    page.click("#next-step")


def test_one_tap_leads_through_five_steps_to_a_card_that_a_friend_can_open(open_page):
    page = open_page(**PHONE)
    expect(page.locator(".purpose:visible")).to_contain_text("This is how ChatGPT writes")
    expect(page.locator("#two-minutes")).to_be_in_viewport(ratio=0.99)
    page.tap("#two-minutes")

    at_step(page, 1)
    page.fill("#own-guess", "TEA")
    for composing in ({"isComposing": True}, {"keyCode": 229}):
        page.dispatch_event("#own-guess", "keydown", {"key": "Enter", **composing})
    expect(settle(page).locator("#guess-verdict")).to_be_hidden()
    page.press("#own-guess", "Enter")
    expect(page.locator("#guess-verdict")).to_contain_text("“tea”", use_inner_text=True)
    probability = re.search(r"[\d.]+%", page.inner_text("#guess-verdict"))[0]
    explained(page, "#guess-verdict")

    for number, tokens, part in ((2, 10, ".ruler"), (3, 8, "#temperature"), (4, 5, "#play")):
        at_step(page, number)
        page.tap("#play")
        expect(page.locator(GENERATED)).to_have_count(tokens)
        expect(page.locator("#play")).to_have_attribute("aria-pressed", "false")
        invented = page.text_content("#sentence")
        explained(page, part)

    at_step(page, 5)
    page.tap("#learn-steps [type=range]")
    expect(page.locator("#finding")).to_contain_text("Berlin")
    explained(page, "#finding", "#learn-steps")

    lines = page.locator(".ending li")
    expect(lines).to_contain_text([probability, "Once upon", "Once upon", invented, "Berlin"])
    page.click(".ending [data-tool=share]")
    friend = open_page(page.input_value("#link"), **PHONE)
    expect(friend.locator(".ending li")).to_have_text(lines.all_text_contents())
    friend.tap("text=Try it yourself")
    at_step(friend, 1)

    page.keyboard.press("Escape")
    page.click("text=Try a sentence of your own")
    expect(page.locator("#sentence")).to_have_text("The capital of Japan is")
    expect(page.locator(".band")).to_be_hidden()
