"""A class presses the same button at once. Nothing here depends on how fast the machine is."""

import pytest

import playground as pg
from playground.tokens.groups import extents, groups
from playground.tokens.tokens import Tokens
from playground.ui.framework.texts import texts_in
from playground.ui.tabs.generate.distributions import distribution_of
from playground.ui.widgets import strip


@pytest.mark.parametrize("name", ["built-in/bytes", "built-in/unigram-bytes", "built-in/spaces"])
def test_remembered_cards_are_those_that_would_be_drawn_afresh(name):
    tokenizer, text = pg.load_tokenizer(name), " 猫 が  the 鬱 the cat 猫"
    ids = tokenizer.tokenize(text).ids
    typed = [tokenizer.tokenize(text[start:]) for start in range(len(text))]
    written = [
        Tokens.spelled_by(ids[first:stop], tokenizer.vocabulary, at_start=not first)
        for first in (0, 1, 2)
        for stop in range(len(ids))
    ]
    for n, tokens in enumerate(typed + written):
        t, extra = texts_in(("en", "ja")[n % 2]), lambda index, n=n: strip.Extra(note="ab"[n // 4 % 2])
        afresh = strip.cards(t, groups(tokens), extra, shift=n % 3)
        assert strip.clipped_cards(t, tokens, extents(tokens), extra, shift=n % 3) == afresh


def test_a_remembered_distribution_is_the_runs_own(tiny):
    start = tiny.start("the cat")
    runs = [start, start.step(), tiny.start("the").choose(*start.ids[len(tiny.start("the").ids) :])]
    for sampler in (pg.Sampler(), pg.Sampler(top_k=2), pg.Sampler(final_temperature=0.1, cooling_steps=2)):
        for run in runs:
            assert distribution_of(run, sampler).final.tolist() == run.distribution(sampler).final.tolist()
