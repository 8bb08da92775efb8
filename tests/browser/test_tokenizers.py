"""The Tokenizers tab in a browser."""

import pytest
from playwright.sync_api import expect

from playground.ui.classroom import links
from tests import texts
from tests.browser.driving import settle
from tests.texts import WORK

GPT2, MBERT = ".lane:nth-child(1)", ".lane:nth-child(2)"


@pytest.fixture
def opened(open_page, server):
    def open_tab(text="", **options):
        fields = {"tokenizers": [texts.GPT2, "google-bert/bert-base-multilingual-cased"], "text": text}
        return open_page(f"{server.url}#{links.encode('tokenizers', fields)}", **options)

    return open_tab


def test_the_mouse_and_the_arrow_keys_light_the_same_text_in_the_other_strips(opened):
    page = opened("雨 tomorrow")
    page.hover(f"{GPT2} .card:has-text('tomorrow')")
    expect(page.locator(f"{MBERT} .lit .glyph")).to_have_text(["␣", "tom", "##or", "##row"])
    page.focus(f"{MBERT} .strip")
    page.keyboard.press("ArrowRight")
    expect(page.locator(f"{GPT2} .lit .glyph")).to_have_text(["雨"])


def test_a_strip_scrolls_to_what_is_lit(opened):
    page = opened("明日" * 150 + "雨")
    page.hover(f"{GPT2} .card:has-text('雨')")
    expect(page.locator(f"{MBERT} .lit")).to_be_in_viewport(ratio=0.9)


def test_on_a_phone_a_tap_lights_them_and_no_view_is_too_wide(opened):
    page = opened("明日、雨", locale="ja", width=390, has_touch=True)
    page.tap(f"{GPT2} .card:has-text('雨')")
    expect(settle(page).locator(f"{MBERT} .lit .glyph")).to_have_text(["雨"])
    for view in page.locator(".tokenizers-head .choice button").all():
        view.tap()
        assert settle(page).evaluate("document.documentElement.scrollWidth") <= 390


def test_a_shift_jis_file_goes_in_and_its_tokens_come_out(opened):
    page = opened()
    file = {"name": "雨.txt", "mimeType": "text/plain", "buffer": WORK.encode("cp932")}
    page.set_input_files('[data-panel="tokenizers"] [data-upload="file"]', file)
    page.get_by_role("checkbox", name="Leave out ruby").check()
    expect(page.locator(f"{MBERT} .glyph").first).to_have_text("一")
    settle(page).click(f"{MBERT} summary")
    with page.expect_download() as download:
        page.click(f'{MBERT} [data-action="csv"]')
    assert download.value.suggested_filename == "tokens-mBERT.csv"
    assert download.value.path().read_text("utf-8-sig").splitlines()[1].endswith(",一,0xE4 0xB8 0x80,0,1,一")


def test_the_menu_stays_open_while_picking_and_enter_adds_a_typed_tokenizer(opened, tiny_folder):
    page = opened()
    page.click(".lineup summary")
    for name in ("Bytes", "Characters"):
        page.get_by_role("button", name=name, exact=True).click()
        settle(page)
    page.fill('[data-field="tokenizer_name"]', str(tiny_folder))
    page.keyboard.press("Enter")
    expect(page.locator(".lane:nth-child(5) .lane-tools")).to_contain_text("Unigram with byte fallback")


def test_several_files_open_at_once_as_a_corpus(opened):
    page = opened()
    page.get_by_role("button", name="On a corpus").click()
    files = {"a.jsonl": b'{"text": "Hello", "title": "One two"}', "b.txt": b"Hello world"}
    uploads = [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()]
    settle(page).set_input_files('[data-upload="corpus_upload"]', uploads)
    expect(page.locator('[data-slot="cheapest"]')).to_contain_text("GPT-2, with 3 tokens")
    settle(page).get_by_text("Field: text (a guess)").click()
    page.get_by_role("button", name="title", exact=True).click()
    expect(page.locator('[data-slot="cheapest"]')).to_contain_text("GPT-2, with 4 tokens")
