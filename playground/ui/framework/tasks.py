"""Long work, as a tab asks for it: `compute` for one result, `Task` for a series of states.

Equal work runs once, visitors take turns step by step, and whoever waits is shown their place.
Any click ends the request that is doing the work, so a task's state, and that it was started, are kept
in the task table. Neither is in the scene, since a link or a reload must start nothing.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Generic, Literal, TypeVar, TypeVarTuple, cast

from playground.problems import Problem
from playground.runtime import work
from playground.runtime.queue import Queue
from playground.runtime.tasks import TaskTable, once
from playground.ui.framework.cache import Cached, key_of
from playground.ui.framework.page import Page
from playground.ui.host import limits

Args = TypeVarTuple("Args")
T = TypeVar("T")
Cost = Literal["light", "medium", "heavy"]
"""Of one step. A light one takes a moment and waits for no turn, and a medium one up to about a second.
A heavy one is a library call that takes many seconds or much memory. Those have a queue of their own."""
QUEUES = {"medium": Queue(limits.STEPS_AT_ONCE), "heavy": Queue(limits.STEPS_AT_ONCE)}
TABLE = TaskTable(limits.TASK_BYTES_IN_ALL, limits.TASK_BYTES_PER_VISITOR, limits.STORED_SECONDS)
_RENDER_EVERY = 0.2
"""Seconds between two renderings of a task. Rendering never takes more than a fifth of the time."""
_PLACE_AFTER, _PLACE_AFTER_PROGRESS, _PLACE_EVERY = 0.2, 3.0, 1.0
"""Seconds before the place in the queue is shown, at first and between steps, and before it is updated."""


def compute(
    page: Page, function: Callable[[*Args], T], /, *args: *Args, cost: Cost = "medium", note: str = ""
) -> T:
    """`function(*args)` in a turn, unless it is cached. The page shows `note` meanwhile."""
    if isinstance(function, Cached) and (known := function.known(*args)) is not None:
        return cast(T, known)
    key = key_of(function, args)
    waiting = _Waiting(page, key, cost, note)

    def in_turn() -> T:
        with waiting.turn():
            return function(*args)

    page.progress(note)
    try:
        # Not `key` alone: a step that calls the same function must not wait for one that is in the queue.
        result = once(("queued", key), in_turn, waiting.show_place)
        waiting.hide_place()
        return result
    finally:
        page.progress("")


def cost_of_tokenizing(text: str) -> Cost:
    """A long text waits for a turn, since tokenizing many novels at once would take gigabytes."""
    return "heavy" if len(text) > limits.PROMPT_CHARACTERS else "light"


class Task(Generic[T]):
    """`steps(state, *args)` yields the states that follow `state`, which at first is None.

    A page runs one task of each `name`. With other arguments it is another task, not yet started.
    """

    def __init__(
        self,
        page: Page,
        name: str,
        steps: Callable[[T | None, *Args], Iterator[T]],
        /,
        *args: *Args,
        nbytes: int,
        cost: Cost = "medium",
        turn_seconds: float = 0,
    ) -> None:
        """`nbytes` is the most that a state will take. A turn is one step, or lasts for `turn_seconds`."""
        self.key, self.cost = key_of(steps, args), cost
        self._page, self._name, self._nbytes, self._turn_seconds = page, name, nbytes, turn_seconds
        self._states_after: Callable[[T | None], Iterator[T]] = lambda state: steps(state, *args)
        claims = TABLE.claims(page.library.visitor, name)
        self._claim = next((claim for claim in claims if claim.key == self.key), None)
        if self._claim:
            self._claim.used = time.monotonic()

    @property
    def state(self) -> T | None:
        """None for a visitor who has not started it, even if another has."""
        return self._claim.progress.state if self._claim else None

    @property
    def was_requested(self) -> bool:
        """The visitor has started it with a button."""
        return self._claim is not None and not self._claim.automatic

    @property
    def is_running(self) -> bool:
        """Also while it waits for a turn."""
        claim = self._claim
        return claim is not None and self._page.id in claim.pages and not claim.progress.finished

    def start(self, state: T | None = None, *, automatic: bool = False) -> None:
        """Or continue. A new task begins from `state`. An `automatic` one is kept only until the next."""
        page = self._page
        self._claim, dropped = TABLE.start(
            page.library.visitor, page.id, self._name, self.key, self._nbytes, state, automatic=automatic
        )
        if dropped:
            page.problem(Problem("tasks_dropped", "earlier unfinished tasks gave way", n=dropped))

    def _take_turn(self, show_if_due: Callable[[], None]) -> None:
        assert self._claim
        progress = self._claim.progress
        after = _PLACE_AFTER_PROGRESS if progress.steps_taken else _PLACE_AFTER
        waiting = _Waiting(self._page, self.key, self.cost, after=after)

        def meanwhile() -> None:
            show_if_due()
            waiting.show_place()

        with progress.locked(meanwhile):
            if not progress.finished:
                with waiting.turn(meanwhile), self._outlasting_clicks():
                    end = time.monotonic() + self._turn_seconds
                    progress.step(self._states_after)
                    # Alone, a visitor gains nothing by a long turn, and would not see the steps in it.
                    while time.monotonic() < end and QUEUES[self.cost].is_crowded and not progress.finished:
                        progress.step(self._states_after)
        waiting.hide_place()

    @contextmanager
    def _outlasting_clicks(self) -> Iterator[None]:
        """A heavy step cannot be resumed half-way, so only Stop or leaving the page ends it."""
        assert self._claim
        request = work.current()
        self._claim.interrupt = request.abandoned if self.cost == "heavy" else None
        try:
            with work.doing(replace(request, stop=self._claim.interrupt or request.stop)):
                yield
        finally:
            self._claim.interrupt = None


def run(page: Page, tasks: Sequence[Task[Any]], show: Callable[[], object]) -> None:
    """Finish those of `tasks` that are running, a step of each in turn.

    `show` is called before any wait, as they advance, and at the end.
    Others of the same names are stopped, so a setting that is changed and changed back starts nothing.
    """
    claims = [task._claim for task in tasks if task._claim]
    due, shown = time.monotonic() + _RENDER_EVERY, sum(claim.progress.steps_taken for claim in claims)

    def show_if_due() -> None:
        nonlocal due, shown
        taken, started = sum(claim.progress.steps_taken for claim in claims), time.monotonic()
        if taken != shown and started > due:
            show()
            page.flush()
            due, shown = time.monotonic() + _RENDER_EVERY * max(1, 20 * (time.monotonic() - started)), taken

    if any(task.is_running and task.cost != "light" for task in tasks):
        show()
        page.before_long_work()
    try:
        while running := [task for task in tasks if task.is_running]:
            for task in running:
                work.checkpoint()
                task._take_turn(show_if_due)
            show_if_due()
    finally:
        for claim in claims:
            claim.progress.pause()
    for task in tasks:
        stop(page, task._name, interrupt=False)
    show()


def stop(page: Page, *names: str, interrupt: bool = True) -> None:
    """Stop the tasks of these names that a button of this page started, and keep what is done."""
    work.checkpoint()  # The request that has ended this one may have just started one.
    for name in names:
        for claim in TABLE.claims(page.library.visitor, name):
            if not claim.automatic:
                claim.pages.discard(page.id)
                if interrupt and not claim.pages and (event := claim.interrupt):
                    event.set()


def stop_action(*names: str) -> Callable[[Page, T, object], T]:
    """For a tab's Stop button."""

    def action(page: Page, scene: T, _: object) -> T:
        stop(page, *names)
        return scene

    return action


