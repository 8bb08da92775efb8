"""Put a vocabulary in order of its logits: the plain way, and a faster one that gives the same."""

import numpy as np
from numpy.typing import NDArray

from playground.runtime.cache import MB, Cache
from playground.sampling.distribution import Floats, Ids

_LARGE = 1000
_ID_BITS = 28
_ORDERS: Cache[bytes, Ids] = Cache(64 * MB, lambda order: 2 * order.nbytes, seconds=600)
"""By the logits' bytes. Sorting is most of a sampler's work, and only the penalty changes the order."""


def plain_ranking(z: Floats) -> Ids:
    """Ids by falling logit, ties to the lower id."""
    return np.argsort(-z, kind="stable")


def ranking(z: Floats) -> Ids:
    """Equal to `plain_ranking`. A large vocabulary is sorted faster, and once for the same logits."""
    if len(z) < _LARGE:
        return plain_ranking(z)
    with np.errstate(over="ignore"):
        narrow = z.astype(np.float32)
    if np.array_equal(narrow, z):
        return _ORDERS.get_or_make(narrow.tobytes(), lambda: _by_level(_levels_from_bits(narrow)))
    return _ORDERS.get_or_make(z.tobytes() + b"64", lambda: _by_level(_levels_from_sorting(z)))


def _by_level(levels: Ids) -> Ids:
    """NumPy's stable sort is several times slower than its unstable one on (level, id), packed in 64 bits.

    A level is a number below 2³² that rises as the logit falls, and is the same for equal logits.
    """
    keys = levels << _ID_BITS
    keys |= np.arange(2**61, 2**61 + len(keys))
    keys.view(np.float64).sort()  # Positive floats are in the order of their bits, and sort faster.
    keys &= 2**_ID_BITS - 1
    keys.flags.writeable = False  # Every distribution with these logits shares it.
    return keys


def _levels_from_bits(z: NDArray[np.float32]) -> Ids:
    """A float's bits are its sign, and then a whole number that rises with its magnitude."""
    bits = (0 - z).view(np.int32)  # Unlike -z, this gives 0.0 and -0.0 the same bits.
    bits ^= (bits >> 31) | np.int32(-(2**31))  # All bits of a negative number, the sign of any other.
    return bits.view(np.uint32).astype(np.int64)


def _levels_from_sorting(z: Floats) -> Ids:
    order = np.argsort(-z)
    z_ranked, levels = z[order], np.zeros(len(z), np.int64)
    levels[order[1:]] = np.cumsum(z_ranked[1:] != z_ranked[:-1])
    return levels
