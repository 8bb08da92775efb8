import json
import re
from functools import partial
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import playground as pg
from playground.ui.classroom import links
from tests.browser.driving import serving, settle, use_tool
from tests.browser.generate import GENERATED, TEMPERATURE, bars, click_bar, ids
from tests.figures import percentages


@pytest.fixture
def open_page(open_page):
    """These tests are of Details. test_loop.py has the opening view."""
    return partial(open_page, details=True)


def test_a_newcomer_types_japanese_and_steps_a_real_model(open_page):
    page = open_page(locale="ja")
    assert page.get_attribute("html", "lang") == "ja"
    page.fill("#prompt", "日本の首都は東")
    assert ids(settle(page))[:4] == [23274, 115, 40993, 26453]
    assert page.locator("#tokens .glyph").all_inner_texts() == list("日本の首都は東")
    assert bars(page)[0] == pytest.approx(0.5766, abs=1e-3)
    expect(page.locator("#next-token-chart")).to_contain_text(re.compile(r"E4 BA → 京 9\d(\.\d+)?%"))
    expect(page.locator("#step")).to_be_in_viewport(ratio=1)

    assert ids(click_bar(page, 0), GENERATED) == [16736]
    assert percentages(page.inner_text("#tokens .pending")) == pytest.approx([57.66], abs=0.1)
    click_bar(page, 0)
    assert page.locator("#tokens .glyph").last.inner_text() == "京"
    assert "\ufffd" not in page.inner_text("#playground")
    page.locator(GENERATED).last.click()
    assert ids(settle(page), GENERATED) == [16736]
    page.click("#back")
    expect(page.locator(GENERATED)).to_have_count(0)


def test_hover_gives_id_bytes_logit_and_the_models_own_probability(open_page):
    page = open_page()
    page.locator("#next-token-chart .bars .point path").first.hover(force=True)
    for line in ("Id: 19081", "Bytes: 20 54 6F 6B 79 6F", "Logit: ", "Model's own probability: "):
        expect(page.locator("#next-token-chart .hoverlayer")).to_contain_text(line)
    assert pytest.approx(18.28, abs=0.02) in percentages(page.text_content("#next-token-chart .hoverlayer"))


def test_ten_fast_clicks_give_the_ten_tokens_of_the_seed(open_page, smol):
    page = open_page()
    page.fill("#seed", "7")
    settle(page).evaluate("for (let n = 0; n < 10; n++) document.querySelector('#step').click()")
    expect(page.locator(GENERATED)).to_have_count(10)

    run = smol.start("The capital of Japan is", seed=7)
    for _ in range(10):
        run = run.step(pg.Sampler(top_k=5, top_p=0.9))
    assert ids(settle(page), GENERATED) == list(run.chosen)


def test_an_input_method_is_never_disturbed_and_enter_takes_no_step(open_page):
    page = open_page()
    page.fill("#prompt", "")
    page.evaluate("""() => Object.defineProperty(document.querySelector('#prompt textarea'), 'value', {
        ...Object.getOwnPropertyDescriptor(HTMLTextAreaElement.prototype, 'value'),
        set() { throw new Error('the box was rewritten'); } })""")
    session = page.context.new_cdp_session(page)
    for text in ("と", "とうきょう", "東京"):
        session.send(
            "Input.imeSetComposition", {"text": text, "selectionStart": len(text), "selectionEnd": len(text)}
        )
        settle(page)
    session.send(
        "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229}
    )
    session.send("Input.insertText", {"text": "東京"})
    assert settle(page).locator("#tokens .glyph").all_inner_texts() == ["東", "京"]
    page.keyboard.insert_text("都庁")
    page.keyboard.press("Backspace")
    expect(page.locator("#tokens .glyph")).to_have_text(["東", "京", "都"])
    assert ids(page, GENERATED) == []


def test_the_chart_follows_a_drag_and_the_last_value_wins_over_a_slow_answer(open_page):
    page = open_page()
    box, seen = page.locator("#temperature input[type=range]").bounding_box(), set()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 10)
    page.mouse.down()
    for step in range(1, 6):
        page.mouse.move(box["x"] + box["width"] * (0.5 - step / 20), box["y"] + 10)
        seen.add(bars(settle(page))[0])
    page.mouse.up()
    assert len(seen) == 5

    held = []
    page.route("**/play/generate", lambda route: held.append(route), times=1)
    for value in ("0.2", "1.7", "1"):
        page.fill(TEMPERATURE, value)
    page.wait_for_timeout(100)
    held[0].continue_()
    assert bars(settle(page))[0] == pytest.approx(0.1828, abs=1e-3)
    assert page.input_value(TEMPERATURE) == "1"


def test_two_hundred_slider_moves_leave_the_browser_no_larger(open_tiny):
    page = open_tiny()
    page.focus("#temperature input[type=range]")
    session = page.context.new_cdp_session(page)

    def after_moves(count):
        for n in range(count):
            page.keyboard.press("ArrowRight" if n % 40 < 20 else "ArrowLeft")
        settle(page)
        session.send("HeapProfiler.collectGarbage")
        return session.send("Memory.getDOMCounters"), session.send("Runtime.getHeapUsage")["usedSize"]

    (counts, heap), (later_counts, later_heap) = after_moves(40), after_moves(200)
    assert later_counts["nodes"] <= counts["nodes"] + 50
    assert later_counts["jsEventListeners"] <= counts["jsEventListeners"] + 10
    assert later_heap < heap + 2_000_000