def states(page: Page, name: str) -> list[Any]:
    """Of the visitor's tasks of this name, whatever their arguments. The last to be started comes first."""
    claims = TABLE.claims(page.library.visitor, name)
    return [claim.progress.state for claim in claims if claim.progress.state is not None]


class _Waiting:
    """One wait for a turn, and what the page says of it."""

    def __init__(self, page: Page, key: str, cost: Cost, note: str = "", after: float = _PLACE_AFTER) -> None:
        self._page, self._key, self._queue, self._note = page, key, QUEUES.get(cost), note
        self._due, self._is_shown = time.monotonic() + after, False

    @contextmanager
    def turn(self, meanwhile: Callable[[], None] | None = None) -> Iterator[None]:
        if self._queue is None:
            yield
            return
        with self._queue.turn(self._page.library.visitor, self._key, meanwhile or self.show_place):
            self.hide_place()
            with work.urgency(work.Urgency.BULK):
                yield

    def show_place(self) -> None:
        if not (ahead := self._queue.ahead_of(self._key) if self._queue else 0):
            self.hide_place()
        elif time.monotonic() > self._due:
            self._page.progress(self._page.t("page.waiting", n=ahead))
            self._due, self._is_shown = time.monotonic() + _PLACE_EVERY, True

    def hide_place(self) -> None:
        if self._is_shown:
            self._is_shown = False
            self._page.progress(self._note)
            self._page.flush()
