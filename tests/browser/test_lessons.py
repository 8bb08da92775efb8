"""Lessons in the page: what is in sight, a clicker, building and sharing one, and pictures for a handout."""

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.driving import go, settle, use_tool
from tests.browser.generate import GENERATED

MODEL = "[data-tab]:not([hidden]) [data-field=model]"
OWN_TEXT = "[data-field=a_text] >> nth=0"
OWN = """
title = "Mine"
[[step]]
scene = { model = "built-in/english-ngram", prompt = "Once up", guess_first = true }
presses = 1
question = "First?"
look = "It has {tokens} tokens."
[[step]]
tab = "tokenizers"
scene.tokenizers = ["built-in/bytes"]
question = "Second?"
[[step]]
tab = "perplexity"
question = "Third?"
"""


def at_step(page, number):
    expect(page.locator(".lesson .place")).to_contain_text(f" {number}/")
    return settle(page)


@pytest.mark.parametrize(
    ("visitor", "projector"),
    [
        ({"locale": "ja", "width": 390, "height": 700, "has_touch": True, "is_mobile": True}, False),
        ({}, True),
    ],
    ids=["phone", "projector"],
)
def test_the_question_and_the_loop_are_in_sight_together_and_no_button_moves(open_page, visitor, projector):
    page, places = open_page(**visitor), []
    if projector:
        use_tool(page, "projector")
    page.click("[data-for=lesson] summary")
    page.click("[data-value='\"temperature\"']")
    for number in (1, 2, 3, 4):
        at_step(page, number).click("#look")
        expect(page.locator(".look")).to_be_visible()
        places.append([button.bounding_box() for button in page.locator(".turning button").all()])
        for part in (".question", "#sentence", "#tokens", "#temperature", "#step"):
            expect(page.locator(f"{part}:visible")).to_be_in_viewport(ratio=0.99)
        bars = page.locator("#next-token-chart .bars .point path")
        lowest = (bars.last if projector else bars.nth(4)).bounding_box()
        assert lowest["y"] + lowest["height"] <= page.locator(".sliders").bounding_box()["y"]
        page.keyboard.press("PageDown")
    assert places[1:] == places[:-1]


def test_a_clicker_walks_a_lesson_across_the_tabs_and_the_visitors_model_comes_back(open_page, tiny_folder):
    page = open_page(height=400)
    page.select_option(MODEL, str(tiny_folder))
    file = {"name": "mine.toml", "mimeType": "text/plain", "buffer": OWN.encode()}
    settle(page).set_input_files(".lessons input", file)
    expect(at_step(page, 1).locator(MODEL)).to_have_value("built-in/english-ngram")
    page.evaluate("document.activeElement.blur(); scrollTo(0, 999)")
    for is_shown, written in ((True, 0), (False, 1), (True, 1)):
        page.keyboard.press("PageDown")
        expect(page.locator(GENERATED)).to_have_count(written)
        expect(page.locator("#next-token-chart")).to_be_visible(visible=is_shown)
    page.keyboard.press("PageDown")
    expect(page.locator(".look")).to_have_text("It has 8 tokens.", use_inner_text=True)
    expect(page.locator(".look")).to_be_in_viewport()
    go(page, "sampling").fill(OWN_TEXT, "typed on a detour")
    go(settle(page), "generate")
    for number in (2, 3):
        page.keyboard.press("PageDown")
        at_step(page, number)
    expect(page.locator(MODEL)).to_have_value(str(tiny_folder))
    expect(go(page, "generate").locator(MODEL)).to_have_value(str(tiny_folder))
    expect(go(page, "sampling").locator(MODEL)).to_have_value(str(tiny_folder))
    assert page.input_value(OWN_TEXT) == "typed on a detour"


def test_without_a_model_that_chats_a_clicker_writes_the_chat_as_a_script_and_plays(open_page):
    page = open_page()
    step = 'scene = { model = "built-in/english-ngram", mode = "chat", message = "Hi" }\nplay = true'
    source = f'title = "T"\n[[step]]\nquestion = "q"\n{step}'
    page.set_input_files(".lessons input", {"name": "a.toml", "mimeType": "", "buffer": source.encode()})
    expect(at_step(page, 1).locator("#as-script")).to_be_visible()
    page.evaluate("document.activeElement.blur()")
    page.keyboard.press("PageDown")
    expect(page.locator("#sentence")).to_contain_text("User: Hi")
    settle(page).keyboard.press("PageDown")
    expect(page.locator(GENERATED).first).to_be_visible()


def test_a_clicker_teaches_a_sentence_that_is_still_to_be_learned(open_tiny):
    page = open_tiny()
    step = 'scene = { what_if = "learn", learn_text = "a red hat", learn_steps = 0 }'
    source = f'title = "T"\n[[step]]\nquestion = "q"\n{step}'
    page.set_input_files(".lessons input", {"name": "a.toml", "mimeType": "", "buffer": source.encode()})
    steps = at_step(page, 1).locator("#learn-steps [type=number]")
    expect(steps).to_have_value("0")
    page.evaluate("document.activeElement.blur()")
    page.keyboard.press("PageDown")
    expect(steps).to_have_value("20")


def test_a_lesson_built_in_the_page_travels_in_a_link_and_its_tokens_are_saved_whole(open_page):
    page = go(open_page(), "tokenizers")
    page.click(".lessons summary")
    page.click(".lessons [data-for=builder]")
    for question, text in (("Short?", "a"), ("<b>Long?</b>", "a red hat\x1b " * 80)):
        page.fill("#compared", text)
        settle(page).fill("#lesson-question", question)
        page.click("[data-tool=add-step]")
        expect(page.locator(".builder li").last).to_contain_text(question)
    page.click("[data-tool=try-lesson]")
    at_step(page, 1).click("#next-step")
    at_step(page, 2).click("#share")
    page.click("button[data-whole-lesson]")
    expect(page.locator("dialog[open]")).to_contain_text("leads on to its other steps")

    student = at_step(open_page(page.input_value("#link")), 2)
    expect(student.locator(".question:visible")).to_have_text("<b>Long?</b>")
    with student.expect_download() as download:
        student.click("[data-picture]:visible")
    picture = Image.open(download.value.path())
    assert picture.height > 2 * student.locator(".lanes").bounding_box()["height"]
    assert len(picture.getcolors(2**24)) > 100


def test_a_step_keeps_its_text_and_a_table_its_switch_whatever_the_teacher_did_before(open_page):
    page = open_page(details=True)
    page.click(".predict [data-tool=table]")
    page.fill("#prompt textarea", "typed before the lesson")
    settle(page).click("text=Simple")
    settle(page).click(".predict [data-tool=table]")
    expect(page.locator("#next-token-chart")).to_be_visible()
    page.click(".lessons summary")
    page.click("[data-value='\"prediction\"']")
    go(go(at_step(page, 1), "train"), "generate")
    expect(page.locator("#sentence")).to_have_text("The capital of Japan is")
