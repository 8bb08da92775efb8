"""The host picks one of Ollama's models, and a file that makes llama.cpp abort leaves the server running."""

from playwright.sync_api import expect

from tests.browser.driving import serving, settle
from tests.gguf_files import add_to_ollama, needs_llama_cpp, write_random


@needs_llama_cpp
def test_the_host_picks_one_of_ollamas_models(browser, tmp_path):
    data = write_random(tmp_path / "cat.gguf", quantised=True).read_bytes()
    add_to_ollama(tmp_path, "registry.ollama.ai/library/cat/4b", model=data)
    add_to_ollama(tmp_path, "registry.ollama.ai/library/bad/4b", model=data.replace(b"<0x0A>", b"<0x0B>"))
    environment = {"OLLAMA_MODELS": str(tmp_path), "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    with serving(env=environment) as server, browser.new_page(locale="en") as page:
        page.set_default_timeout(90_000)
        page.goto(server.url)
        tab = settle(page).locator('[data-tab][data-panel="generate"]')
        picker = tab.locator('[data-slot="models"]')
        expect(picker.locator('optgroup[label="On this computer"] option')).to_have_count(2)

        picker.select_option("ollama:bad:4b")
        expect(tab.locator(".problem")).to_contain_text("llama.cpp stopped on ollama:bad:4b")
        picker.select_option("ollama:cat:4b")
        expect(tab.locator('[data-slot="models-note"]')).to_have_text("Figures of the quantised model (Q4_0)")
        settle(page).click("#step")
        expect(tab.locator('[data-slot="counts"]')).to_contain_text("1 generated")
