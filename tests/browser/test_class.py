"""The page in a classroom: links, lessons, the projector, phones, keyboards and a Space's frame."""

import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from playground.ui.tabs import TABS
from tests.browser.driving import go, serving, settle, use_tool
from tests.browser.generate import GENERATED, bars, ids
from tests.figures import percentages


def pasted(page):
    page.keyboard.press("Escape")
    page.fill("#prompt", "")
    page.keyboard.press("ControlOrMeta+V")
    return page.locator("#prompt textarea").input_value()


def test_over_plain_http_a_link_is_copied_and_restores_the_scene_and_so_does_a_reload(open_page, server):
    page = open_page(server.url.replace("127.0.0.1", "classroom.test"), details=True)
    assert not page.evaluate("isSecureContext")
    page.fill("#prompt", "猫<b>が")
    page.fill("#top-k [type=number]", "3")
    page.click("#step")
    scene = ids(settle(page)), bars(page), page.input_value("#seed")
    page.reload()
    assert (ids(settle(page)), bars(page), page.input_value("#seed")) == scene

    page.click("#share")
    expect(page.locator("dialog svg")).to_be_visible()
    page.click("dialog [data-copy]")
    link = pasted(page)
    student = open_page(link, locale="ja")
    assert (ids(student), bars(student), student.input_value("#seed")) == scene

    damaged = open_page(link[:-30])
    expect(damaged.locator(".notice")).to_contain_text("damaged")
    assert damaged.input_value("#prompt textarea").startswith("猫<b>が")  # The drawn token may survive too.


def test_a_clicker_steps_reveals_and_goes_back_but_never_while_someone_types(open_page):
    page = open_page()
    use_tool(page, "projector")
    assert not settle(page).is_visible("#entropy")
    expect(page.locator("#step")).to_be_in_viewport(ratio=1)
    for key, count in (("PageDown", 1), ("ArrowRight", 2), ("PageUp", 1)):
        page.keyboard.press(key)
        expect(page.locator(GENERATED)).to_have_count(count)
    page.press("#prompt textarea", "ArrowRight")
    page.press("#prompt textarea", "PageDown")
    assert len(ids(settle(page), GENERATED)) == 1

    page.check("[data-field=guess_first]")
    for shown, count in ((False, 1), (True, 1), (False, 2)):
        assert (settle(page).is_visible("#next-token-chart"), len(ids(page, GENERATED))) == (shown, count)
        page.keyboard.press("PageDown")


def test_a_lesson_sets_the_scene_and_its_figures_follow_the_model(open_page):
    page = open_page()
    page.click("[data-for=lesson] summary")
    page.click("[data-value='\"temperature\"']")
    page.click("#look")
    expect(page.locator(".look")).to_be_visible()
    fact = settle(page).locator(".look [data-fact=top_probability]")
    expect(fact).to_contain_text("%")
    assert fact.inner_text() in settle(page).text_content("#next-token-chart")
    before = fact.inner_text()
    page.click("#next-step")
    expect(page.locator("#temperature [type=number]")).to_have_value("0.40")
    page.fill("#temperature [type=number]", "1")
    expect(fact).to_have_text(before)


def test_a_chart_is_saved_as_a_picture_and_used_as_a_table_by_keyboard(open_page):
    page = open_page(details=True)
    with page.expect_download() as download:
        page.click("[data-chart=next] [data-tool=picture]")
    assert download.value.path().read_bytes().startswith(b"\x89PNG")
    page.press("[data-chart=next] [data-tool=table]", "Enter")
    expect(row := page.locator("[data-chart=next] tbody tr").first).to_contain_text("␣Tokyo")
    assert percentages(row.text_content())[0] == pytest.approx(18.28, abs=0.02)
    page.locator("[data-chart=next] td button").first.press("Enter")
    assert ids(settle(page), GENERATED) == [19081]
    assert page.evaluate("document.activeElement.closest('[data-chart=next]') !== null")


def test_text_and_model_carry_over_between_tabs(open_page, tiny_folder):
    page = open_page()
    page.fill("#prompt", "a red hat")
    page.select_option("[data-panel=generate] .models", str(tiny_folder))
    go(settle(page), "perplexity")
    assert page.input_value("[data-panel=perplexity] [data-field=text]") == "a red hat"
    assert page.input_value("[data-panel=perplexity] [data-field=model]") == str(tiny_folder)


