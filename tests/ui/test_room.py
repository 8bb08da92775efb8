"""A class presses the same button at once. Nothing here depends on how fast the machine is."""

import gc
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import tokenizers

import playground as pg
from playground.corpus import corpus
from playground.generation.run import Run
from playground.problems import Problem
from playground.runtime.admission import Quota
from playground.runtime.cache import MB, lazy
from playground.tokens import why
from playground.tokens.display.groups import extents, groups
from playground.tokens.isolated import IsolatedTokenizer
from playground.tokens.tokens import Tokens
from playground.ui.framework import tasks
from playground.ui.framework.library import tokens_of
from playground.ui.framework.texts import texts_in
from playground.ui.host import limits
from playground.ui.host.host import Host
from playground.ui.tabs.generate.distributions import distribution_of
from playground.ui.tabs.tokenizers import uploads
from playground.ui.widgets import strip
from tests.long_work import others_at_work
from tests.standins import unigram_tokenizer
from tests.visitor import Visitor


@pytest.mark.parametrize("name", ["built-in/bytes", "built-in/unigram-bytes", "built-in/spaces"])
def test_cached_cards_are_those_that_would_be_drawn_afresh(name):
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


@pytest.mark.parametrize("name", ["built-in/bytes", "built-in/unigram-bytes", "built-in/spaces"])
def test_a_long_texts_page_is_made_once_and_looks_like_any_other(host, name, monkeypatch):
    def page_2():
        visitor = Visitor(host, "tokenizers").edit(tokenizers=[name], text=corpus("ja")[:6000])
        return visitor.act("turn", 1).html["strip-0"]

    first = page_2()
    with monkeypatch.context() as patch:
        patch.delattr(strip, "clipped_cards")
        assert page_2() == first
    monkeypatch.setattr(strip, "_LONG_TEXT", 10**6)
    assert page_2() == first


def test_a_cached_distribution_is_the_runs_own(tiny):
    start = tiny.start("the cat")
    runs = [start, start.step(), tiny.start("the").choose(*start.ids[len(tiny.start("the").ids) :])]
    for sampler in (pg.Sampler(), pg.Sampler(top_k=2), pg.Sampler(final_temperature=0.1, cooling_steps=2)):
        for run in runs:
            assert distribution_of(run, sampler).final.tolist() == run.distribution(sampler).final.tolist()


def test_a_class_with_one_prompt_computes_its_distribution_once(tiny, monkeypatch):
    computed, distribution = [], Run.distribution

    def slowly(run, sampler):
        computed.append(1)
        time.sleep(0.05)
        return distribution(run, sampler)

    monkeypatch.setattr(Run, "distribution", slowly)
    runs = [tiny.start("all at once", seed=seed) for seed in range(8)]
    with ThreadPoolExecutor(8) as threads:
        shown = list(threads.map(distribution_of, runs, [pg.Sampler()] * 8))
    assert (len(set(map(id, shown))), computed) == (1, [1])


def test_long_texts_that_differ_only_at_the_end_share_no_result():
    tokenizer = pg.load_tokenizer("built-in/bytes")
    assert [tokens_of(tokenizer, "a" * 60_000 + end).ids[-1] for end in "bcb"] == list(b"bcb")


def test_arriving_bytes_are_bounded_and_given_back():
    quota = Quota(10)
    with quota.share() as take:
        take(6)
        with pytest.raises(Problem, match="too much"), quota.share() as other:
            other(4)
            other(1)
        take(4)
    with quota.share() as take:
        take(10)


class WaitingStudent(Visitor):
    def __init__(self, host, tab):
        super().__init__(host, tab)
        self.is_third = threading.Event()

    def _apply(self, patch):
        super()._apply(patch)
        if "2 visitors are ahead of you" in patch.get("html", {}).get("progress", ""):
            self.is_third.set()


def test_the_nearest_words_are_shown_before_the_rest_are_measured_and_no_finding_with_them(
    visit, monkeypatch
):
    monkeypatch.setattr(tasks, "_RENDER_EVERY", -1)
    visitor = visit("generate", prompt="a red hat and the cat sat on a mat in the sun", why_open=True)
    first, *_, last = (patch["html"]["why"] for patch in visitor.patches if "why" in patch.get("html", {}))
    assert "sun" in first and "hat" not in first and "one word after another" in first
    assert "hat" in last and "one word after another" not in last


