"""A click on a token names the context that it was offered for, so an outdated bar adds no token."""

import zlib
from collections.abc import Sequence
from typing import Any

from playground.generation.run import Run
from playground.ui.framework.charts import Action
from playground.ui.framework.scene import Chosen, Scene


class _Choice(Scene):
    after: int
    ids: Chosen


def context_name(run: Run) -> int:
    """The same on every replica."""
    return zlib.crc32(repr((run.predictor.name, run.ids, run.format)).encode(errors="replace"))


def choosing(context: int, ids: Sequence[int]) -> Action:
    return Action("choose", {"after": context, "ids": list(ids)})


def after_choice(run: Run, value: Any) -> Run:
    """`value` came with the action of `choosing`."""
    choice = _Choice.checked(value)
    return run.choose(*choice.ids) if choice.after == context_name(run) else run
