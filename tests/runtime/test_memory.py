"""Tidying."""

import os
import threading

from playground.runtime.memory import expire_regularly, tidy


def test_tidying_starts_no_thread_however_many_cores_the_host_has(monkeypatch):
    started = []
    monkeypatch.setattr(os, "cpu_count", lambda: 192)
    monkeypatch.setattr(threading.Thread, "start", lambda thread: started.append(thread))
    tidy()
    assert [thread for thread in started if thread.name != "engine"] == []


def test_an_error_in_one_holder_is_logged_and_the_others_are_still_tidied(caplog):
    class Failing:
        calls = 0

        def expire(self):
            self.calls += 1
            raise RuntimeError("out of order")

    holders = [Failing(), Failing()]
    for holder in holders:
        expire_regularly(holder)
    tidy()
    assert [holder.calls for holder in holders] == [1, 1]
    assert "out of order" in caplog.text
    Failing.expire = lambda _: None  # The log keeps them alive for later tests.
