"""Two distributions side by side."""

from dataclasses import replace

import numpy as np
import pytest

from playground.analysis.change import aligned, divergence_bits, fallen, same_tokens


def test_vocabularies_pair_if_only_special_tokens_differ(smol, gpt2):
    own = smol.tokenizer.vocabulary
    assert same_tokens(own, replace(own, data=[*own.data[:-1], b"", b""]))
    assert not same_tokens(own, replace(own, data=[*own.data[:-1], b"another"]))
    assert not same_tokens(own, replace(own, data=own.data[:1000]))
    assert not same_tokens(own, gpt2.tokenizer.vocabulary)


def test_the_divergence_and_the_fall_of_a_coin():
    fair, bent = np.array([0.5, 0.5]), np.array([0.9, 0.1])
    assert divergence_bits(fair, bent) == pytest.approx(0.737, abs=1e-3) and divergence_bits(fair, fair) == 0
    assert divergence_bits(fair, np.array([1.0, 0])) == np.inf
    assert fallen(bent, fair, 2) == [0] and aligned(fair, 3).tolist() == [0.5, 0.5, 0]
