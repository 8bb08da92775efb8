"""Long training: asking for it, and whose turn it is."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from markupsafe import Markup

from playground.runtime import work
from playground.ui.framework.jobs import Job
from playground.ui.framework.page import Page
from playground.ui.host import limits
from playground.ui.tabs.train.scene import TrainScene

T = TypeVar("T")
QUIET = 0.1
"""Seconds without a new request before training starts, so that a slider on the move trains nothing."""
_SETTINGS = {
    "tokenizer": ("corpus", "file", "strip_aozora", "algorithm"),
    "neural": ("corpus", "file", "strip_aozora", "tokenizer", "reach", "width", "dropout", "seed"),
}
_Place = tuple[str, object]
"""A visitor, and a ticket for one of their requests."""
_lines: dict[bool, list[_Place]] = {True: [], False: []}
"""Who is training or waiting to. Light work has a line of its own, so it never waits for heavy work."""
_lock = threading.Lock()


def settings(scene: TrainScene) -> Hashable:
    """All that the section's training depends on."""
    return scene.section, *(getattr(scene, field) for field in _SETTINGS.get(scene.section, ()))


def job(page: Page, scene: TrainScene) -> Job:
    return Job(page.visitor, "train", scene.section, settings(scene))


def start(page: Page, scene: TrainScene, _: object) -> TrainScene:
    job(page, scene).ask()
    return scene


def stop(page: Page, scene: TrainScene, _: object = None) -> TrainScene:
    job(page, scene).drop()
    return scene


def show_progress(page: Page, text: str, share: float | None = None) -> None:
    page.render("progress", "train.progress", text=text, share=share)
    page.flush()


@contextmanager
def turn(page: Page, *, heavy: bool = True) -> Iterator[bool]:
    """Wait until few enough others are training, and say whether that took a wait."""
    line, place, announced = _lines[heavy], (page.visitor, object()), 0
    with _lock:
        line.append(place)
    try:
        while ahead := _ahead_of(place, line):
            others = len(set(ahead) - {page.visitor})
            if others not in (0, announced):
                show_progress(page, page.t("train.waiting", n=(announced := others)))
            work.checkpoint(0.05)
        with work.urgency(work.Urgency.BULK):
            yield announced > 0
    finally:
        with _lock:
            line.remove(place)
        page.html("progress", Markup())


def remember(page: Page, key: Hashable, make: Callable[[], T], size: Callable[[T], int], *, heavy: bool) -> T:
    """Like `page.remember`, but made in a turn. By then someone ahead may have made it."""
    known: T | None = page.recall(key)
    if known is not None:
        return known
    show_progress(page, page.t("train.working"))
    work.checkpoint(QUIET)
    with turn(page, heavy=heavy):
        return page.remember(key, make, size)


def _ahead_of(place: _Place, line: list[_Place]) -> list[str]:
    """The visitors that it must wait behind. Each trains one thing at a time, and so holds one turn."""
    with _lock:
        before = [visitor for visitor, _ in line[: line.index(place)]]
    return before if place[0] in before or len(set(before)) >= limits.TRAININGS_AT_ONCE else []
