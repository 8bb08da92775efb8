"""Batching, caching and taking turns. The engine is held at a gate, so nothing here depends on timing."""

import multiprocessing
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
import torch

import playground as pg
from playground.runtime import work
from playground.runtime.engine import ENGINE
from playground.runtime.work import Stopped, Urgency, Work
from tests.architectures import error
from tests.standins import save_tiny_llama


@pytest.fixture
def model(tiny_folder):
    """With `passes`: how many rows each forward pass had."""
    model = pg.load_model(tiny_folder, cache_mb=1)
    passes = model.predictor.passes = []
    in_each_pass(model, passes.append)
    return model


def in_each_pass(model, function):
    """Call `function(rows)` in the first layer."""
    first = model.predictor._passes.network.layers[0]
    attend = first.attend
    first.attend = lambda x, *others: (function(len(x)), attend(x, *others))[1]


@contextmanager
def queued(waiting):
    """Yields `submit`. What is submitted inside reaches the engine together, `waiting` tasks in all."""
    entered, gate = threading.Event(), threading.Event()

    def submit(function, **how):
        def run():
            with work.doing(Work(**how)):
                return function()

        return threads.submit(run)

    with ThreadPoolExecutor(waiting + 1) as threads:
        threads.submit(ENGINE.call, lambda: (entered.set(), gate.wait(30)))
        entered.wait(30)
        try:
            yield submit
            deadline = time.monotonic() + 30
            while len(ENGINE._tasks) <= waiting:
                assert time.monotonic() < deadline
                time.sleep(0.002)
        finally:
            gate.set()


def test_concurrent_steps_share_one_pass_and_get_what_they_get_alone(model, tiny_folder, reference):
    runs = [model.start("a red hat"[: n % 9] + "x" * n) for n in range(40)]
    runs = [run.step() for run in runs]
    model.predictor.passes.clear()
    with queued(40) as submit:
        answers = [submit(run.distribution) for run in runs]
    assert len(model.predictor.passes) == 1
    size = model.tokenizer.vocab_size
    for run, answer in zip(runs, answers, strict=True):
        alone = reference(tiny_folder)(torch.tensor([run.ids])).logits[0, -1, :size].softmax(0).numpy()
        assert np.abs(answer.result().probs[:size] - alone).max() < 1e-4


def test_prompts_and_steps_of_any_lengths_in_one_pass_get_what_they_get_alone(tmp_path, reference):
    model = pg.load_model(save_tiny_llama(tmp_path, max_position_embeddings=400))
    rng = np.random.default_rng(0)
    texts = [tuple(rng.integers(3, 300, length).tolist()) for length in (390, 150, 70, 17, 16, 3, 1)]
    branches = [(*texts[0], token) for token in range(5, 25)]  # These read mostly the same slots.
    for contexts in (texts, [(*text, 7) for text in texts], branches):
        model.predictor.predict(contexts)
        assert max(error(model, reference(tmp_path), ids) for ids in contexts) < 1e-4


def test_identical_contexts_are_computed_once(model):
    with queued(10) as submit:
        for _ in range(10):
            submit(lambda: model.predictor.predict([model.start("a red hat").context]))
    assert model.predictor.passes == [4]


def test_back_and_sliders_need_no_pass_and_a_step_or_an_edit_needs_one_row(model):
    run = model.start("a red hat").step().step()
    run.distribution()
    run.back().back().distribution(pg.Sampler(temperature=0.3))
    model.start("a red ok").distribution()
    assert model.predictor.passes == [4, 1, 1, 1]


def test_a_step_does_not_wait_for_the_end_of_someone_elses_long_prompt(model):
    with queued(2) as submit:
        submit(model.start("x" * 60).distribution, owner="a")
        submit(model.start("a").distribution, owner="b")
    assert model.predictor.passes == [
        48 + 1,
        14,
    ]  # A chunk with the step, which shares its BOS; then the rest.


def test_spare_work_waits_for_work_that_was_asked_for(model):
    with queued(2) as submit:
        submit(model.start("the spare one").distribution, urgency=Urgency.SPARE)
        submit(model.start("a").distribution)
    assert model.predictor.passes[0] == 2
    assert len(model.predictor.passes) == 2


def test_work_that_was_stopped_is_not_done(model):
    stop = threading.Event()
    with queued(2) as submit:
        stopped = submit(model.start("a red hat").distribution, stop=stop)
        while len(ENGINE._tasks) < 2:
            time.sleep(0.002)
        stop.set()
        submit(lambda: ENGINE.call(int))
    assert isinstance(stopped.exception(), Stopped)
    assert model.predictor.passes == []


def test_a_pass_stopped_halfway_leaves_nothing_wrong_in_the_cache(model, tiny):
    stop = threading.Event()
    in_each_pass(model, lambda _: stop.set())
    with work.doing(Work(stop=stop)), pytest.raises(Stopped):
        model.start("a red hat").distribution()
    assert np.allclose(model.start("a red hat ok").logits, tiny.start("a red hat ok").logits, atol=1e-4)


def test_answers_stay_right_when_the_cache_overflows(model, tiny):
    rng = np.random.default_rng(0)
    contexts = [(1, 5, *rng.integers(3, 300, 60).tolist()) for _ in range(150)]
    assert model.predictor._passes.pool.tree.capacity < 150 * 60 / 3
    for batch in (contexts, [(*context, 7) for context in contexts]):
        assert np.allclose(model.predictor.predict(batch), tiny.predictor.predict(batch), atol=1e-4)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows has no fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_forked_after_a_prediction_can_predict(model, tiny):
    expected = tiny.start("a red hat ok").logits
    model.start("a red hat").distribution()
    fork = multiprocessing.get_context("fork")
    receiving, sending = fork.Pipe(duplex=False)
    child = fork.Process(target=lambda: sending.send(model.start("a red hat ok").logits))
    child.start()
    try:
        assert receiving.poll(60)
        assert np.allclose(receiving.recv(), expected, atol=1e-4)
    finally:
        child.kill()
        child.join()
    assert np.allclose(model.start("a red hat ok").logits, expected, atol=1e-4)
