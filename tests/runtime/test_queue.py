import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from playground.runtime import work
from playground.runtime.queue import Queue


def ahead_of(queue, visitor):
    """Join the queue, read the place, and leave as a click would."""
    clicked, places = work.Work(), []

    def click():
        places.append(queue.ahead_of("task"))
        clicked.stop.set()

    with work.doing(clicked), pytest.raises(work.Stopped), queue.turn(visitor, "task", click):
        pass
    return places[0]


def test_one_visitor_cannot_take_two_turns_at_once():
    queue = Queue(2)
    with queue.turn("a", 1):
        assert ahead_of(queue, "a") == 0
        with queue.turn("b", 2):
            assert ahead_of(queue, "c") == 2


def test_a_place_survives_a_click_but_takes_no_turn_from_one_being_served():
    queue, (joined, served, done) = Queue(1), (threading.Event() for _ in range(3))

    def wait_and_work():
        with queue.turn("late", 3, joined.set):
            served.set()
            done.wait(30)

    with ThreadPoolExecutor(1) as thread:
        with queue.turn("first", 1):
            assert ahead_of(queue, "clicker") == 1
            thread.submit(wait_and_work)
            joined.wait(30)
            places = [ahead_of(queue, "clicker"), ahead_of(queue, "newcomer")]
        served.wait(30)
        places.append(ahead_of(queue, "clicker"))
        done.set()
    assert places == [1, 2, 1]
