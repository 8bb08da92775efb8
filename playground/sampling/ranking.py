"""Put a vocabulary in order of its logits: the plain way, and a faster one that gives the same."""

import numpy as np

from playground.runtime.cache import MB, Cache
from playground.sampling.distribution import Floats, Ids

_LARGE = 1000
_ORDERS: Cache[bytes, Ids] = Cache(32 * MB, lambda order: 2 * order.nbytes)
"""By the logits' bytes. Sorting is most of a sampler's work, and only the penalty changes the order."""


def plain_ranking(z: Floats) -> Ids:
    """Ids by falling logit, ties to the lower id."""
    return np.argsort(-z, kind="stable")


def ranking(z: Floats) -> Ids:
    """Equal to `plain_ranking`. A large vocabulary is sorted faster, and once for the same logits."""
    if len(z) < _LARGE:
        return plain_ranking(z)
    return _ORDERS.get_or_make(z.tobytes(), lambda: _fast_ranking(z))


def _fast_ranking(z: Floats) -> Ids:
    """NumPy's stable sort is several times slower than two of its unstable ones.

    The first sorts by logit and numbers each run of ties. The second sorts by (run, id), packed in 64 bits.
    """
    order = np.argsort(-z)
    z_ranked = z[order]
    keys = np.zeros(len(z), np.int64)
    np.cumsum(z_ranked[1:] != z_ranked[:-1], out=keys[1:])
    keys <<= 32
    keys |= order
    keys.sort()
    keys &= 0xFFFFFFFF
    keys.flags.writeable = False  # Every distribution with these logits shares it.
    return keys
