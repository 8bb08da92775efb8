"""The random numbers behind a run."""

import hashlib
import secrets

from playground.problems import check_whole

MAX_SEED = 2**53 - 1
"""The largest whole number that a browser holds exactly."""


def new_seed() -> int:
    """Short enough to read out to a class."""
    return secrets.randbelow(1_000_000)


def check_seed(seed: object) -> int:
    return check_whole("seed", seed, 0, MAX_SEED)


def seeds(first: int, count: int) -> list[int]:
    """One for each of several samples. Neighbouring seeds share nothing: see `random_number`."""
    return [(first + n) % (MAX_SEED + 1) for n in range(count)]


def random_number(seed: int, position: int) -> float:
    """The number in [0, 1) that draws the token after `position` generated ones.

    It is a hash, not a stream, so going back and stepping again meets the same number.
    """
    digest = hashlib.blake2b(f"{seed}:{position}".encode(), digest_size=8).digest()
    return (int.from_bytes(digest) >> 11) / 2**53
