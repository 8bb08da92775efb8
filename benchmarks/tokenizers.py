"""The Tokenizers tab."""

import tempfile
import time
from pathlib import Path

import tokenizers

import playground as pg
from benchmarks.harness import Row, painted, press, timed
from playground.resources import hub
from playground.resources.corpus import corpus
from tests.browser.driving import go, settle

NAMES = (
    "openai-community/gpt2",
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/xlm-roberta-base",
    "google-t5/t5-small",
)
LAST_LANE = ".lane:nth-child(4)"
TYPED = "abcdefghijklmnopq"


def measure(bench):
    novel = pg.read_text(bench.novel) if bench.novel else corpus("ja") * 16
    with bench.page() as page:
        go(page, "tokenizers").click(f"{LAST_LANE} .remove")
        settle(page).click(".lineup summary")
        page.click(f".lineup [data-value*='{NAMES[-1]}']")
        keystrokes = {
            "at the end of 200 Japanese characters": _keystroke(page, "ja", "End"),
            "at the start of 200 Japanese characters": _keystroke(page, "ja", "Home"),
            "at the end of 200 English characters": _keystroke(page, "en", "End"),
        }
        tenth, whole = _first_page(page, novel[: len(novel) // 10]), _first_page(page, novel)
        turned = painted(
            page, lambda n: page.click('[data-needs="later"]'), ".lane:first-child .strip", repeats=5
        )
    for where, ours in keystrokes.items():
        yield Row(f"Keystroke {where}, four tokenizers", ours, bench.baseline_slider(), faster=5)
    raw = sum(_raw(name, novel) for name in NAMES)
    name = f"Counts and first page of {len(novel):,} characters, four tokenizers"
    yield Row(name, whole, raw, "tokenizers library", under=round(2 * raw + 500))
    yield Row("Ten times the text", whole, tenth, "a tenth", within=10)
    yield Row("Next page", turned)


def _keystroke(page, language, where):
    settle(page).fill("#compared", corpus(language)[:200])
    settle(page).keyboard.press(f"Control+{where}")
    return painted(page, lambda n: press(page, TYPED[n]), '[data-slot="extent"]')


def _first_page(page, text):
    """From choosing the file until the last lane is painted."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "novel.txt").write_text(text, "utf-8")
        total = f"document.querySelector('{LAST_LANE} .figure').textContent"
        before, start = settle(page).evaluate(total), time.perf_counter()
        page.set_input_files('[data-panel="tokenizers"] [data-upload="file"]', path)
        page.wait_for_function(f"(before) => {total} !== before", arg=before)
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        return 1000 * (time.perf_counter() - start)


def _raw(name, text):
    library = tokenizers.Tokenizer.from_file(str(hub.fetch_tokenizer(name)))
    library.no_truncation()
    return timed(lambda: library.encode(text, add_special_tokens=False).ids, 3)
