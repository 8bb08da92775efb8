"""One request from one open page: a canvas whose rendering is sent to the browser.

`flush` sends what has been rendered at once, so that what is quick need not wait for what is slow.
Whatever is left goes when the tab's code returns.
"""

import base64
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Any

from markupsafe import Markup

from playground.problems import Problem
from playground.runtime import work
from playground.runtime.cache import MB
from playground.runtime.engine import ENGINE
from playground.runtime.loader import Loading
from playground.ui.framework.canvas import Canvas
from playground.ui.framework.charts import Action
from playground.ui.framework.library import Library
from playground.ui.framework.patch import Asked, Patch, Screen
from playground.ui.framework.scene import Scene

_QUIET = 0.12
"""Seconds without a new request before spare work starts, so that it never competes with a drag."""
_FRAME = 0.02
"""Seconds in which a browser paints an answer. On the same machine, it needs the cores for that."""


class Interim(Exception):
    """Ends an interim rendering where its long or spare work would begin."""


@dataclass
class Page(Canvas):
    library: Library
    id: str
    """Of the open page. A reload, or a second browser tab, has another."""
    send: Callable[[Patch], None] | None
    is_interim: bool = False
    """The scene is about to change, so only what is quick should be rendered."""
    asked: Asked = field(default_factory=Asked)
    _has_paused: bool = False
    _sketches: dict[str, Screen] = field(default_factory=dict)
    """What the browser would show after each path of actions that has been sent ahead."""

    def __post_init__(self) -> None:
        self.library = replace(self.library, waiting=self._show_loading)

    def flush(self) -> None:
        """Raises `Stopped` once the visitor has left or asked for something else."""
        work.checkpoint()
        if self.send and self.screen.patch:
            self.send(self.screen.take())

    def problem(self, problem: Problem, *more: Problem) -> None:
        """Say what is wrong, in the tab's place for that. Raising the problem does the same."""
        text = "\n".join(map(self.t.problem, (problem, *more)))
        self.screen.patch["problem"] = {"text": text, "field": str(problem.values.get("name"))}

    def progress(self, text: str, share: float | None = None) -> None:
        """Say at once what is being waited for. An empty text takes that down with the next patch."""
        self.html(
            "progress", self.t.render("controls.progress", text=text, share=share) if text else Markup()
        )
        if text:
            self.flush()

    def open(self, tab: str, fields: Mapping[str, Any]) -> None:
        """Go to `tab`, with its opening scene changed by `fields`."""
        self.screen.patch["open"] = {"tab": tab, "fields": fields}

    def hand_over(
        self, tab: str, fields: Mapping[str, Any], action: Action | None = None, text: str | None = None
    ) -> None:
        """Go to `tab` as the visitor left it, with `fields` as edits, and then do `action` there.

        `text` follows the visitor there, if the tab still shows its example.
        """
        self.screen.patch["open"] = {
            "tab": tab,
            "fields": fields,
            "adds": True,
            "action": action,
            "text": text,
        }

    def download(self, filename: str, data: bytes) -> None:
        self.screen.patch["download"] = {"filename": filename, "base64": base64.b64encode(data).decode()}

    def before_long_work(self) -> None:
        self.flush()
        if self.is_interim:
            raise Interim

    @property
    def is_alone(self) -> bool:
        """Nobody else has used the server in the last few seconds, so wasted work costs little."""
        return not ENGINE.is_shared()

    def spare_time(self, *, eager: bool = False) -> AbstractContextManager[None]:
        """Wait for the visitor to pause. The work inside yields to all other work.

        `eager` work is for the next click, so it waits only if the visitor is typing or dragging.
        """
        self.before_long_work()
        if eager and not self.asked.edits:
            work.checkpoint(_FRAME if self.asked.action else 0)
        elif not self._has_paused:
            work.checkpoint(_QUIET)
            self._has_paused = True
        return work.urgency(work.Urgency.SPARE)

    def ahead(
        self, path: Sequence[Action], scene: Scene, render: Callable[["Page"], object], *, renews: bool
    ) -> None:
        """Send the scene that the actions of `path` would give and its rendering, to save the round trip.

        The path less its last action must have been sent. A browser that shows a patch that `renews`
        asks again at once, for more patches or for what this one lacks.
        """
        before = self._sketches[repr(path[:-1])] if path[:-1] else self.screen
        sketch = replace(self, screen=Screen(before.shown), send=None)
        sketch.screen.patch["scene"] = vars(scene)
        render(sketch)
        self._sketches[repr(path)] = sketch.screen
        self.screen.patch["ahead"] = {"path": path, "renews": renews, "patch": sketch.screen.patch}
        self.flush()

    def show_reading(self, share: float | None) -> None:
        """For `Work.report`. It floats, so that the button that was just clicked does not move."""
        if share is None:
            return self.progress("")
        self.html("progress", self.t.render("controls.reading", share=share or None))
        return self.flush()

    def _show_loading(self, loading: Loading[Any] | None) -> None:
        if loading is None:
            return self.progress("")
        title, done, total = self.library.title(loading.name), loading.downloaded // MB, loading.total // MB
        if done < total:
            return self.progress(self.t("page.downloading", name=title, done=done, total=total), done / total)
        return self.progress(self.t("page.loading", name=title))
