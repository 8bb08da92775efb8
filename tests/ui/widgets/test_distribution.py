"""The chart of a distribution, as Generate, Sampling and `pg.show` build it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import playground as pg
from playground.tokens.display.labels import label_text
from playground.ui.framework.charts import Display
from playground.ui.framework.texts import texts_in
from playground.ui.widgets.changes import ChangeView
from playground.ui.widgets.distribution import Candidate, DistributionView

SAMPLERS = st.builds(
    pg.Sampler,
    temperature=st.sampled_from([0, 0.001, 0.5, 1, 2]),
    top_k=st.integers(0, 30),
    top_p=st.sampled_from([0, 0.5, 0.9, 1]),
    min_p=st.sampled_from([0, 0.05, 0.5]),
    order=st.sampled_from(["transformers", "llama.cpp"]),
)
LOGITS = st.lists(st.integers(-30, 30).map(lambda z: z / 10) | st.just(-np.inf), max_size=40)


def charts_of(d, count, display):
    view = DistributionView(texts_in("en"), display, d, lambda n: Candidate(label_text(f"#{n}")))
    return view.bars(count), view.brackets(count), view.brackets(count, beside_others=True)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(SAMPLERS, LOGITS, st.integers(1, 10), st.builds(Display, narrow=st.booleans()))
def test_what_is_blue_is_exactly_what_can_be_drawn_and_the_rest_says_why(sampler, logits, count, display):
    d = sampler.apply([0, *logits])
    for chart in charts_of(d, count, display):
        bars, start = chart.data[0], 0
        for n, (name, *_) in enumerate(chart.table.rows):
            size = 1 if name.startswith("#") else int(name.split()[0])
            (is_drawable,) = set((d.final[d.order[start : start + size]] > 0).tolist())
            start += size
            assert (bars["marker"]["color"][n] == display.palette.accent) == is_drawable
            assert (bars["marker"]["opacity"][n] == 1) == is_drawable
            assert ("Cut by: " in bars["hovertext"][n]) != is_drawable
        assert start == np.isfinite(d.logits).sum()
        written = " ".join(chart.data[1]["text"])
        assert ("cut by" in written) == (np.count_nonzero(d.final) < start)


def test_a_row_inside_both_sets_that_the_chain_cuts_says_so():
    d = pg.Sampler(top_k=2, top_p=0.6).apply(np.log([0.5, 0.2, 0.18, 0.12]))
    for chart in charts_of(d, 4, Display())[::2]:
        assert [row[3:5] for row in chart.table.rows[:3]] == [
            ["in both", ""],
            ["in both", "top-p, which counts what top-k left as 100%"],
            ["in neither", "top-k"],
        ]
        texts = chart.data[1]
        (y,) = (y for y, text in zip(texts["y"], texts["text"], strict=True) if "cut by top-p" in text)
        assert y == pytest.approx(chart.data[0]["y"][1], abs=1)


@pytest.mark.parametrize(("top_k", "headings"), [(2, 1), (3, 1), (4, 2), (6, 1)])
def test_tokens_that_fell_share_a_heading_unless_another_row_parts_them(top_k, headings):
    sampler = pg.Sampler(top_k=top_k, top_p=1)
    after, before = sampler.apply([6, 5, 4, 3, 2, 1]), sampler.apply([0, 0, 9, 0, 9, 0])
    view = DistributionView(texts_in("en"), Display(), after, lambda n: Candidate(label_text(f"#{n}")))
    chart = ChangeView.of(view, before, is_masked=False).brackets(2)
    assert chart.data[1]["text"].count("Fell the most") == headings
