"""The Sampling tab in a browser."""

import json
import re

from playwright.sync_api import expect

from tests.browser.driving import go, settle


def open_sampling(open_page, **options):
    page = go(open_page(**options), "sampling")
    return page, page.locator('[data-panel="sampling"]')


def choose(page, tab, **field):
    tab.locator(f"[data-set='{json.dumps(field)}']:visible").click()
    settle(page)


def test_two_contexts_fit_a_projector_and_follow_one_slider(open_page):
    _, tab = open_sampling(open_page, locale="ja")
    verdict = tab.locator('[data-slot="verdict"]')
    expect(verdict).to_contain_text("迷いが少ないのは A です")
    expect(tab.locator('[data-chart="b"] .plot')).to_be_in_viewport(ratio=1)

    tab.locator('.sampler input[type="range"][data-field="top_k"]').press("ArrowRight")
    for side in "ab":
        expect(tab.locator(f'[data-chart="{side}"]')).to_contain_text("上位 6 個")


def test_typed_numbers_go_through_every_section_on_a_phone(open_page):
    page, tab = open_sampling(open_page, width=390, has_touch=True)
    expect(tab.locator('[data-chart="b"] .plot')).to_be_in_viewport(ratio=0.9)
    tab.locator('[data-field="a_kind"]:visible').select_option("probabilities")
    tab.locator('[data-field="a_probabilities"]:visible').fill("<b>猫</b> ６０％、${1+1} ３０％")
    expect(tab.locator('[data-slot="a_notes"]')).to_contain_text("rescaled")
    for section, place in [
        ("compare", '[data-chart="a"]'),
        ("working", '[data-slot="working"]'),
        ("temperature", '[data-chart="right"]'),
        ("draws", '[data-chart="tally"]'),
    ]:
        choose(page, tab, section=section)
        expect(tab.locator(place)).to_contain_text("<b>猫</b>")
        expect(tab.locator(place)).to_contain_text("${1+1}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390

    choose(page, tab, section="temperature")
    tab.locator('[data-field="curves"] summary').click()
    expect(tab.locator('[data-chart="entropy"]')).to_contain_class("rendered")
    tab.locator('[data-slot="ratio"]').scroll_into_view_if_needed()
    expect(tab.locator(".sampler")).to_be_in_viewport()


def test_continuations_stream_stop_and_open_in_generate(open_page):
    page, tab = open_sampling(open_page)
    choose(page, tab, section="continuations")
    choose(page, tab, side="a")
    tab.locator('[data-field="length"]').fill("128")
    tab.locator('[data-action="write"]').click()
    third = tab.locator('[data-slot="greedy"] .prose [data-action]').nth(2)
    third.wait_for()
    tab.locator('[data-action="stop"]').click()
    settle(page)
    expect(tab.locator('[data-action="write"]')).to_have_attribute("aria-disabled", "false")

    third.click()
    expect(page.locator("#prompt textarea")).to_have_value(re.compile("^The United States of America"))
    expect(settle(page).locator("#tokens .generated [data-token-id]")).to_have_count(2)
    expect(page.locator("#tokens .generated").first).to_contain_text("America")
