"""What follows a visitor from tab to tab, and what is dimmed while it is outdated."""

from playwright.sync_api import expect

from playground.ui.classroom import links
from tests.browser.driving import go, settle


def test_a_links_model_follows_to_other_tabs_and_lessons_also_after_a_reload(open_page, server, tiny_folder):
    page = open_page(f"{server.url}#{links.encode('generate', {'model': str(tiny_folder)})}")
    page.reload()
    go(settle(page), "perplexity")
    assert page.input_value("[data-panel=perplexity] [data-field=model]") == str(tiny_folder)
    page.click("[data-for=lesson] summary")
    page.click("[data-value='\"cuts\"']")
    expect(page.locator("[data-panel=sampling] [data-field=model]")).to_have_value(str(tiny_folder))


def test_typing_in_generate_leaves_a_text_of_ones_own_in_perplexity(open_page):
    page = go(open_page(), "perplexity")
    page.fill("[data-panel=perplexity] [data-field=text]", "my own text")
    go(settle(page), "generate").fill("#prompt", "a red hat")
    go(settle(page), "perplexity")
    assert page.input_value("[data-panel=perplexity] [data-field=text]") == "my own text"


def test_figures_are_dimmed_while_their_answer_is_late_and_not_after_a_refusal(open_page):
    page, held = open_page(), []
    page.route("**/play/generate", lambda route: held.append(route), times=1)
    page.fill("#prompt", "a red hat")
    expect(page.locator("[data-chart=next]")).to_contain_class("outdated")
    held[0].continue_()
    settle(page).fill("#temperature [type=number]", "-1")
    expect(page.locator("[data-panel=generate] .problem")).to_contain_text("at least 0")
    page.wait_for_timeout(600)
    assert page.locator(".outdated:visible").count() == 0
