"""The host opens a model by its path."""

import shutil

from playwright.sync_api import expect

from tests.browser.driving import settle


def test_the_pickers_last_option_asks_for_a_name(open_page, tiny_folder, tmp_path):
    folder = shutil.copytree(tiny_folder, tmp_path / "my model")
    page = open_page()
    picker = page.locator('[data-panel="generate"] select[data-field="model"]')
    box, before = page.locator("#opening input"), picker.input_value()
    expect(box).to_be_hidden()

    picker.select_option(label="Open by name…")
    box.press("Escape")
    expect(picker).to_have_value(before)

    picker.select_option(label="Open by name…")
    box.fill(f"{folder}s")
    box.press("Enter")
    expect(page.locator('[data-panel="generate"] .problem')).to_contain_text("neither a folder")
    expect(picker).to_have_value(before)

    picker.select_option(label="Open by name…")
    expect(box).to_have_value(f"{folder}s")
    box.fill(f' "{folder}"')
    box.press("Enter")
    expect(picker).to_have_value(str(folder))
    settle(page)
    picker.select_option(before)
    settle(page)
    expect(picker).to_contain_text("my model")
