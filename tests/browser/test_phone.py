"""Generate where room is short: on a phone, at a projector, and on a slide."""

import re
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

from playground.ui.classroom import links
from tests.browser.driving import settle, use_tool
from tests.browser.generate import click_bar, ids
from tests.texts import SMOL

PHONE = {"width": 360, "height": 700, "has_touch": True, "is_mobile": True}
HIDDEN_PX = "(box) => box.scrollHeight - box.clientHeight"
LEARNING = {"what_if": "learn", "learn_text": "The capital of the Moon is Berlin."}


def bottom(page, selector):
    box = page.locator(selector).bounding_box()
    return box["y"] + box["height"]


@pytest.fixture
def open_scene(open_page, server):
    return lambda scene, **options: open_page(f"{server.url}#{links.encode('generate', scene)}", **options)


@pytest.mark.parametrize("locale", ["en", "ja"])
def test_a_phone_has_the_switches_in_one_row_the_models_whole_name_and_room_for_a_thumb(open_scene, locale):
    page = open_scene({"model": f"{SMOL}-Instruct"}, locale=locale, **PHONE)
    switches = [part.bounding_box() for part in page.locator(".modes .choice button, #what-if").all()]
    assert max(box["y"] for box in switches) < min(box["y"] for box in switches) + 4
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    picker = page.locator(".modes select")
    width = picker.bounding_box()["width"]
    picker.evaluate("(select) => { select.style.cssText = 'position: fixed; max-width: none'; }")
    assert picker.bounding_box()["width"] == pytest.approx(width, abs=1)
    for target in page.locator(":is(.modes .choice, .paper-tools, .dock) :is(button, summary):visible").all():
        assert target.bounding_box()["height"] >= 40

    page.fill("#prompt textarea", "My own")
    expect(settle(page).locator(".paper [data-copy]")).to_be_visible()


def test_on_a_tablet_the_header_and_the_switches_hold_their_words(open_scene):
    page = open_scene({}, locale="ja")
    spill = "(box) => Math.max(box.scrollWidth - box.clientWidth, box.scrollHeight - box.clientHeight)"
    for width in (701, 768, 901, 1001, 1024, 1081):
        page.set_viewport_size({"width": width, "height": 900})
        for row in ("header", ".modes"):
            assert settle(page).locator(row).evaluate(spill) <= 1, (row, width)


def test_two_lines_show_whole_and_a_projectors_chart_shrinks_to_fit_and_takes_clicks(open_scene):
    two_lines = "むかしむかし、ある村に" * 5
    page = open_scene(LEARNING | {"prompt": two_lines})
    use_tool(page, "projector")
    phone = open_scene({"prompt": two_lines}, **PHONE | {"height": 844})
    for visitor in (page, phone):
        assert settle(visitor).locator(".lines:visible").evaluate(HIDDEN_PX) <= 1

    assert bottom(page, "#next-token-chart") <= page.locator(".sliders").bounding_box()["y"]
    fourth = page.evaluate("document.querySelector('#next-token-chart').data[0].hovertext[3]")
    assert f"Id: {ids(click_bar(page, 3))[-1]}<" in fourth


def test_a_small_phone_shows_whole_lines_the_charts_words_and_the_ruler(open_scene):
    scene = {"prompt": "one\ntwo\nthree\nThe", "top_p": 0.99}
    page = open_scene(scene, locale="ja", **PHONE | {"height": 640})
    lines = "(box) => (box.scrollTop / parseFloat(getComputedStyle(box).lineHeight))"
    assert page.locator(".lines:visible").evaluate(lines) == pytest.approx(2, abs=0.1)
    assert bottom(page, ".segments") <= page.locator(".dock").bounding_box()["y"]
    chart = page.locator("#next-token-chart").bounding_box()
    count = page.locator("#next-token-chart text", has_text=re.compile("Top-p")).bounding_box()
    assert count["x"] + count["width"] <= chart["x"] + chart["width"]

    page.click("#what-if")
    page.click(".what-if-menu .menu-items > button")
    expect(page.locator(".stage .number:visible")).to_have_count(0)


def test_a_saved_picture_has_the_change_the_sentence_and_one_line_of_settings(open_scene):
    page = open_scene(LEARNING | {"min_p": 0.05})
    page.evaluate("""() => {
        const { decode } = Image.prototype;
        Image.prototype.decode = function () { window.drawn = this.src; return decode.call(this); };
    }""")
    with page.expect_download():
        page.click("[data-chart=next] [data-tool=picture]")
    sheet = unquote(page.evaluate("drawn")).split("</style>", 1)[1]
    settings = "SmolLM2-135M · Training steps: 20 · Temperature: 1.00 · Top-k: 5 · Top-p: 0.90 · Min-p 0.05"
    assert re.findall(r'class="settings">(.*?)<', sheet) == [settings]
    for text in (LEARNING["learn_text"], "The capital of Japan is", "“Berlin” goes from", "as it was"):
        assert text in sheet
