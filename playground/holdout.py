"""Keep a tenth of a text out of training, to test on."""

import re
from typing import NamedTuple

from playground.problems import Problem

SHORTEST = 100


class Split(NamedTuple):
    training: str
    held_out: str


def hold_out(text: str) -> Split:
    """Every tenth paragraph is held out. One that is more than a twentieth of the text counts as several."""
    size = len(text) - text.count("\n")
    if size < SHORTEST:
        message = f"the text has {size} characters, and at least {SHORTEST} are needed to hold some out"
        raise Problem("too_short_to_split", message, size=size, limit=SHORTEST)
    parts = re.findall(rf"[^\n]{{1,{size // 20}}}\n*", text)
    held_out = "".join(parts[9::10])
    del parts[9::10]
    return Split("".join(parts), held_out)
