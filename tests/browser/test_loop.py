"""The first screen, as a newcomer meets it."""

import re

import pytest
from playwright.sync_api import expect

from playground.ui.classroom import links
from tests.browser.driving import settle
from tests.browser.generate import GENERATED, click_bar, ids
from tests.figures import percentages

PHONE = {"width": 390, "height": 700, "has_touch": True, "is_mobile": True}
CONTROLS = "#playground :is(button, input, select, textarea, summary, a[href]):visible"


def test_a_page_at_rest_asks_the_browser_for_no_frames(open_page):
    page = open_page()
    page.add_init_script("""{
        const ask = requestAnimationFrame;
        window.requestAnimationFrame = (draw) => ((window.lastAsked = performance.now()), ask(draw));
    }""")
    page.reload()
    settle(page).wait_for_function("performance.now() > lastAsked + 500", polling=100)


def test_the_newest_token_stays_in_sight_when_details_enlarges_the_strip(open_page, server):
    page = open_page(f"{server.url}#{links.encode('generate', {'prompt': 'one two three ' * 20})}")
    page.click("""[data-set='{"details": true}']""")
    expect(settle(page).locator("#tokens .card").last).to_be_in_viewport()


def test_it_opens_simple_and_the_sentence_is_copied_and_edited_anywhere(open_page):
    page = open_page(permissions=["clipboard-read"])
    assert page.locator(CONTROLS).count() <= 29
    click_bar(page, 0)
    expect(page.locator("#sentence")).to_have_text("The capital of Japan is Tokyo")
    expect(page.locator("#sentence .written")).to_have_text("Tokyo")
    page.click(".paper [data-copy]")
    assert page.evaluate("navigator.clipboard.readText()") == "The capital of Japan is Tokyo"

    page.press("#prompt textarea", "End")
    for key in ("ArrowLeft", "ArrowLeft", "Backspace"):
        page.keyboard.press(key)
    assert (settle(page).text_content("#sentence"), ids(page, GENERATED)) == (
        "The capital of Japan is Toyo",
        [],
    )

    page.fill("#prompt", "日本の首都は東")
    expect(page.locator("#next-token-chart")).to_contain_text("京 (part)")
    byte = r"(?<![.,])\b[89A-F][0-9A-F]\b(?![.,%])"  # And not a part of a figure, as in 98.9%.
    assert not re.search(byte, click_bar(page, 0).inner_text("[data-panel=generate]"))


@pytest.mark.parametrize("visitor", [{}, PHONE], ids=["desktop", "phone"])
def test_the_whole_loop_is_in_sight_and_no_button_moves_as_the_text_grows(open_page, visitor):
    page = open_page(locale="ja", **visitor)
    before = page.locator("#step").bounding_box()
    page.fill("#prompt", "吾輩は猫である。名前はまだ無い。\n" * 6)
    settle(page).click("#step")
    assert settle(page).locator("#step").bounding_box() == before
    for selector in (
        ".paper",
        "#tokens",
        "#next-token-chart",
        ".ruler",
        "#temperature",
        "#step",
        "#sentence .blank",
    ):
        expect(page.locator(selector)).to_be_in_viewport(ratio=0.99)
    ruler = page.locator(".ruler").bounding_box()
    assert ruler["y"] + ruler["height"] <= page.locator(".dock").bounding_box()["y"]


def test_terms_explain_themselves_and_details_is_remembered(open_page):
    page = open_page(has_touch=True)
    tip = page.get_by_role("tooltip")
    page.hover("#top-k .term")
    expect(tip).to_contain_text("k likeliest")
    page.tap(".read .term")
    expect(tip).to_contain_text("piece of text")
    page.press("#top-k [type=range]", "Tab")
    expect(tip).to_contain_text("nucleus")

    page.get_by_role("button", name="Details").click()
    again = page.context.new_page()
    again.goto(settle(page).url)
    assert settle(again).is_visible("#entropy")


def test_a_step_after_a_pause_needs_no_answer_and_its_token_travels_unless_motion_is_reduced(open_page):
    page = open_page()
    page.evaluate("""() => {
        window.flights = 0;
        const count = (changes) => changes.some((c) => c.addedNodes[0]?.className === "flying") && flights++;
        new MutationObserver(count).observe(document.querySelector("#playground"), { childList: true });
    }""")
    held = []
    page.route("**/play/generate", lambda route: held.append(route), times=1)
    page.click("#step")
    expect(page.locator(GENERATED)).to_have_count(1)
    page.wait_for_function("flights === 1")
    while not held:
        page.wait_for_timeout(10)
    held[0].continue_()
    page.emulate_media(reduced_motion="reduce")
    settle(page).click("#step")
    assert (len(ids(settle(page), GENERATED)), page.evaluate("flights")) == (2, 1)


def test_a_clicker_steps_after_a_model_was_picked_and_a_bar_stops_play(open_page, tiny_folder):
    page = open_page()
    picker = page.locator("[data-panel=generate] [data-field=model]")
    picker.select_option(str(tiny_folder))
    for count, key in enumerate(("ArrowRight", "PageDown"), 1):
        settle(page)
        picker.press(key)
        expect(page.locator(GENERATED)).to_have_count(count)
    assert picker.input_value() == str(tiny_folder)
    page.click("#play")
    click_bar(page, 0)
    expect(page.locator("#play")).to_have_attribute("aria-pressed", "false")


@pytest.mark.parametrize("details", [False, True])
def test_the_figures_can_be_read_and_chosen_before_plotly_has_come(open_page, server, details):
    page = open_page("about:blank", wait=False)
    page.route("**/plotly.min.js", lambda route: None)
    page.goto(f"{server.url}#{links.encode('generate', {'details': details})}", wait_until="commit")
    chart = page.locator("#next-token-chart")
    expect(chart).to_contain_text(re.compile(r"^␣Tokyo[^%]*\s18\.\d%", re.DOTALL))
    chart.click(position={"x": 200, "y": 10})
    expect(page.locator("#sentence .written")).to_have_text("Tokyo")


def test_the_opening_chart_is_plotlys_with_the_id_and_exact_figure_on_hover(open_page):
    page = open_page()
    chart = page.locator("#next-token-chart")
    expect(chart.locator(".plain-bars")).to_have_count(0)
    chart.hover(position={"x": 150, "y": 16})
    expect(chart.locator(".hovertext")).to_contain_text(re.compile(r"Id: 19081.*Probability: 18\.\d\d%"))
    page.click("#step")
    widths = [
        bar.bounding_box()["width"] for bar in settle(page).locator("#next-token-chart .point path").all()
    ]
    written = percentages(" ".join(chart.locator(".textpoint").all_text_contents()))[: len(widths)]
    assert [100 * width / sum(widths) for width in widths] == pytest.approx(written, abs=0.2)


def test_one_click_copies_the_settings_as_a_call(open_page, server):
    page = open_page(f"{server.url}#{links.encode('generate', {'presence_penalty': 0.5})}")
    page.context.grant_permissions(["clipboard-read"])
    page.click("text=Presets and more")
    page.click(".calls button:visible:text('OpenAI')")
    assert "top_p=0.9, presence_penalty=0.5" in page.evaluate("navigator.clipboard.readText()")


def test_a_tap_leaves_no_tooltip_over_the_next_chart(open_page):
    page = open_page(details=True, **PHONE | {"height": 900})
    box = page.locator("#next-token-chart .bars .point path").first.bounding_box()
    page.touchscreen.tap(box["x"] + 4, box["y"] + 5)
    assert ids(settle(page), GENERATED) == [19081]
    expect(page.locator("#next-token-chart .hovertext:visible")).to_have_count(0)
