"""The Tokenizers tab in a browser."""

from playwright.sync_api import expect

from tests.browser.driving import go, settle
from tests.test_tokens_files import WORK

GPT2, MBERT = ".lane:nth-child(1)", ".lane:nth-child(2)"


def opened(page, text):
    go(page, "tokenizers").fill("#compared", text)
    return settle(page)


def test_the_mouse_and_the_arrow_keys_light_the_same_text_in_the_other_strips(open_page):
    page = opened(open_page(), "雨 tomorrow")
    page.hover(f"{GPT2} .card:has-text('tomorrow')")
    expect(page.locator(f"{MBERT} .lit .glyph")).to_have_text(["␣", "tom", "##or", "##row"])
    page.focus(f"{MBERT} .strip")
    page.keyboard.press("ArrowRight")
    expect(page.locator(f"{GPT2} .lit .glyph")).to_have_text(["雨"])


def test_a_strip_scrolls_to_what_is_lit(open_page):
    page = opened(open_page(), "明日" * 150 + "雨")
    page.hover(f"{GPT2} .card:has-text('雨')")
    expect(page.locator(f"{MBERT} .lit")).to_be_in_viewport(ratio=0.9)


def test_on_a_phone_a_tap_lights_them_and_no_view_is_too_wide(open_page):
    page = opened(open_page(locale="ja", width=390, has_touch=True), "明日、雨")
    page.tap(f"{GPT2} .card:has-text('雨')")
    expect(settle(page).locator(f"{MBERT} .lit .glyph")).to_have_text(["雨"])
    for view in page.locator(".tokenizers-head .choice button").all():
        view.tap()
        assert settle(page).evaluate("document.documentElement.scrollWidth") <= 390


def test_a_shift_jis_file_goes_in_and_its_tokens_come_out(open_page):
    page = go(open_page(), "tokenizers")
    file = {"name": "雨.txt", "mimeType": "text/plain", "buffer": WORK.encode("cp932")}
    page.set_input_files('[data-panel="tokenizers"] [data-upload="file"]', file)
    page.get_by_role("checkbox", name="Leave out ruby").check()
    expect(page.locator(f"{MBERT} .glyph").first).to_have_text("一")
    with page.expect_download() as download:
        settle(page).click(f'{MBERT} [data-action="csv"]')
    assert download.value.suggested_filename == "tokens-mBERT.csv"
    assert download.value.path().read_text("utf-8-sig").splitlines()[1].endswith(",一,0xE4 0xB8 0x80,0,1,一")


def test_enter_adds_a_typed_tokenizer(open_page, tiny_folder):
    page = go(open_page(), "tokenizers")
    page.click(".lineup summary")
    page.fill('[data-field="tokenizer_name"]', str(tiny_folder))
    page.keyboard.press("Enter")
    expect(page.locator(".lane:nth-child(5) .about")).to_contain_text("Unigram with byte fallback")
