"""The logits of recent contexts, so that a slider or Back needs no pass."""

from collections.abc import Sequence

from playground.models.predictor import Context, Logits
from playground.runtime import work
from playground.runtime.cache import Cache
from playground.runtime.work import Urgency


class LogitCache:
    """Three caches, so that neither looking ahead nor a busy class pushes out what is on a screen."""

    def __init__(self, budget: int) -> None:
        self._on_screen: Cache[str | None, dict[Context, Logits]] = Cache(
            budget // 4, lambda shown: sum(logits.nbytes for logits in shown.values())
        )
        self._visited: Cache[Context, Logits] = Cache(budget * 5 // 8, lambda logits: logits.nbytes)
        self._explored: Cache[Context, Logits] = Cache(budget // 8, lambda logits: logits.nbytes)

    @property
    def nbytes(self) -> int:
        return self._on_screen.used + self._visited.used + self._explored.used

    def get(self, context: Context) -> Logits | None:
        for cache in (self._visited, self._on_screen.get(work.current().owner) or {}, self._explored):
            if (logits := cache.get(context)) is not None:
                return logits
        return None

    def keep(self, contexts: Sequence[Context], logits: list[Logits]) -> list[Logits]:
        doing, pairs = work.current(), dict(zip(contexts, logits, strict=True))
        for context, row in pairs.items():
            (self._visited if doing.urgency is Urgency.NOW else self._explored).put(context, row)
        if doing.urgency is Urgency.NOW and 0 < len(pairs) <= 2:
            self._on_screen.put(doing.owner, pairs)
        return logits
