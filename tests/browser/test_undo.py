"""Any click that drops what the visitor made can be undone, and nothing else raises the notice."""

import json

import pytest
from playwright.sync_api import expect

from playground.ui.classroom import links
from playground.ui.framework.texts import texts_in
from tests.browser.driving import go, settle, use_tool
from tests.browser.generate import GENERATED, TEMPERATURE, ids
from tests.texts import SMOL

PROMPT = "#prompt textarea"
TAB = "[data-tab]:not([hidden]) "


def said(page, kind, language="en"):
    expect(page.locator(".undo [role=status]")).to_have_text(
        texts_in(language)(f"undo.{kind}"), use_inner_text=True
    )
    return settle(page)


def is_quiet(page):
    return settle(page).locator("#undo").is_hidden()


def undo(page):
    page.click("#undo")
    return settle(page)


def pick_example(page, index=1):
    page.click(TAB + "summary:text('Examples'):visible")
    page.locator(TAB + ".menu[open] [data-set]:visible").nth(index).click()
    return settle(page)


def choose(page, **fields):
    page.click(TAB + f"[data-set='{json.dumps(fields)}']:visible")
    return settle(page)


def write(page, prompt, tokens):
    page.fill(PROMPT, prompt)
    for count in range(1, tokens + 1):
        settle(page).click("#step")
        expect(page.locator(GENERATED)).to_have_count(count)
    return ids(settle(page))


@pytest.fixture
def chat(open_page, server):
    """Two exchanges, and a reply of two tokens to the third message. A run of its own waits in Continue."""
    page = open_page(f"{server.url}#{links.encode('generate', {'model': SMOL})}")
    page.parked = write(page, "My own story", 2)
    choose(page, mode="chat").select_option(TAB + "[data-field=model]", f"{SMOL}-Instruct")
    for message in ("One?", "Two?", "Three?"):
        settle(page).fill("#message", message)
        page.evaluate("for (const id of ['send', 'play']) document.getElementById(id).click()")  # And pause.
        expect(page.locator("#message")).to_have_value("")
        settle(page).click("#step")
    assert is_quiet(page)
    return page


def conversation(page):
    return settle(page).inner_text(".conversation"), page.input_value("#message"), ids(page)


def test_typing_sliding_stepping_and_going_from_example_to_example_raise_no_notice(open_tiny):
    page = pick_example(pick_example(open_tiny(details=True), 1), 2)
    write(page, "a red hat", 3)
    for button in ("[data-action=again]", "#back", "#back", "#back", "#step"):
        settle(page).click(button)
    settle(page).fill(TEMPERATURE, "0.5")
    choose(choose(settle(page), mode="chat"), mode="continue").fill(PROMPT, "a blue hat")
    assert is_quiet(go(settle(page), "perplexity"))


def test_a_text_its_score_and_an_upload_come_back_after_perplexitys_examples(open_tiny):
    page = open_tiny("perplexity")
    text, totals = page.locator(TAB + "[data-field=text]"), page.locator(TAB + "[data-total]:visible")
    text.fill("a red hat of my own")
    typed_totals = settle(page) and totals.all_inner_texts()
    said(pick_example(page), "text")
    page.keyboard.press("Control+z")
    expect(text).to_have_value("a red hat of my own")
    assert is_quiet(page) and totals.all_inner_texts() == typed_totals != []

    file = {"name": "long.txt", "mimeType": "text/plain", "buffer": "猫が鬱 a blue hat ".encode() * 200}
    page.set_input_files(TAB + "[data-upload=file]", file)
    page.click(TAB + "[data-action=score]")
    expect(page.locator(TAB + "[data-action=score]")).to_be_hidden()
    file_totals = settle(page) and totals.all_inner_texts()
    said(pick_example(page), "file").reload()
    expect(undo(settle(page)).locator(TAB + "[data-slot=source]")).to_contain_text("long.txt")
    assert totals.all_inner_texts() == file_totals != typed_totals


def test_a_file_that_arrives_after_another_click_is_still_the_visitors_own(open_tiny):
    page, held = open_tiny("perplexity"), []
    page.route("**/play/upload", lambda route: held.append(route), times=1)
    file = {"name": "slow.txt", "mimeType": "text/plain", "buffer": b"a blue hat"}
    page.set_input_files(TAB + "[data-upload=file]", file)
    choose(page, compare="windows")
    held[0].continue_()
    expect(source := page.locator(TAB + "[data-slot=source]")).to_contain_text("slow.txt")
    undo(said(pick_example(settle(page)), "file"))
    expect(source).to_contain_text("slow.txt")


