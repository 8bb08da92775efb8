"""Long work as tabs ask for it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from playground.runtime import work
from playground.runtime.queue import Queue
from playground.ui.framework import tasks
from playground.ui.framework.tasks import Task
from tests.long_work import others_at_work
from tests.visitor import Visitor

STEPS = []


@pytest.fixture
def page(host):
    """`page()` is a request of a new visitor's."""
    STEPS.clear()
    return lambda **visitor: Visitor(host, "generate", **visitor).page(lambda patch: None)


def count_to(so_far, label, end):
    for n in range((so_far or 0) + 1, end + 1):
        STEPS.append(f"{label}{n}")
        yield n


def counting(page, label="a", end=3, **options):
    return Task(page, "count", count_to, label, end, nbytes=0, **options)


def finish(page, task, show=int):
    task.start()
    tasks.run(page, [task], show)


def test_an_equal_task_runs_once_and_shows_only_to_those_who_started_it(page):
    pages = [page() for _ in range(3)]
    for asking in pages[:2]:
        finish(asking, counting(asking))
    assert (STEPS, [counting(each).state for each in pages]) == (["a1", "a2", "a3"], [3, 3, None])


def test_a_second_browser_tab_leaves_a_running_task_alone(page):
    one, other = page(name="visitor"), page(name="visitor")
    counting(one).start()
    tasks.run(other, [counting(other)], int)
    tasks.stop(other, "count")
    assert (counting(one).is_running, counting(one).state) == (True, None)


def test_a_setting_that_is_changed_and_changed_back_starts_nothing(page):
    one = page()
    counting(one).start()
    tasks.run(one, [counting(one, end=4)], int)
    assert not counting(one).is_running and not STEPS


@pytest.mark.parametrize(
    ("turn_seconds", "order"), [(0, "a1 b1 c1 a2 b2 a3"), (600, "a1 a2 a3 b1 b2 c1")], ids=["steps", "long"]
)
def test_visitors_take_turns(page, monkeypatch, turn_seconds, order):
    queue = Queue(1)
    monkeypatch.setitem(tasks.QUEUES, "medium", queue)
    running = set()

    def counted(so_far, label, end):
        for n in count_to(so_far, label, end):
            while len(queue._places) < len(running):  # The others have rejoined, however slow the machine.
                work.checkpoint(0.001)
            yield n

    def visit(label, end):
        asking = page()
        task = counting(asking, label, end, turn_seconds=turn_seconds)
        task._states_after = lambda so_far: counted(so_far, label, end)
        finish(asking, task)
        running.remove(label)

    with ThreadPoolExecutor(3) as threads, queue.turn("gate", 0):
        for label, end in (("a", 3), ("b", 2), ("c", 1)):
            running.add(label)
            threads.submit(visit, label, end)
            while len(queue._places) <= len(running):
                work.checkpoint(0.001)
    assert " ".join(STEPS) == order


def test_heavy_work_keeps_no_other_work_waiting(page):
    one = page()
    with others_at_work("heavy"):
        finish(one, counting(one))
    with others_at_work("medium"):
        finish(one, counting(one, "b", 1, cost="light"))
        assert tasks.compute(one, count_to, None, "c", 1, cost="heavy")
    assert STEPS == ["a1", "a2", "a3", "b1"]
