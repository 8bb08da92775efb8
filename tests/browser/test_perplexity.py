import json
import re
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.driving import go, settle

TAB = '[data-panel="perplexity"] '
TOTAL = TAB + '[data-slot="totals_a"] [data-total="total_bits"] .figure'


def test_typing_shades_the_tokens_and_a_click_explains_one(open_page):
    page = go(open_page(), "perplexity")
    page.fill(TAB + '[data-field="text"]', "The capital of Japan is Tokyo")
    cells = settle(page).locator(TAB + '[data-slot="strip_a"] .cell')
    expect(cells).to_have_count(6)
    shades = cells.evaluate_all("(all) => all.map((cell) => getComputedStyle(cell).backgroundColor)")
    bits = [float(note) for note in cells.locator(".note").all_inner_texts()]
    blue = [float(shade.strip(")").split()[3]) for shade in shades]
    assert blue[bits.index(max(bits))] == min(blue) < max(blue) == blue[bits.index(min(bits))]

    expect(page.locator(TAB + '[data-slot="strip_a"] .start')).to_be_visible()
    expect(page.locator(TAB + '[data-slot="expected"]')).to_be_hidden()
    cells.last.click()
    expect(page.locator(TAB + '[data-chart="expected"] .main-svg').first).to_be_visible()
    expect(page.locator(TAB + '[data-slot="expected"]')).to_contain_text("(rank 1)")
    with page.expect_download() as download:
        page.click(TAB + ">> text=JSON")
    (record,) = json.loads(Path(download.value.path()).read_text("utf-8"))
    expect(page.locator(TOTAL)).to_have_text(f"{record['total_bits']:.2f}")


def test_a_long_file_can_be_stopped_and_a_reload_keeps_the_part_without_going_on(open_page, tiny_folder):
    page = go(open_page(), "perplexity")
    page.select_option(TAB + '[data-field="model"]', str(tiny_folder))
    file = {"name": "long.txt", "mimeType": "text/plain", "buffer": "猫が鬱 a red hat ".encode() * 30_000}
    settle(page).set_input_files(TAB + '[data-upload="file"]', file)
    page.click(TAB + '[data-action="score"]')
    page.wait_for_selector(TAB + '.job progress:not([value="0"])')
    page.click(TAB + '[data-action="stop"]')
    page.wait_for_selector(TAB + '[data-action="score"]')
    total = settle(page).inner_text(TOTAL)
    page.reload()
    expect(settle(page).locator(TAB + '[data-action="score"]')).to_have_text("Continue")
    assert float(page.inner_text(TOTAL).replace(",", "")) >= float(total.replace(",", "")) > 0


def test_two_models_fit_a_phone_and_answer_a_touch(open_page):
    page = go(open_page(locale="ja", width=390, has_touch=True), "perplexity")
    page.tap(TAB + ">> text=モデルを比較")
    expect(settle(page).locator(TAB + ".verdict")).to_contain_text("比べられません")
    page.locator(TAB + '[data-slot="strip_b"] .cell').nth(5).tap()
    expect(page.locator(TAB + ".quote .came")).to_have_text("天")
    expect(page.locator(TAB + ".quote")).to_be_in_viewport(ratio=1)
    assert settle(page).evaluate("document.documentElement.scrollWidth") <= 390
    assert not re.search(r"\bE\d\b", page.inner_text(TAB + '[data-slot="strip_a"]'))
    page.select_option(TAB + '[data-field="model_b"]', page.input_value(TAB + '[data-field="model"]'))
    expect(page.locator(TAB + '[data-slot="strip_b"]')).to_be_hidden()
