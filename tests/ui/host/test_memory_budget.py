"""The host's memory budget counts what is used, and unloading a model loses no work."""

import gc
import os
import platform
import shutil
import subprocess
import sys
import time
import weakref
from dataclasses import replace

import numpy as np
import pytest

from playground.cli.serve import parse
from playground.runtime.cache import MB, Cache
from playground.runtime.engine import ENGINE
from playground.runtime.memory import tidy
from playground.ui.host import limits
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from tests.long_work import LONG, SMALL, done, interrupt, interrupt_when
from tests.visitor import Visitor


@pytest.fixture
def names(tiny_folder, tmp_path):
    return tuple(str(shutil.copytree(tiny_folder, tmp_path / name)) for name in "abcd")


@pytest.fixture
def cramped(names, tiny):
    """A host with room for one model."""
    return Host(Settings(models=names, memory_mb=1.5 * tiny.predictor.nbytes / MB))


def predictor(host, name):
    return host.model(name, trusted=True).result.result().predictor


def test_with_a_classs_defaults_small_models_stay_loaded(names, capsys):
    host = Host(replace(parse(["--lan"], {})[0], models=names))
    assert len(names) * host.settings.cache_mb >= host.settings.memory_mb
    for name in names * 2:
        assert Visitor(host, "generate", trusted=False).edit(model=name).act("step").problem is None
    log = capsys.readouterr().err
    assert [log.count(f"Loaded {name}: lean path") for name in names] == [1, 1, 1, 1]


def test_the_garbage_collector_walks_the_models_but_not_the_libraries(names):
    model = predictor(Host(Settings(models=names)), names[0])
    walked = set(map(id, gc.get_objects()))
    assert id(model) in walked
    assert id(sys.modules["torch"].Tensor) not in walked


def test_a_cache_counts_as_it_fills(names):
    model = predictor(Host(Settings(models=names)), names[0])
    assert model.total_bytes == model.nbytes
    logits = model.next_logits([(1, 5, 6, 7)])[0]
    keys_and_values = 4 * 2 * 2 * 2 * 8 * 4  # tokens, layers, keys and values, key heads, head size, bytes
    assert model.cached_bytes == keys_and_values
    assert logits.nbytes < model.total_bytes - model.nbytes - keys_and_values < 4 * logits.nbytes


def test_when_caches_outgrow_the_budget_an_idle_ones_goes_before_any_model(names, tiny):
    host = Host(Settings(models=names, memory_mb=(2 * tiny.predictor.nbytes + 20_000) / MB))
    loadings = [host.model(name, trusted=True) for name in names[:2]]
    first, second = (loading.result.result().predictor for loading in loadings)
    before = first.predict([(1, *[5] * 40)])
    second.predict([(1, *[6] * 40)])
    assert host.model(names[1], trusted=True) is loadings[1]
    assert (first.cached_bytes, second.cached_bytes > 0) == (0, True)
    assert host.model(names[0], trusted=True) is loadings[0]
    assert np.allclose(first.predict([(1, *[5] * 40)]), before, atol=1e-4)


def test_an_unloaded_model_is_freed_and_its_scene_still_works(cramped, names):
    visitor = Visitor(cramped, "generate").edit(model=names[0]).act("step")
    chosen, passes = visitor.scene, weakref.ref(predictor(cramped, names[0])._passes)
    predictor(cramped, names[1])
    ENGINE.call(int)  # The engine has let go of its last batch.
    assert passes() is None
    assert (visitor.edit().problem, visitor.scene) == (None, chosen)


def test_a_score_goes_on_from_where_it_was_after_its_model_was_unloaded(cramped, names, monkeypatch):
    visitor = Visitor(cramped, "perplexity").edit(model=names[0], text=LONG)
    loading = weakref.ref(cramped.model(names[0], trusted=True))
    interrupt(visitor, monkeypatch, lambda: visitor.act("score"))
    reached = done(visitor.act("stop"))
    predictor(cramped, names[1])
    assert cramped.model(names[0], trusted=True) is not loading()
    assert done(visitor.act("turn", 1)) == reached > 0


