"""The Sampling tab and batches of samples."""

import statistics

import playground as pg
from benchmarks.harness import Row, painted, prompt_of, slide, timed
from tests.browser.driving import go, settle

TAB = '[data-panel="sampling"]'
SETTINGS = {"temperature": 1.0, "top_k": 40, "top_p": 0.9}
TOKENS = 32


def measure(bench):
    yield from _page(bench)
    one, eight = _samples(bench, 1), _samples(bench, 8)
    yield Row("8 samples of 32 tokens", eight, one, "one sample", within=2.5)
    yield Row("8 samples of 32 tokens", eight, _generate(bench, 8), "batched generate", within=1)


def _page(bench):
    def moved(chart):
        act = slide(page, f'{TAB} .knobs [type=range][data-field="temperature"]')
        return painted(page, act, f'{TAB} [data-chart="{chart}"] .bars .point path')

    with bench.page() as page:
        go(page, "sampling")
        for side, skip in (("a", 0), ("b", 100)):
            page.fill(f'{TAB} [data-field="{side}_text"]:visible', prompt_of(32, skip))
        settle(page)
        both = moved("b")  # The second panel is painted last.
        page.click(f"{TAB} .sections >> text=Temperature")
        settle(page)
        heat = moved("middle")
    yield Row("Slider with both panels, 32 tokens", both, bench.baseline_slider(32), faster=5)
    yield Row("Slider among three temperatures", heat)


def _samples(bench, count):
    """Every try has a prompt that nothing has cached."""

    def once(n):
        prompt, sampler = prompt_of(16, 200 + 20 * (n + 5 * count)), pg.Sampler(**SETTINGS)
        return timed(lambda: bench.model.sample(prompt, sampler, count=count, tokens=TOKENS, seed=n), 1)

    bench.model.sample("To warm up", count=count, tokens=2)
    return statistics.median(map(once, range(5)))


def _generate(bench, count):
    import torch

    ids = torch.tensor([bench.model.start(prompt_of(16)).ids])
    options = {"do_sample": True, "num_return_sequences": count, "max_new_tokens": TOKENS, **SETTINGS}
    return timed(lambda: bench.bare.generate(ids, attention_mask=torch.ones_like(ids), **options), 3)