def test_a_score_comes_back_after_another_window_or_model_is_chosen(open_tiny):
    page = open_tiny("perplexity")
    totals = page.locator(TAB + "[data-total]:visible")
    page.click(TAB + "[data-field=show_window] summary")
    assert is_quiet(choose(choose(settle(page), window=4), window=0))  # A short text needs no button.
    page.fill(TAB + "[data-field=text]", "猫が鬱 a blue hat " * 200)
    page.click(TAB + "[data-action=score]")
    expect(page.locator(TAB + "[data-action=score]")).to_be_hidden()
    scored = settle(page) and totals.all_inner_texts()
    assert said(choose(page, window=4), "score") and totals.all_inner_texts() != scored
    assert undo(page) and totals.all_inner_texts() == scored
    page.select_option(TAB + "[data-field=model]", "built-in/english-ngram")
    assert undo(said(page, "score")) and totals.all_inner_texts() == scored and is_quiet(page)


def test_a_tokenizer_of_ones_own_comes_back_and_one_of_the_hosts_raises_no_notice(open_tiny, tiny_folder):
    page = go(open_tiny(), "tokenizers")
    lanes = page.locator(".lane:visible")
    count = lanes.count()
    page.set_input_files(TAB + "[data-upload=tokenizer_file]", tiny_folder / "tokenizer.json")
    expect(lanes).to_have_count(count + 1)
    settle(page).locator(".lane [data-action=remove]").first.dispatch_event("click")
    expect(lanes).to_have_count(count)
    assert is_quiet(page)
    own = lanes.last.inner_text()
    page.locator(".lane [data-action=remove]").last.dispatch_event("click")
    assert said(page, "tokenizer") and lanes.count() == count - 1
    assert undo(page) and lanes.last.inner_text() == own and is_quiet(page)


def test_samplings_examples_give_back_typed_texts_numbers_and_continuations(open_tiny):
    page = open_tiny("sampling")
    page.fill(TAB + "[data-field=a_text]:visible", "a red")
    choose(settle(page), section="continuations").click(TAB + "[data-action=write]")
    expect(page.locator(TAB + "[data-slot=greedy] li")).to_have_count(1)
    written = settle(page).inner_text(TAB + "[data-slot=greedy]")
    undo(said(pick_example(pick_example(page, 1), 2), "text"))
    assert page.inner_text(TAB + "[data-slot=greedy]") == written and is_quiet(page)

    numbers = page.locator(TAB + "[data-field=a_logits]:visible")
    pick_example(page, -1)
    numbers.fill("1, 2, 3")
    undo(said(pick_example(settle(page), -2), "text"))
    expect(numbers).to_have_value("1, 2, 3")


@pytest.mark.parametrize("link", ["li .row [data-action=open]", ".prose [data-action=open]"])
def test_a_run_comes_back_after_a_continuation_is_opened_in_generate(open_tiny, link):
    page = open_tiny()
    run = write(page, "a red hat", 1)
    choose(go(page, "sampling"), section="continuations").click(TAB + "[data-action=write]")
    expect(page.locator(TAB + "[data-slot=greedy] li")).to_have_count(1)
    settle(page).locator(f"{TAB}{link}:visible").last.click()
    expect(page.locator("#step")).to_be_visible()
    assert ids(said(page, "run")) != run
    assert ids(undo(go(page, "train"))) == run and page.is_visible("#step") and is_quiet(page)


def test_a_chat_and_the_run_beside_it_come_back_after_each_click_that_drops_them(chat):
    page, before = chat, conversation(chat)
    page.locator("[data-action=return_to]").first.click()
    assert conversation(undo(said(page, "chat"))) == before

    page.click("#ask-base")
    expect(page.locator(PROMPT)).to_have_value("Three?")
    assert conversation(undo(said(page, "text"))) == before

    use_tool(choose(go(page, "train"), section="ngram"), "projector")
    settle(page).click(TAB + "[data-action=use_ngram] >> nth=0")
    expect(page.locator("[data-panel=generate] select.models option:checked")).to_contain_text("3-gram")
    expect(said(page, "run").locator("#step")).to_be_visible()
    assert conversation(choose(page, mode="chat")) == before
    assert conversation(undo(page)) == before
    assert ids(choose(page, mode="continue")) == page.parked and is_quiet(page)


