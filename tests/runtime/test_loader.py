"""Loading in the background."""

import pytest

from playground.runtime.loader import Loader


def test_a_value_that_cannot_be_measured_fails_to_load_and_keeps_nobody_waiting():
    sizes = {"sound": 1}
    loader = Loader(lambda name, progress: name, sizes.__getitem__, budget=10)
    assert loader.get("sound").result.result(timeout=30) == "sound"
    with pytest.raises(KeyError):
        loader.get("faulty").result.result(timeout=30)
    assert loader.loaded() == ["sound"]
