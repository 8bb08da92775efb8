import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from playground.problems import Problem
from playground.runtime import work
from playground.runtime.cache import MB
from playground.runtime.tasks import TaskTable, once


def test_work_that_many_ask_for_is_done_once_and_survives_the_first_asker_leaving():
    started, release, calls, first = threading.Event(), threading.Event(), [], work.Work()
    waiting = [threading.Event() for _ in range(4)]

    def make():
        calls.append(None)
        started.set()
        while not release.is_set():
            work.checkpoint(0.002)
        return "done"

    def ask(doing, meanwhile):
        with work.doing(doing):
            return once("key", make, meanwhile)

    with ThreadPoolExecutor(5) as threads:
        leader = threads.submit(ask, first, int)
        started.wait(30)
        others = [threads.submit(ask, work.Work(), event.set) for event in waiting]
        assert all(event.wait(30) for event in waiting)
        first.stop.set()
        assert isinstance(leader.exception(), work.Stopped)
        release.set()
    assert ([other.result() for other in others], len(calls)) == (["done"] * 4, 2)


def test_a_click_does_not_wait_for_equal_spare_work():
    def click():
        with work.doing(work.Work()):
            return once("key", lambda: "the click's own")

    with ThreadPoolExecutor(1) as thread, work.urgency(work.Urgency.SPARE):
        assert once("key", lambda: thread.submit(click).result(60)) == "the click's own"


def stopped(table, visitor, key, *, automatic=False):
    """Start a task of 1 MB and stop it. Returns how many others gave way."""
    claim, dropped = table.start(visitor, "page", "score", key, MB, None, automatic=automatic)
    claim.pages.clear()
    return dropped


def keys(table, visitor):
    return [claim.key for claim in table.claims(visitor, "score")]


def test_beyond_the_quota_a_visitors_own_oldest_stopped_task_gives_way():
    table = TaskTable(budget=10 * MB, quota=3 * MB, seconds=60)
    stopped(table, "other", "theirs")
    table.start("a", "another page", "score", "running", MB, None, automatic=False)
    assert [stopped(table, "a", key) for key in "1234"] == [0, 0, 1, 1]
    assert (keys(table, "a"), keys(table, "other")) == (["4", "3", "running"], ["theirs"])


def test_a_full_table_gives_up_finished_tasks_and_then_refuses_the_newcomer():
    table = TaskTable(budget=2 * MB, quota=2 * MB, seconds=60)
    stopped(table, "a", "stopped")
    stopped(table, "b", "finished")
    table.claims("b", "score")[0].progress.finished = True
    stopped(table, "c", "new")
    with pytest.raises(Problem, match="no room"):
        stopped(table, "d", "late")
    stopped(table, "e", "new")  # An equal task takes no more room.
    assert [keys(table, visitor) for visitor in "abcde"] == [["stopped"], [], ["new"], [], ["new"]]


def test_automatic_tasks_replace_each_other_and_push_no_stopped_one_out():
    table = TaskTable(budget=2 * MB, quota=MB, seconds=60)
    stopped(table, "a", "novel")
    assert [stopped(table, "a", key, automatic=True) for key in ("t", "th", "the")] == [0, 0, 0]
    assert keys(table, "a") == ["the", "novel"]


def test_an_unused_task_expires():
    table = TaskTable(budget=MB, quota=MB, seconds=0.01)
    stopped(table, "a", "novel")
    time.sleep(0.02)
    table.expire()
    assert keys(table, "a") == []
