"""What if, in a browser."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.driving import settle
from tests.browser.generate import GENERATED, bars, click_bar, ids


def ask(page, kind):
    page.click("#what-if")
    page.click(f'[data-action="what_if"][data-value*="{kind}"]')
    return settle(page)


def test_the_slider_of_steps_moves_the_bars_and_a_format_that_drops_the_run_can_be_undone(open_page):
    page = ask(open_page(), "learn")
    expect(page.locator("#finding")).to_contain_text("After 20 steps, “Berlin”")
    learned = bars(page)[0]
    page.press("#learn-steps [type=range]", "ArrowLeft")
    expect(page.locator("#finding")).to_contain_text("After 19 steps")
    assert 0.3 < bars(settle(page))[0] < learned - 0.005

    click_bar(page, 0).click("#step")
    expect(page.locator(GENERATED)).to_have_count(2)
    written = ids(settle(page), GENERATED)
    expect(page.locator("#sentence .written")).to_contain_text("Berlin")

    assert ids(ask(page, "format"), GENERATED) == []
    expect(page.locator('#next-token-chart [style*="line-through"]').first).to_be_visible()
    page.click("#undo")
    expect(page.locator("#finding")).to_contain_text("After 19 steps")
    assert ids(settle(page), GENERATED) == written


def test_on_a_phone_each_change_fits_and_play_stops_when_a_format_is_complete(open_page):
    page = open_page(width=390, height=844, locale="ja")
    for kind in ("read", "learn", "model", "format"):
        expect(ask(page, kind).locator("#finding")).not_to_be_empty()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        found = Axe().run(page, context='[data-panel="generate"]').response["violations"]
        assert [
            violation["id"] for violation in found if violation["impact"] in ("serious", "critical")
        ] == []
    page.click("#play")
    expect(page.locator("#finding")).to_contain_text("書き終えた")
    expect(page.locator("#play")).to_have_attribute("aria-pressed", "false")
    assert page.inner_text("#sentence .written") in ("はい", "いいえ")
