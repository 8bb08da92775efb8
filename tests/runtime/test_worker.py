"""A worker process that dies, and one that runs behind a launcher."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import mul

import psutil
import pytest

import playground as pg
from playground.runtime.cache import MB
from playground.runtime.worker import Worker
from playground.tokens.isolated import IsolatedTokenizer


def started_by(function):
    """What `function` returns, and the processes that it started."""
    before = set(psutil.Process().children(recursive=True))
    result = function()
    return result, set(psutil.Process().children(recursive=True)) - before


@pytest.fixture
def isolated(tiny_folder):
    contents = {"tokenizer.json": (tiny_folder / "tokenizer.json").read_bytes()}
    return started_by(lambda: IsolatedTokenizer(contents, 1024 * MB))


def test_an_uploaded_tokenizer_whose_worker_was_killed_starts_one_again_for_all_its_users(isolated):
    tokenizer, processes = isolated
    expected = tokenizer.tokenize("a red hat").ids
    for process in processes:
        process.kill()
    with ThreadPoolExecutor(4) as threads:
        results, again = started_by(lambda: list(threads.map(tokenizer.tokenize, ["a red hat"] * 4)))
    assert ([tokens.ids for tokens in results], len(again)) == ([expected] * 4, len(processes))


def test_a_call_that_ends_the_worker_each_time_is_an_error_and_the_next_call_works(isolated):
    tokenizer, _ = isolated
    with pytest.raises(pg.Problem, match="stopped twice"):
        tokenizer._call(sys.exit)
    assert tokenizer.tokenize("a red hat").ids


@pytest.mark.skipif(os.name != "posix", reason="the stand-in for Windows' launcher is a shell script")
def test_behind_a_launcher_the_worker_itself_is_measured_and_ended(tmp_path, monkeypatch):
    launcher = tmp_path / "python"
    launcher.write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit\n')
    launcher.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(launcher))
    worker, processes = started_by(lambda: Worker(partial(mul, b"x", 100 * MB)))
    assert (len(processes), worker.nbytes > 100 * MB) == (2, True)
    del worker
    _, alive = psutil.wait_procs(processes, 2)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


def test_a_worker_imports_only_what_its_value_needs():
    assert Worker(partial(str, "'playground.api' in __import__('sys').modules")).call(eval) is False