def test_a_text_too_long_to_carry_over_leaves_the_tab_working(open_page):
    page = go(open_page(), "tokenizers")
    page.fill("#compared", "a red hat " * 5001)
    assert go(settle(page), "sampling").input_value("[data-field=a_text] >> nth=0") == "The United States of"
    expect(page.locator("[data-panel=sampling] [data-chart=a]")).to_contain_class("rendered")
    go(page, "generate").click("#step")
    expect(page.locator(GENERATED)).to_have_count(1)


def test_what_was_typed_survives_a_change_of_language_before_its_answer(open_page):
    page = open_page()
    page.locator("#prompt textarea").evaluate("""(box) => {
        box.value = "a red hat";
        box.dispatchEvent(new Event("input", { bubbles: true }));
        document.querySelector("#language").click();
    }""")
    assert settle(page).input_value("#prompt textarea") == "a red hat"


def test_an_unreadable_link_leaves_a_working_page_also_after_a_reload(open_page, server):
    page = open_page(f"{server.url}#v1.")
    page.reload()
    expect(page.locator(".notice")).to_contain_text("too damaged")
    expect(page.locator("#step")).to_be_visible()


@pytest.mark.parametrize(
    "visitor",
    [
        {"locale": "ja", "width": 390, "height": 800, "has_touch": True, "is_mobile": True},
        {"color_scheme": "dark"},
    ],
    ids=["phone", "desktop"],
)
def test_every_tab_fits_its_screen_and_has_no_serious_accessibility_finding(open_page, visitor):
    page = open_page(**visitor, reduced_motion="reduce")  # A token that is fading out has little contrast.
    page.click("#step")
    findings = []
    for tab in TABS:
        go(page, tab.name)
        assert page.evaluate("document.documentElement.scrollWidth") <= visitor.get("width", 1280), tab.name
        assert page.inner_text(f"[data-panel={tab.name}] .problem") == ""
        violations = Axe().run(page).response["violations"]
        findings += [
            (tab.name, violation["id"], node["html"][:120], node["failureSummary"][-200:])
            for violation in violations
            for node in violation["nodes"][:3]
            if violation["impact"] in ("serious", "critical")
        ]
    assert findings == []


def test_on_a_phone_the_header_is_one_row_and_its_menu_has_all_five_tabs(open_page):
    page = open_page(locale="ja", width=390, height=800, has_touch=True, is_mobile=True)
    assert page.locator("header").evaluate("(header) => header.scrollWidth <= header.clientWidth")
    page.tap("nav summary")
    assert page.locator("[data-go]:visible").count() == len(TABS)


def test_a_bar_is_chosen_by_touch(open_page):
    page = open_page(width=390, height=800, has_touch=True, is_mobile=True)
    box = page.locator("#next-token-chart .bars .point path").first.bounding_box()
    page.touchscreen.tap(box["x"] - 20, box["y"] + 5)
    assert ids(settle(page), GENERATED) == [19081]


def test_as_a_space_in_another_sites_frame_it_steps_shares_and_contacts_no_other_host(open_page):
    space = {
        "SPACE_ID": "someone/token-playground",
        "SYSTEM": "spaces",
        "GRADIO_SSR_MODE": "true",
        "HF_HUB_OFFLINE": "1",
    }
    # It is told to stay on loopback; a real Space listens everywhere.
    with serving(
        "--host",
        "127.0.0.1",
        command=(sys.executable, "app.py"),
        env=space | {"TOKEN_PLAYGROUND_MODEL": "built-in/english-ngram"},
    ) as server:
        address = server.url.replace("127.0.0.1", "space.test")
        sandbox = "allow-forms allow-modals allow-popups allow-same-origin allow-scripts allow-downloads"

        class Frame(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.end_headers()
                self.wfile.write(
                    f'<html><iframe src="{address}" sandbox="{sandbox}" width=1200 height=700>'.encode()
                )

            def log_message(self, *_):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Frame) as outer:
            Thread(target=outer.serve_forever, daemon=True).start()
            page = open_page(f"http://hub.test:{outer.server_port}/", wait=False)
            frame = settle(page.frames[1])
            frame.click("#step")
            chosen = ids(settle(frame), GENERATED)
            frame.click("#share")
            frame.click("dialog [data-copy]")
            page.keyboard.press("Escape")
            frame.fill("#prompt", "")
            page.keyboard.press("ControlOrMeta+V")
            assert len(chosen) == 1
            assert ids(open_page(frame.input_value("#prompt textarea")), GENERATED) == chosen
            outer.shutdown()
