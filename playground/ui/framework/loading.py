"""Wait for several tokenizers at once, so that a slow one holds up no other."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from playground.problems import Problem
from playground.runtime.loader import wait_for_any
from playground.runtime.store import OWN
from playground.ui.framework.page import Page

T = TypeVar("T")


def as_loaded(
    page: Page, names: Sequence[str], use: Callable[[str], T]
) -> Iterator[tuple[int, T | Problem | None]]:
    """Each name's place, with `use(name)` or its failure. One that is slow to load comes first with None."""
    library, waiting = page.library, dict(enumerate(names))
    loadings = {}
    for place, name in waiting.items():
        with suppress(Problem):  # `use` meets it again.
            if not name.startswith(OWN):
                loadings[place] = library.host.tokenizer(name, trusted=library.trusted)

    yield from [(place, None) for place in loadings if not wait_for_any([loadings[place]], 0.01)]
    while True:
        for place in [place for place in waiting if place not in loadings or loadings[place].result.done()]:
            try:
                outcome: T | Problem = use(waiting.pop(place))
            except Problem as problem:
                outcome = problem
            yield place, outcome
        if not waiting:
            return
        page.flush()
        wait_for_any([loadings[place] for place in waiting], 0.25)
