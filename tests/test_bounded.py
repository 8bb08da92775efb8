"""The fuzz tests mean something only if their cap can fail."""

import pytest

from tests.bounded import MB, bounded


def test_memory_that_was_given_back_still_counts():
    with pytest.raises(AssertionError, match="MB"), bounded(megabytes=1):
        bytes(2 * MB)


def test_a_refusal_that_took_too_long_fails():
    with pytest.raises(AssertionError, match=" s, "), bounded(seconds=0):
        raise ValueError(sum(range(10**6)))
