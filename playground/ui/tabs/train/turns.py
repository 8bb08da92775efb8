"""Long training: who has asked for it, and whose turn it is.

Any click ends the request that is training. So being asked for is noted outside the request, and the
next one carries on. It is not in the scene, since a link must not start training.
"""

import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from markupsafe import Markup

from playground import work
from playground.ui import limits
from playground.ui.page import Page
from playground.ui.tabs.train.scene import TrainScene

_SETTINGS = {
    "tokenizer": ("corpus", "file", "strip_aozora", "algorithm"),
    "neural": ("corpus", "file", "strip_aozora", "tokenizer", "reach", "width", "dropout", "seed"),
}
_line: list[tuple[str, object]] = []
"""A visitor and a ticket for each request that is training or waiting to, from the first to come."""
_lock = threading.Lock()


def settings(scene: TrainScene) -> Hashable:
    """All that the section's training depends on."""
    return scene.section, *(getattr(scene, field) for field in _SETTINGS.get(scene.section, ()))


def start(page: Page, scene: TrainScene, _: object) -> TrainScene:
    _asked(page)[scene.section] = settings(scene)
    return scene


def stop(page: Page, scene: TrainScene, _: object = None) -> TrainScene:
    _asked(page).pop(scene.section, None)
    return scene


def is_asked(page: Page, scene: TrainScene) -> bool:
    return _asked(page).get(scene.section) == settings(scene)


def show_progress(page: Page, text: str, share: float | None = None) -> None:
    page.render("progress", "train.progress", text=text, share=share)
    page.flush()


@contextmanager
def turn(page: Page, *, heavy: bool = True) -> Iterator[bool]:
    """Wait until few enough others are training, and say whether that took a wait. Light work never waits."""
    place, waited = (page.visitor, object()), False
    try:
        if heavy:
            with _lock:
                _line.append(place)
            while ahead := _ahead_of(place):
                if any(visitor != page.visitor for visitor, _ in ahead):
                    waited = True
                    show_progress(page, page.t("train.waiting", n=len(ahead)))
                work.checkpoint(0.2)
        with work.urgency(work.Urgency.BULK):
            yield waited
    finally:
        page.html("progress", Markup())
        if heavy:
            with _lock:
                _line.remove(place)


def _ahead_of(place: tuple[str, object]) -> list[tuple[str, object]]:
    """Those that it must wait behind. A visitor trains one thing at a time, and so holds one place."""
    with _lock:
        before = _line[: _line.index(place)]
    visitors = {visitor for visitor, _ in before}
    return before if place[0] in visitors or len(visitors) >= limits.TRAININGS_AT_ONCE else []


def _asked(page: Page) -> dict[str, Hashable]:
    return page.remember(("asked to train", page.visitor), dict, lambda _: 4096)
