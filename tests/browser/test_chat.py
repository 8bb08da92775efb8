"""Chat, by its box and its keys, and the pace of Play."""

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


def test_play_starts_slowly_and_a_hundred_tokens_take_about_ten_seconds(open_page, server):
    """By a clock that moves only while Play waits, so the machine's speed does not count."""
    scene = {"model": "built-in/english-ngram", "temperature": 0}
    page = open_page(f"{server.url}#{links.encode('generate', scene)}")
    page.evaluate("""() => {
        const later = setTimeout;
        window.pauses = [];
        performance.now = () => 0;
        window.setTimeout = (call, ms) => {
            const isPlay = String(call).includes("play(");
            if (isPlay) pauses.push(ms);
            return later(call, isPlay ? 0 : ms);
        };
    }""")
    page.click("#play")
    page.wait_for_function("pauses.length >= 20")
    pauses = page.evaluate("pauses.slice(0, 20)")
    assert pauses[0] >= 400 and 8_000 < sum(pauses) + 80 * pauses[-1] < 11_000
