"""A tab that has had no answer yet."""

from playwright.sync_api import expect

from tests.browser.driving import settle


def test_each_tab_says_that_it_waits_and_shows_no_unset_slider(open_page):
    page, held = open_page(), []
    page.route("**/play/*", lambda route: held.append(route))
    for name in ("tokenizers", "perplexity", "train", "sampling"):
        page.click(f'[data-go="{name}"]:visible')
        tab = page.locator(f"[data-panel={name}]")
        expect(tab.locator("[data-slot=progress]")).to_contain_text("Waiting for")
        expect(tab.locator("[data-slot=progress]")).to_be_visible()
        expect(tab.locator("[type=range]:visible")).to_have_count(0)
    for route in held:
        route.continue_()
    expect(settle(page).locator("[data-panel=sampling] [type=range]:visible")).to_have_count(3)
    expect(tab.locator("[data-slot=progress]")).to_be_empty()