def test_a_model_that_a_job_still_holds_is_not_loaded_a_second_time(cramped, names):
    held = predictor(cramped, names[0])
    predictor(cramped, names[1])
    assert predictor(cramped, names[0]) is held


def test_a_model_whose_files_changed_while_it_was_unloaded_shares_no_results(cramped, names):
    identity = predictor(cramped, names[0]).identity
    predictor(cramped, names[1])
    assert predictor(cramped, names[0]).identity == identity
    predictor(cramped, names[1])
    os.utime(f"{names[0]}/model.safetensors", (0, 0))
    assert predictor(cramped, names[0]).identity != identity


@pytest.mark.parametrize("name", ["built-in/characters", "a folder"])
def test_a_stopped_training_goes_on_after_its_tokenizer_was_unloaded(names, monkeypatch, name):
    monkeypatch.setattr(limits, "TOKENIZER_BYTES", 1)
    host, name = Host(Settings(models=names)), names[0] if name == "a folder" else name
    visitor = Visitor(host, "train").upload("file", SMALL).edit(section="neural", width=8, tokenizer=name)
    interrupt_when(visitor, lambda: visitor.flags["has_neural"], lambda: visitor.act("start"))
    verdict = visitor.act("stop").text("neural-verdict")
    loading = weakref.ref(host.tokenizer(name, trusted=True))
    visitor.library.tokenizer(names[1])
    assert host.tokenizer(name, trusted=True) is not loading()
    assert visitor.edit().text("neural-verdict") == verdict and "So far" in verdict


def test_what_has_expired_is_let_go_though_no_request_comes(names, monkeypatch):
    monkeypatch.setattr(limits, "STORED_SECONDS", 0.01)
    host = Host(Settings(models=names))
    result, upload, cache = np.zeros(1), np.zeros(1), Cache(1, seconds=0.01)
    cache.put("key", result)
    host.store.keep("visitor", "file", "upload.txt", upload, 8)
    tokenizer = host.tokenizer(names[0], trusted=True).result.result()
    held = [weakref.ref(value) for value in (result, upload, tokenizer)]
    del result, upload, tokenizer
    time.sleep(0.05)
    assert all(reference() is not None for reference in held)
    tidy()
    assert all(reference() is None for reference in held)


def test_a_models_caches_are_emptied_only_once_it_has_been_idle_for_a_while(names, monkeypatch):
    host = Host(Settings(models=names))
    model = predictor(host, names[0])
    model.next_logits([(1, 5, 6, 7)])
    host.expire()
    assert model.cached_bytes > 0
    monkeypatch.setattr(limits, "IDLE_SECONDS", -1)
    host.expire()
    assert (model.total_bytes, predictor(host, names[0])) == (model.nbytes, model)


def test_a_tokenizer_is_charged_for_the_second_pipeline_that_counting_as_the_library_builds(names):
    tokenizer = Host(Settings(models=names)).tokenizer(names[0], trusted=True).result.result()
    before = tokenizer.nbytes
    for _ in range(2):
        tokenizer.tokenize("a", as_library=True)
    assert tokenizer.nbytes == 2 * before > 0


FOUR_THREADS = """
import random, threading, psutil
from concurrent.futures import ThreadPoolExecutor
from playground import train_tokenizer
from playground.runtime.memory import tidy

tokenizer = train_tokenizer("ab ab", "byte_bpe", 300)
threads, together = ThreadPoolExecutor(4), threading.Barrier(4)
words = " ".join("".join(random.choices("あいうえお", k=30)) for _ in range(2000))

def use(_):
    tokenizer.encode(words)
    blocks = [b"x" * 2**20 for _ in range(30)]
    together.wait()
    return blocks[-1]  # It holds the end of the heap, so freeing the others does not shorten it.

bytearray(31 * 2**20)  # From now on glibc takes smaller blocks from its heaps.
tidy()
before = psutil.Process().memory_info().rss
kept = list(threads.map(use, range(4)))
tidy()
print((psutil.Process().memory_info().rss - before) // 2**20)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators are left to themselves")
def test_idle_threads_keep_neither_the_gaps_in_their_heaps_nor_the_words_that_they_tokenized():
    assert int(subprocess.check_output([sys.executable, "-c", FOUR_THREADS])) < 15
