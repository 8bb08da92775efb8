"""The predictions after recent contexts, so that a slider or Back does not run the model."""

from collections.abc import Mapping
from typing import NamedTuple

from playground.models.prediction import Context, Prediction
from playground.runtime import work
from playground.runtime.cache import Cache
from playground.runtime.work import Urgency

_OVERHEAD = 512
"""Bytes of Python objects for each entry."""


class _Entry(NamedTuple):
    prediction: Prediction
    nbytes: int


class LogitCache:
    """Three caches, so that neither looking ahead nor a busy class pushes out what is on a screen.

    Several models may share one: `model` is a predictor's identity.
    """

    def __init__(self, budget: int) -> None:
        self._on_screen: Cache[tuple[str, str | None], dict[Context, _Entry]] = Cache(
            budget // 4, lambda shown: sum(entry.nbytes for entry in shown.values())
        )
        share = budget * 3 // 8  # By default, room for all that is sent ahead, even of 262,144 logits each.
        self._visited: Cache[tuple[str, Context], _Entry] = Cache(share, lambda entry: entry.nbytes)
        self._explored: Cache[tuple[str, Context], _Entry] = Cache(share, lambda entry: entry.nbytes)
        self.budget = budget

    @property
    def nbytes(self) -> int:
        return self._on_screen.used + self._visited.used + self._explored.used

    def get(self, model: str, context: Context) -> Prediction | None:
        entry = (
            self._visited.get((model, context))
            or (self._on_screen.get((model, work.current().owner)) or {}).get(context)
            or self._explored.get((model, context))
        )
        return entry.prediction if entry else None

    def keep(self, model: str, predictions: Mapping[Context, Prediction]) -> None:
        entries = {
            context: _Entry(each, each.logits.nbytes + each.hidden.nbytes + 8 * len(context) + _OVERHEAD)
            for context, each in predictions.items()
        }
        doing = work.current()
        for context, entry in entries.items():
            (self._visited if doing.urgency is Urgency.NOW else self._explored).put((model, context), entry)
        if doing.urgency is Urgency.NOW and 0 < len(entries) <= 2:
            self._on_screen.put((model, doing.owner), entries)
