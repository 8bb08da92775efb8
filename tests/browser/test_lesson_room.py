"""A lesson's bar takes room from Generate, and what is left covers nothing."""

from playwright.sync_api import expect

from tests.browser.driving import settle, use_tool


def open_step(page, scene, look="Because."):
    lesson = f'title = "Mine"\n[[step]]\nquestion = "Why?"\nlook = "{look}"\nscene = {{ {scene} }}'
    file = {"name": "mine.toml", "mimeType": "text/plain", "buffer": lesson.encode()}
    page.set_input_files(".lessons input", file)
    page.click("#look")
    expect(page.locator(".look")).to_be_visible()
    return settle(page)


def test_on_a_phone_nothing_lies_over_send(open_page):
    page = open_step(open_page(locale="ja", width=390), 'mode = "chat"')
    assert page.locator("#send").evaluate("""(send) => {
        const { x, y, width, height } = send.getBoundingClientRect();
        return document.elementFromPoint(x + width / 2, y + height / 2) === send;
    }""")


def test_at_a_projector_a_text_of_many_lines_leaves_the_last_bar_and_the_rulers_count_whole(open_page):
    page = open_page(locale="ja")
    use_tool(page, "projector")
    open_step(page, r'prompt = "one\ntwo\nthree\nfour\nThe"')
    expect(page.locator("#sentence")).to_contain_text("four")
    lowest = settle(page).locator("#next-token-chart .bars .point path").last.bounding_box()
    assert lowest["y"] + lowest["height"] <= page.locator(".sliders").bounding_box()["y"]

    for slider, end in (("#top-k", "Home"), ("#top-p", "End"), ("#temperature", "End")):
        page.press(f"{slider} [type=range]", end)
    count = settle(page).locator(".segments .rest bdi").last
    count.locator("small").evaluate("(words) => (words.textContent = 'さらに 262,104 個')")  # As for Gemma.
    assert count.evaluate("(label) => label.scrollWidth <= label.clientWidth")


def test_at_a_projector_a_bar_of_three_lines_leaves_the_rulers_end_in_sight(open_page):
    page = open_page(locale="ja")
    use_tool(page, "projector")
    ruler = (
        open_step(page, 'prompt = "The"', look="とても長い解説です。" * 7).locator(".segments").bounding_box()
    )
    assert ruler["y"] + ruler["height"] <= page.locator("#step").bounding_box()["y"]


def test_the_strip_stays_at_its_end_when_the_bar_grows(open_page):
    page = open_step(open_page(), f'prompt = "{"word " * 40}"', look="A long explanation. " * 12)
    hidden = "(strip) => [strip.scrollTop, strip.scrollHeight - strip.clientHeight - strip.scrollTop]"
    above, below = page.locator("#tokens").evaluate(hidden)
    assert above > 0 and below <= 1
