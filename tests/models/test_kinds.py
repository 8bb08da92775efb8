"""A kind of model that the project does not know, added as the docs say and served by a host."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest

import playground as pg
from playground.cli.serve import parse
from playground.models import kinds
from playground.resources import hub
from playground.ui.host import limits
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from tests.project import ROOT, blocks
from tests.visitor import Visitor


@pytest.fixture
def uniform(monkeypatch):
    """The docs' example, registered for one test, in which the hub must not be asked about it."""
    monkeypatch.setattr(kinds, "_KINDS", dict(kinds._KINDS))
    monkeypatch.setattr(hub, "fetch", lambda name, *_, **__: pytest.fail(f"the hub was asked for {name}"))
    names = {}
    exec(next(code for code in blocks(ROOT / "docs/engine.md", "python") if "register_model" in code), names)
    return names["Uniform"]


def test_a_host_serves_a_registered_kind_to_visitors(uniform):
    host = Host(parse(["--lan", "--model", "uniform/bytes"], {})[0])
    visitor = Visitor(host, "generate", trusted=False).edit(prompt="ab").act("step")
    assert (visitor.problem, visitor.scene["model"]) == (None, "uniform/bytes")
    assert visitor.charts["next"]
    scored = Visitor(host, "perplexity", trusted=False).edit(text="hello")
    assert float(scored.facts["perplexity"]) == pytest.approx(256, abs=0.5)


def test_a_registered_kind_needs_no_download_and_is_no_tokenizer(uniform, monkeypatch):
    monkeypatch.setattr("playground.ui.host.host.download_tokenizer", lambda name: None)
    host = Host(parse(["--lan", "--model", "uniform/bytes"], {})[0])
    assert host.download() == {}
    assert "uniform/bytes" not in host.tokenizers(trusted=True)
    for offer, name in ((host.tokenizer, "uniform/bytes"), (host.model, "uniform/other")):
        with pytest.raises(ValueError, match="does not offer"):
            offer(name, trusted=False)


def test_the_later_of_two_matching_patterns_wins(uniform):
    pg.register_model("uniform/one", lambda name: uniform("the later"))
    assert [pg.load_model(name).name for name in ("uniform/one", "uniform/two")] == [
        "the later",
        "uniform/two",
    ]


@pytest.fixture
def repeater(uniform):
    """A kind that gives the last token again half of the time, and records what is asked of it."""

    class Repeater(uniform):
        def __init__(self, name):
            super().__init__(name)
            self.asked, self.cleared, self.meanwhile = [], 0, lambda: None

        def predict(self, contexts):
            self.asked += contexts
            self.meanwhile()
            return [np.where(np.arange(256) == context[-1], np.log(255), 0) for context in contexts]

        def clear_caches(self):
            self.cleared += 1

    pg.register_model("repeater/*", Repeater)
    return Repeater


def served(host, name="repeater/a"):
    return host.model(name, trusted=True).result.result().predictor


def test_a_kind_is_asked_once_for_each_context_however_the_sliders_move(repeater):
    host = Host(Settings(models=("repeater/a",)))
    visitor = Visitor(host, "generate").edit(prompt="ab", details=True).act("step")
    visitor.edit(temperature=0.5).edit(top_k=3).act("back").edit(top_p=0.5)
    asked = served(host).asked
    assert (visitor.problem, asked.count(tuple(b"ab"))) == (None, 1)
    assert len(asked) == len(set(asked))


def test_a_kind_is_asked_once_when_many_want_one_context_together(repeater):
    model, all_started = pg.Model(repeater("unregistered")), threading.Barrier(9)
    model.predictor.meanwhile = lambda: threading.Event().wait(0.05)
    with ThreadPoolExecutor(9) as threads:
        list(threads.map(lambda _: (all_started.wait(), model.start("ab").logits), range(9)))
    assert model.predictor.asked == [tuple(b"ab")]


def test_two_models_never_get_each_others_logits(repeater, uniform):
    logits = [pg.Model(kind("same name")).start("a").logits for kind in (repeater, uniform)]
    assert [row.max() for row in logits] == [np.log(255), 0]


def test_a_kind_obeys_the_hosts_window(repeater):
    host = Host(parse(["--model", "repeater/a", "--window", "8"], {})[0])
    Visitor(host, "generate").edit(prompt="abcdefgh" * 3).act("step")
    Visitor(host, "perplexity").edit(text="abcdefghij" * 3)
    assert max(map(len, served(host).asked)) == 8


def test_a_window_that_is_a_property_is_capped_too(uniform):
    class Computed(pg.Predictor):
        name, tokenizer, empty_id, nbytes = "computed", pg.load_tokenizer("built-in/bytes"), 0, 0
        window = property(lambda self: 100)
        predict = uniform.predict

    pg.register_model("computed", lambda _: Computed())
    assert [len(pg.load_model("computed", window=n).start("a" * 100).context) for n in (100, 1024)] == [
        100,
        100,
    ]
    assert len(pg.load_model("computed", window=8).start("a" * 100).context) <= 8


def test_a_registered_ngram_under_a_smaller_window_is_the_ngram_of_that_window(uniform):
    text = "the cat sat on the mat and the cat sang on the map"
    pg.register_model("six", lambda _: pg.train_ngram(text, 6).predictor)
    capped, five = pg.load_model("six", window=4), pg.train_ngram(text, 5)
    assert capped.score(text).surprisal == pytest.approx(five.score(text).surprisal)


def test_a_kind_with_only_predict_is_scored(repeater):
    score = pg.load_model("repeater/a").score("aab" * 7)
    other = np.log2(2 * 255)
    assert score.surprisal == pytest.approx([other, 1, other] * 7)
    assert score.entropy == pytest.approx([(1 + other) / 2] * 21)


def test_a_kind_may_have_a_read_of_its_own_and_be_frozen(uniform):
    @dataclass(frozen=True)
    class Reader(pg.Predictor):
        name: str
        tokenizer, window, empty_id, nbytes = pg.load_tokenizer("built-in/bytes"), 4096, 0, 0
        predict = uniform.predict

        def read(self, ids, first):
            yield pg.TokenScores(surprisal=np.full(len(ids) - first, 3), entropy=np.zeros(len(ids) - first))

    pg.register_model("reader", Reader)
    model = pg.load_model("reader")
    assert (model.score("hello").total_bits, len(model.start("a").step().chosen)) == (15, 1)


def test_a_kinds_caches_are_cleared_only_when_it_is_idle(repeater, monkeypatch):
    host = Host(Settings(models=("repeater/a",)))
    predictor = served(host)
    host.expire()
    monkeypatch.setattr(limits, "IDLE_SECONDS", 0)
    predictor.meanwhile = host.expire
    pg.Model(predictor).start("ab").step()
    pg.Model(predictor).score("cd")
    assert (predictor.cleared, predictor.total_bytes > 0) == (0, True)
    host.expire()
    assert (predictor.cleared, predictor.total_bytes) == (1, 0)


def test_a_kind_in_use_is_neither_cleared_nor_unloaded_to_make_room(repeater):
    repeater.nbytes = 2**20
    host = Host(Settings(models=("repeater/a", "repeater/b"), memory_mb=1))
    first = host.model("repeater/a", trusted=True)
    predictor = first.result.result().predictor
    with predictor.in_use():
        served(host, "repeater/b")
    assert (predictor.cleared, host.model("repeater/a", trusted=True)) == (0, first)
