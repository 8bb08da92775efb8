"""The distributions on visitors' screens. The next step draws from one, and need not compute it again."""

from collections.abc import Hashable

from playground.generation.run import Run
from playground.runtime.cache import MB, Cache
from playground.sampling.distribution import Distribution
from playground.sampling.sampler import Sampler

_RECENT: Cache[Hashable, Distribution] = Cache(128 * MB, lambda d: 5 * d.logits.nbytes + 4096, seconds=60)


def distribution_of(run: Run, sampler: Sampler) -> Distribution:
    """Equal to `run.distribution(sampler)`."""
    key = run.predictor.identity, run.ids, len(run.chosen), run.format, sampler
    return _RECENT.get_or_make_once(key, lambda: run.distribution(sampler))
