"""Which long work each visitor has asked for.

Any click ends the request that is doing it. So being asked for is noted outside the request, and the
next one carries on. It is not in the scene, since a link or a reload must start nothing.
"""

from collections.abc import Hashable
from dataclasses import dataclass

from playground.runtime import work
from playground.runtime.cache import Cache
from playground.ui.host import limits

_ASKED: Cache[tuple[str, str], dict[str, int]] = Cache(
    10 * limits.REQUESTS_IN_ALL, seconds=limits.STORED_SECONDS
)
"""By visitor and tab, a hash of each job's settings: they may hold a long text."""


@dataclass(frozen=True)
class Job:
    visitor: str
    tab: str
    name: str
    settings: Hashable
    """All that the result depends on. With other settings, the job has not been asked for."""

    @property
    def is_asked(self) -> bool:
        return self._of_its_tab().get(self.name) == hash(self.settings)

    def ask(self) -> None:
        self._of_its_tab()[self.name] = hash(self.settings)

    def drop(self) -> None:
        work.checkpoint()  # The request that has ended this one may have just asked for it.
        self._of_its_tab().pop(self.name, None)

    def _of_its_tab(self) -> dict[str, int]:
        return _ASKED.get_or_make((self.visitor, self.tab), dict)


def drop_all(visitor: str, tab: str) -> None:
    _ASKED.pop((visitor, tab))
