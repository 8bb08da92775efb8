import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.driving import go, settle

TAB = '[data-panel="train"] '


def section(page, name):
    page.click(TAB + f"""[data-set='{{"section": "{name}"}}']""")
    return settle(page)


def test_an_ngram_is_followed_by_its_counts_and_then_steps_in_generate(open_page):
    page = section(go(open_page(locale="ja"), "train"), "ngram")
    page.fill("#ngram-context", "今日の天")
    settle(page).click(TAB + '.count-table [data-action="choose"]')
    expect(page.locator(TAB + '[data-slot="context"] .glyph').last).to_have_text("気")
    page.select_option(TAB + '[data-field="smoothing"]', "none")
    expect(page.locator("#ngram-perplexity")).to_have_text("∞")

    page.click(TAB + '[data-action="use_ngram"] >> nth=0')
    expect(page.locator('[data-panel="generate"] select.models option:checked')).to_contain_text("3-gram")
    settle(page).click("#step")
    expect(page.locator("#tokens .glyph").last).to_have_text("気")


def test_a_trained_tokenizer_joins_the_lineup_and_a_trained_model_follows_to_every_tab(open_page):
    page = go(open_page(), "tokenizers")
    page.fill("#compared", "my own text")
    section(go(settle(page), "train"), "tokenizer").click(TAB + '[data-action="use_tokenizer"] >> nth=0')
    for name in ("GPT-2", "1,000 · English text"):
        expect(page.locator('[data-panel="tokenizers"]')).to_contain_text(name, use_inner_text=True)
    expect(page.locator("#compared")).to_have_value("my own text")

    section(go(settle(page), "train"), "ngram").click(TAB + '[data-action="use_ngram"] >> nth=1')
    chosen = '[data-tab]:not([hidden]) [data-field="model"] option:checked'
    expect(page.locator(chosen)).to_contain_text("3-gram")
    expect(go(settle(page), "perplexity").locator(chosen)).to_contain_text("3-gram")


def test_neural_training_draws_its_losses_live_and_stops(open_page):
    page = section(go(open_page(), "train"), "neural")
    page.click(TAB + '[data-action="start"]:visible')
    page.wait_for_function("document.querySelector('[data-chart=loss] .plot').data.at(-2).x.length > 1")
    page.click(TAB + '[data-action="stop"]:visible')
    expect(settle(page).locator(TAB + '[data-action="start"]:visible')).to_have_text("Carry on")
    expect(page.locator(TAB + '[data-slot="progress"]')).to_be_empty()
    expect(page.locator("#verdict")).to_contain_text("So far")
    page.click(TAB + '[data-action="show_embeddings"]')
    expect(page.locator(TAB + '[data-slot="neighbours"]')).to_contain_text("your own network")


@pytest.mark.parametrize("visitor", [{"locale": "ja", "width": 390}, {"color_scheme": "dark"}])
def test_every_section_fits_and_has_no_serious_accessibility_finding(open_page, visitor):
    page, findings = go(open_page(**visitor), "train"), []
    for name in ("tokenizer", "ngram", "neural", "embeddings"):
        assert section(page, name).inner_text(TAB + ".problem") == ""
        assert page.evaluate("document.documentElement.scrollWidth") <= visitor.get("width", 1280)
        findings += [
            (name, violation["id"], node["html"][:120])
            for violation in Axe().run(page, context=TAB).response["violations"]
            for node in violation["nodes"][:3]
            if violation["impact"] in ("serious", "critical")
        ]
    assert findings == []