def test_what_was_made_after_the_click_comes_round_at_a_later_undo(open_tiny):
    page = open_tiny()
    first = write(page, "a red hat", 2)
    page.click("#reset")
    second = write(said(page, "run"), "a blue hat", 2)
    assert ids(undo(page)) == first
    assert ids(undo(page)) == second and is_quiet(page)


def test_a_lesson_is_undone_with_its_step_and_text_that_never_reached_the_server_comes_back(open_tiny):
    page = open_tiny(tolerate=["ERR_FAILED"])
    page.route("**/play/generate", lambda route: route.abort())
    page.fill(PROMPT, "a red hat")
    expect(page.locator("[data-panel=generate] .problem")).not_to_be_empty()
    page.unroute("**/play/generate")
    page.click("[data-for=lesson] summary")
    page.click("[data-value='\"temperature\"']")
    said(page, "text").click("#next-step")
    expect(page.locator(".lesson .place")).to_contain_text("2/")
    expect(undo(settle(page)).locator(PROMPT)).to_have_value("a red hat")
    expect(page.locator(".lesson")).to_have_count(0)
    assert is_quiet(page)


def test_a_double_click_moves_or_removes_one_step_and_undo_brings_it_back(open_tiny):
    page = open_tiny()
    page.click(".lessons summary")
    page.click(".lessons [data-for=builder]")
    steps = page.locator(".builder li [data-action=edit]")
    for count, question in enumerate(("A?", "B?", "C?"), 1):
        page.fill("#lesson-question", question)
        page.click("[data-tool=add-step]")
        expect(steps).to_have_count(count)
    page.locator(".builder [data-action=move_up]").last.dblclick()
    expect(steps).to_have_text(["1. A?", "2. C?", "3. B?"])
    assert is_quiet(page)
    page.locator(".builder [data-action=remove]").first.dblclick()
    expect(said(page, "step").locator(".builder li [data-action=edit]")).to_have_text(["1. C?", "2. B?"])
    undo(page)
    expect(steps).to_have_text(["1. A?", "2. C?", "3. B?"])
    assert is_quiet(page)


_LAYOUT = """() => [...document.querySelectorAll("header :is(h1, nav, .tools), [data-tab]")]
    .map((element) => Object.values(element.getBoundingClientRect().toJSON()).slice(0, 3))"""
_COVERED = """() => {
    const notice = document.querySelector(".undo"), box = notice.getBoundingClientRect();
    return [...document.querySelectorAll("button, summary, select, input, textarea")].filter((control) => {
        const { left, right, top, bottom } = control.getBoundingClientRect();
        const overlaps = left < box.right && right > box.left && top < box.bottom && bottom > box.top;
        return overlaps && control.checkVisibility() && !notice.contains(control);
    }).map((control) => control.outerHTML);
}"""


@pytest.mark.parametrize(("language", "width"), [("ja", 390), ("en", 360), ("ja", 1280)])
def test_the_notice_moves_nothing_and_covers_no_control(open_tiny, language, width):
    page = open_tiny(locale=language, width=width, height=500, details=True)
    if width == 1280:  # A class's bar shares the header.
        page.click("header .more summary")
        page.click('[data-live="open"]')
        page.locator(".short-code").press("Escape")
    write(page, "a red hat", 2)
    page.evaluate("scrollTo(0, 0)")
    layout = page.evaluate(_LAYOUT)
    page.dispatch_event("#reset", "click")
    assert said(page, "run", language).evaluate(_LAYOUT) == layout
    for shown in page.locator(".undo [data-kind]").all():
        shown.evaluate(
            "(shown) => [...shown.parentNode.children].map((each) => (each.hidden = each !== shown))"
        )
        assert page.evaluate(_COVERED) == []

    undo(page).evaluate("scrollTo(0, 200)")
    page.dispatch_event("#reset", "click")
    expect(said(page, "run", language).locator("#undo")).to_be_in_viewport()
    assert page.evaluate(_COVERED) == []