def test_bad_input_gets_a_message_in_place_and_the_scene_is_kept(open_page):
    page = open_page()
    page.click("#step")
    before = bars(settle(page)), ids(page)
    problem = page.locator("[data-panel=generate] .problem")
    for value, message in (("-1", "at least 0, not -1"), ("", "Temperature is empty")):
        page.fill(TEMPERATURE, value)
        expect(problem).to_contain_text(message)
        assert (bars(page), ids(page)) == before
    page.fill(TEMPERATURE, "5")
    expect(problem).to_be_hidden()
    assert bars(settle(page))[0] < before[0][0]


def test_markup_and_templates_are_shown_as_typed_in_strip_chart_hover_and_table(open_page, server):
    texts = ['<b>"猫"&amp;', "${1+1}", "{{x}}", "%{y}", "$x$", "=1+1"]
    page = open_page()
    page.fill("#prompt", "".join(texts))
    assert "".join(settle(page).locator("#tokens .glyph").all_inner_texts()) == "".join(texts)

    typed = json.dumps(dict.fromkeys(texts, 1 / 6), ensure_ascii=False)
    page = open_page(
        f"{server.url}#{links.encode('sampling', {'a_kind': 'probabilities', 'a_probabilities': typed})}"
    )
    chart = page.locator("[data-panel=sampling] [data-chart=a]")
    assert set(texts) <= {text.strip("\u2002") for text in chart.locator("text").all_text_contents()}
    for index, text in enumerate(texts):
        chart.locator(".bars .point path").nth(index).hover(force=True)
        expect(chart.locator(".hoverlayer")).to_contain_text(text)
    chart.locator("[data-tool=table]").click()
    assert chart.locator("td:first-child").all_inner_texts() == texts


def test_play_steps_until_paused_and_stops_at_the_end_of_the_text(open_page, tiny, tiny_folder):
    page = open_page()
    page.click("#play")
    expect(page.locator(GENERATED).nth(1)).to_be_visible()
    page.click("#play")
    count = len(ids(settle(page), GENERATED))
    page.wait_for_timeout(700)
    assert len(ids(page, GENERATED)) == count

    uncut = pg.Sampler()
    seed = next(seed for seed in range(100_000) if tiny.start("a", seed=seed).step(uncut).step(uncut).ended)
    page.select_option("[data-panel=generate] .models", str(tiny_folder))
    expect(page.locator(GENERATED)).to_have_count(0)  # That rewrites the box, which would undo a selection.
    for selector, value in (
        ("#prompt", "a"),
        ("#seed", seed),
        ("#top-k [type=number]", 0),
        ("#top-p [type=number]", 1),
    ):
        page.fill(selector, str(value))
    settle(page).click("#play")
    expect(page.locator("[data-slot=remarks]")).to_contain_text("ended the text")
    expect(page.locator("#play")).to_have_attribute("aria-pressed", "false")
    assert len(ids(page, GENERATED)) == 2


def test_language_and_theme_switch_without_losing_the_scene(open_page):
    page = open_page(color_scheme="dark")
    page.click("#step")
    before = ids(settle(page))
    assert page.get_attribute("#playground", "data-theme") == "dark"
    use_tool(page, "theme")
    page.click("#language")
    expect(page.locator("#step")).to_contain_text("次のトークン")
    expect(settle(page).locator("#entropy")).to_contain_text("ビット")
    assert page.evaluate("document.querySelector('#next-token-chart').layout.paper_bgcolor") == "#ffffff"
    assert ids(page) == before


def test_two_tabs_of_one_browser_with_different_models_do_not_affect_each_other(
    open_page, server, tiny_folder
):
    first = open_page()
    second = first.context.new_page()
    second.goto(server.url)
    settle(second).select_option("[data-panel=generate] .models", str(tiny_folder))
    settle(second).click("#step")
    first.fill(TEMPERATURE, "1.0")
    assert bars(settle(first))[0] == pytest.approx(0.1828, abs=1e-3)
    assert (ids(first, GENERATED), ids(settle(second))[0]) == ([], 1)


def test_the_scene_survives_a_restart_and_requests_alternating_between_two_servers(
    open_page, server, tiny_folder, tiny
):
    models = ("--model", "built-in/english-ngram", "--model", tiny_folder)
    with serving(*models) as first:
        page = open_page(first.url, tolerate=["ERR_"])
        page.fill("#seed", "3")
        page.click("#step")
        before = ids(settle(page))
    page.fill(TEMPERATURE, "0.9")
    expect(page.locator("[data-panel=generate] .problem")).to_contain_text("cannot be reached")

    with serving(*models, port=urlsplit(first.url).port) as restarted:
        page.click("#step")
        assert ids(settle(page))[:-1] == before
        page.select_option("[data-panel=generate] .models", str(tiny_folder))
        settle(page).click("#step")
        settle(page)
        answered = []

        def balance(route):
            answered.append([server, restarted][len(answered) % 2])
            route.fulfill(response=route.fetch(url=answered[-1].url + "play/generate", timeout=90_000))

        page.route("**/play/generate", balance)
        for move in ("#step", "#step", "#back", "#step", "#step"):
            page.click(move)
            settle(page)
        assert server in answered and restarted in answered

        run = tiny.start("The capital of Japan is", seed=3)
        for _ in range(4):
            run = run.step(pg.Sampler(temperature=0.9, top_k=5, top_p=0.9))
        assert ids(page) == list(run.ids)
