"""Chat, by its box and its keys."""

from playwright.sync_api import expect

from playground.ui.classroom import links
from tests.browser.driving import settle
from tests.browser.generate import GENERATED


def test_enter_sends_and_plays_the_reply_and_the_box_takes_the_next_message(open_page, server):
    page = open_page(f"{server.url}#{links.encode('generate', {'temperature': 0})}")
    page.get_by_role("button", name="Chat", exact=True).click()
    expect(page.locator("#tokens .wrapping")).to_have_count(30)
    box = page.locator("#message")
    box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    assert page.get_attribute("#play", "aria-pressed") == "false"

    settle(page).click("#send")
    expect(box).to_have_value("")
    page.keyboard.type("<b>And of")  # While the reply is being written.
    expect(page.locator("[data-slot=remarks]")).to_contain_text("ended its turn")
    expect(page.locator("#reply")).to_have_text("The capital of Japan is Tokyo.")
    page.keyboard.press("Shift+Enter")
    page.keyboard.type("France?")
    page.keyboard.press("Enter")
    expect(page.locator(".earlier-turn")).to_have_count(2)
    expect(page.locator(GENERATED).nth(2)).to_be_attached()
    expect(box).to_be_focused()
    expect(box).to_have_value("")

    page.click(".sent .link")
    expect(box).to_have_value("<b>And of\nFrance?")
    assert "<b>And␣of↵France?" in "".join(settle(page).locator("#tokens .glyph").all_inner_texts())
