"""Scoring a text."""

import statistics
import sys
from pathlib import Path

from benchmarks.harness import Row, painted, press, prompt_of, timed
from tests.browser.driving import go, settle

TAB = '[data-panel="perplexity"] '


def measure(bench):
    bench.model.score(prompt_of(300, skip=2000))
    for tokens, window in ((32, 1024), (1000, 1024), (2000, 1024), (200, 8)):
        ours, bare = _scoring(bench, tokens, window)
        yield Row(f"Score {tokens:,} tokens, window {window:,}", ours, bare, "bare passes", within=1.15)
    if sys.platform == "linux":
        short, long = (_peak_memory(bench, tokens) for tokens in (1500, 4000))
        yield Row("Peak memory, scoring 4,000 tokens", long, short, "1,500 tokens", "MB", within=1.05)
    with bench.page() as page:
        go(page, "perplexity").fill(TAB + '[data-field="text"]', prompt_of(32))
        settle(page).focus(TAB + '[data-field="text"]')
        page.keyboard.press("Control+End")
        typed = painted(page, lambda n: press(page, " and then we went home"[n]), TAB + ".totals")
        yield Row("One more character until the new score, 32 tokens", typed)


def _scoring(bench, tokens, window):
    """Each try has a text of its own, so that none finds its start in the cache."""
    pairs = []
    for skip in range(1, 4):
        text = prompt_of(tokens, skip=100 * skip + tokens // 30)
        ours = timed(lambda text=text: bench.model.score(text, window=window), 1)
        pairs.append((ours, timed(lambda text=text: _bare(bench, text, window), 1)))
    return map(statistics.median, zip(*pairs, strict=True))


def _bare(bench, text, window):
    """A pass for each position of the window, for the logits that are new in it and nothing more."""
    import torch

    ids = torch.tensor([bench.model.start(text).ids])
    first, start = 1, 0
    with torch.inference_mode():
        while first < ids.shape[1]:
            end = min(start + window + 1, ids.shape[1])
            bench.bare(ids[:, start : end - 1], use_cache=False, logits_to_keep=end - first)
            first, start = end, start + window // 4


def _peak_memory(bench, tokens):
    Path("/proc/self/clear_refs").write_text("5")  # Resets this process's peak.
    bench.model.score(prompt_of(tokens))
    status = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024
