"""Someone who waits for a slow model is told how far it has come."""

import threading

from playground.runtime import work
from playground.runtime.engine import ENGINE


def test_a_wait_is_reported_until_it_ends():
    told, shares = threading.Event(), []

    def report(share):
        shares.append(share)
        told.set()

    with work.doing(work.Work(report=report)):
        assert ENGINE.call(lambda: told.wait(30))
    assert (shares[0], shares[-1]) == (0, None)