def test_by_character_is_computed_once_for_all_and_shows_the_place_in_the_queue(host, monkeypatch):
    computed, next_characters = [], Run.next_characters
    monkeypatch.setattr(Run, "next_characters", lambda run: computed.append(1) or next_characters(run))
    students = [WaitingStudent(host, "generate") for _ in range(8)]

    def ask(student):
        return student.edit(prompt="a full room", details=True, view="character")

    with ThreadPoolExecutor(8) as threads:
        with others_at_work("medium"):
            served = threads.map(ask, students)
            assert all(student.is_third.wait(60) for student in students)
        assert len({(student.facts["top_character"], student.text("progress")) for student in served}) == 1
    assert len(computed) == 1
    for student in students:  # The place in the queue is taken down before the answer comes.
        served = next(patch for patch in student.patches if patch.get("html", {}).get("progress") == "")
        assert "top_character" not in served.get("facts", {})


@pytest.mark.parametrize("tab", ["tokenizers", "perplexity"])
def test_a_long_text_waits_its_turn_to_be_tokenized_and_a_short_one_does_not(host, tab, monkeypatch):
    monkeypatch.setattr(limits, "PROMPT_CHARACTERS", 5_000)
    fields = {"tokenizers": ["built-in/bytes"]} if tab == "tokenizers" else {}
    student = WaitingStudent(host, tab)
    with ThreadPoolExecutor(1) as thread:
        with others_at_work("heavy"):
            assert Visitor(host, tab).edit(text="short", **fields).problem is None
            reading = thread.submit(student.edit, text=f"{tab} in turn. " * 500, **fields)
            assert student.is_third.wait(60) and not reading.done()
        assert (reading.result().problem, student.text("progress")) == (None, "")


def test_a_lazy_property_that_many_ask_for_at_once_is_computed_once():
    computed, all_asking = [], threading.Barrier(8)

    class Pipeline:
        @lazy
        def built(self):
            computed.append(1)
            time.sleep(0.05)
            return 7

    def ask(pipeline):
        all_asking.wait()
        return pipeline.built

    with ThreadPoolExecutor(8) as threads:
        assert (list(threads.map(ask, [Pipeline()] * 8)), computed) == ([7] * 8, [1])


def test_a_large_uploaded_tokenizer_is_loaded_once_apart_and_charged_what_it_takes(host, monkeypatch):
    monkeypatch.setattr(uploads, "_SMALL", 0)
    library, text = unigram_tokenizer(), "the cat 鬱 sat"
    before = set(psutil.Process().children())
    with monkeypatch.context() as patch:
        patch.setattr(host, "store", Host(host.settings).store)
        kept = []
        for _ in range(3):
            visitor = Visitor(host, "tokenizers").edit(tokenizers=[], text=text)
            name = visitor.library.keep("file", "t.json", library.to_str().encode(), 1, "one file")
            assert visitor.edit(tokenizer_file=name).problem is None
            kept += visitor.library.owned("tokenizer")
        (child,) = set(psutil.Process().children()) - before
        assert len({id(item.value) for item in kept}) == 1
        assert kept[0].nbytes == pytest.approx(child.memory_info().rss, rel=0.2)

        tokenizer, ids = kept[0].value, library.encode(text, add_special_tokens=False).ids
        assert tokenizer.tokenize(text).ids == tokenizer.encode_batch([text])[0] == ids
        assert tokenizer.tokenize("a</s>", as_library=True).ids == library.encode("a</s>").ids
        assert list(why.explain(tokenizer, text).ids) == ids
        with pytest.raises(Problem, match="lone surrogate"):
            tokenizer.tokenize("\ud800")
    del kept, tokenizer
    gc.collect()
    assert not child.is_running()


def test_a_tokenizer_that_outgrows_its_limit_is_refused_and_leaves_no_process():
    pieces = [("<unk>", 0.0), *((f"{n:05}" + "x" * 200, -1.0) for n in range(5000))]
    spec = json.loads(tokenizers.Tokenizer(tokenizers.models.Unigram(pieces[:1], 0)).to_str())
    spec["model"]["vocab"] = pieces
    before = set(psutil.Process().children())
    with pytest.raises(Problem, match="takes more than 100 MB"):
        IsolatedTokenizer({"t.json": json.dumps(spec).encode()}, 100 * MB)
    assert set(psutil.Process().children()) <= before
