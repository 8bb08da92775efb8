"""What the page does while an answer is late, and when there is none."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

import playground as pg
from tests.browser.driving import go, settle
from tests.browser.generate import GENERATED, TEMPERATURE, ids

PROMPT = "#prompt textarea"
SLIDER = "#temperature [type=range]"
PROBLEM = '{"problem": {"text": "No answer."}}\n'


@contextmanager
def late_answer(page):
    """The moves inside are made while the page waits for an answer to which they make no difference."""
    held = []
    settle(page).route("**/play/generate", lambda route: held.append(route), times=1)
    page.click('[data-go="generate"]:visible')
    while not held:
        page.wait_for_timeout(10)
    yield
    held[0].continue_()
    settle(page)


def choose_mode(page, mode):
    page.click(f"""[data-set='{{"mode": "{mode}"}}']""")


def test_moves_made_while_an_answer_is_late_dim_the_figures_and_take_effect_in_order(open_tiny, tiny):
    page = open_tiny()
    with late_answer(page):
        page.click("#step")
        expect(page.locator("[data-chart=next]")).to_contain_class("outdated")
        page.fill(PROMPT, "a red hat")
    assert ids(page) == list(tiny.start("a red hat").ids)

    page.click("#step")
    with late_answer(page):
        page.fill(PROMPT, "a hat")
        choose_mode(page, "chat")
    choose_mode(page, "continue")
    assert ids(settle(page)) == list(tiny.start("a hat").ids)

    with late_answer(page):
        for is_open in (True, False):
            page.locator("[data-field=why_open]").evaluate("(fold, open) => { fold.open = open; }", is_open)
            page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    assert page.get_attribute("[data-field=why_open]", "open") is None


def test_steps_that_were_sent_ahead_need_no_answer_and_are_those_that_the_server_gives(open_tiny):
    page, answers, held = open_tiny(), [], []

    def note(route):
        answers.append((response := route.fetch()).text())
        route.fulfill(response=response)

    for _ in range(100):  # For a few seconds, the last test's visitor still counts as present.
        page.route("**/play/generate", note, times=1)
        go(page, "generate")
        if '["step",null],' * 2 in answers[-1]:
            break
        page.wait_for_timeout(200)

    page.route("**/play/generate", lambda route: held.append(route))
    for count in (1, 2, 3):
        page.click("#step")
        expect(page.locator(GENERATED)).to_have_count(count)
    shown = ids(page, GENERATED)
    page.unroute("**/play/generate")
    for _ in range(3):
        settle(page).click("#back")
    with late_answer(page):  # Asking again voids the chain.
        for _ in range(3):
            page.click("#step")
        assert ids(page, GENERATED) == []
    assert ids(page, GENERATED) == shown


def test_play_writes_what_the_seed_draws_in_few_requests_and_loses_no_click(open_tiny, tiny):
    page, asked = open_tiny(), []
    page.fill(PROMPT, "a hat")
    settle(page).on("request", lambda request: asked.append(request.url))
    page.click("#play")
    page.wait_for_selector(f"{GENERATED} >> nth=19")
    page.click("#play")
    written = ids(settle(page), GENERATED)
    run = tiny.start("a hat", seed=1)
    for _ in written:
        run = run.step(pg.Sampler(top_k=5, top_p=0.9))
    assert written == list(run.chosen) and len(asked) < len(written) / 2

    page.click("#play")
    page.click("#reset")
    assert ids(settle(page), GENERATED) == []


@pytest.mark.parametrize("status", [200, 429])
def test_the_message_that_stops_play_stays(open_tiny, status):
    page = open_tiny(tolerate=["429"])
    page.route("**/play/generate", lambda route: route.fulfill(status=status, body=PROBLEM), times=1)
    page.click("#play")
    expect(page.locator("#play")).to_have_attribute("aria-pressed", "false")
    page.wait_for_timeout(300)
    assert page.inner_text("[data-panel=generate] .problem") == "No answer."


def test_a_click_that_awaits_its_answer_survives_a_change_of_language(open_tiny):
    page = open_tiny()
    page.click("#step")
    settle(page).evaluate("for (const id of ['back', 'language']) document.getElementById(id).click()")
    assert ids(settle(page), GENERATED) == []


def test_figures_never_stand_undimmed_beside_an_edit_that_the_server_did_not_take(open_tiny):
    page = open_tiny(tolerate=["429"])
    chart, problem = page.locator("[data-chart=next]"), page.locator("[data-panel=generate] .problem")

    def move_slider(value, **answer):
        page.route("**/play/generate", lambda route: route.fulfill(**answer), times=1)
        page.fill(SLIDER, value)
        expect(problem).not_to_be_empty()

    # A busy server and a Wi-Fi's sign-in page: the edit waits for the next request.
    for value, answer in (("0.25", {"status": 429, "body": PROBLEM}), ("0.75", {"body": "<h1>Sign in\n"})):
        move_slider(value, **answer)
        expect(chart).to_contain_class("outdated")
        assert go(page, "generate").input_value(TEMPERATURE) == value

    move_slider("1.5", body=PROBLEM)  # The server failed on it.
    expect(page.locator(SLIDER)).to_have_value("0.75")
    expect(chart).not_to_contain_class("outdated")

    page.fill(PROMPT, "a red hat " * 5001)
    expect(problem).to_contain_text("50,000")
    expect(chart).to_contain_class("outdated")


def test_a_click_that_is_refused_leaves_the_figures_undimmed(open_tiny):
    page = open_tiny()
    page.locator("#back").evaluate("(button) => { button.dataset.action = 'unknown'; button.click(); }")
    expect(page.locator("[data-panel=generate] .problem")).to_contain_text("unknown")
    page.wait_for_timeout(600)
    assert page.locator(".outdated:visible").count() == 0


def test_a_picker_goes_back_to_its_default_when_the_server_fails_on_a_choice(open_tiny):
    page = open_tiny("perplexity")
    page.click("""[data-set='{"compare": "models"}']""")
    picker = settle(page).locator("[data-field=model_b]")
    default = picker.input_value()
    page.route("**/play/perplexity", lambda route: route.fulfill(body=PROBLEM), times=1)
    picker.select_option("built-in/japanese-ngram")
    expect(page.locator("[data-panel=perplexity] .problem")).to_have_text("No answer.")
    assert picker.input_value() == default != "built-in/japanese-ngram"


def test_the_model_follows_to_a_tab_whose_first_request_is_lost(open_tiny, tiny_folder):
    page = open_tiny(tolerate=["ERR_FAILED"])
    page.route("**/play/sampling", lambda route: route.abort(), times=1)
    go(page, "sampling").click("[data-panel=sampling] .sections .choice button >> nth=1")
    assert settle(page).input_value("[data-panel=sampling] [data-field=model]") == str(tiny_folder)
