"""What a tab is, and how one request to it is answered."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from playground.problems import Problem
from playground.ui.framework import jobs
from playground.ui.framework.charts import Action
from playground.ui.framework.page import Page
from playground.ui.framework.scene import Scene

S = TypeVar("S", bound=Scene)


@dataclass(frozen=True, kw_only=True)
class Tab(Generic[S]):
    """Its controls are the macro `layout` in its folder's `layout.html`."""

    name: str
    scene: type[S]
    draw: Callable[[Page, S], None]
    opening: Callable[[Page], Mapping[str, Any]] = lambda page: {}
    """The fields of a first visit that depend on the language."""
    actions: Mapping[str, Callable[[Page, S, Any], S]] = field(default_factory=dict)
    """Each gets the unchecked value that came with the click, and returns the next scene."""
    link_note: Callable[[S], str] = lambda scene: ""
    """The name of a `share.` text, if whoever opens a link to the scene must ask for its long work."""

    def answer(
        self, page: Page, held: Mapping[str, Any] | None, edits: Mapping[str, Any], action: Action | None
    ) -> None:
        """Apply the edits and the action to the scene that the browser holds, and draw the result.

        If either is refused, the browser keeps the scene that it has.
        """
        if not page.shown:  # A reload or a link has asked for nothing.
            jobs.drop_all(page.visitor, self.name)
        try:
            if held is None:
                scene = self._opened(page, edits)
            else:
                scene = self._held(page, held)
                scene = scene.edited(edits) if edits else scene
            page.scene(scene)
            if action:
                if action.name not in self.actions:
                    raise Problem("bad_value", "no such action", name="action", value=action.name)
                scene = self.actions[action.name](page, scene, action.value)
                page.scene(scene)
            self.draw(page, scene)
        except Problem as problem:
            page.problem(problem)

    def _opened(self, page: Page, fields: Mapping[str, Any]) -> S:
        try:
            return self.scene.checked({**self.opening(page), **fields})
        except Problem as problem:  # Such as a text too long for this tab, carried over from another.
            page.problem(problem)
            return self.scene.checked({**self.opening(page), **self.scene.acceptable(fields)})

    def _held(self, page: Page, held: Mapping[str, Any]) -> S:
        try:
            return self.scene.checked(held)
        except Problem:  # Such as one kept from another version: it must not be refused for ever.
            page.scene(self.scene.checked(self.scene.acceptable(held)))
            raise
