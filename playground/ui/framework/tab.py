"""What a tab is, and how one request to it is answered. Only this module gives the browser a scene."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar, cast

from playground.problems import Problem
from playground.runtime.store import OWN
from playground.ui.framework.charts import Action
from playground.ui.framework.library import Library
from playground.ui.framework.page import Interim, Page
from playground.ui.framework.patch import Asked, Carried
from playground.ui.framework.scene import ModelScene, Scene
from playground.ui.framework.texts import LANGUAGES, texts_in

S = TypeVar("S", bound=Scene)
M = TypeVar("M", bound=ModelScene)


@dataclass(frozen=True, kw_only=True)
class Tab(Generic[S]):
    """Its controls are the macro `layout` in its folder's `layout.html`."""

    name: str
    scene: type[S]
    render: Callable[[Page, S], None]
    opening: Callable[[Library], Mapping[str, Any]] = lambda library: {}
    """The fields of a first visit that depend on the language or on the host."""
    actions: Mapping[str, Callable[[Page, S, Any], S]] = field(default_factory=dict)
    """Each gets the unchecked value that came with the click, and returns the next scene."""
    preview: Callable[[Page, S], None] = lambda page, scene: None
    """Renders what needs no model, while the scene's model loads."""
    settle: Callable[[Page, S], S] = lambda page, scene: scene
    """Finishes a scene before it is rendered: takes in an upload, or keeps a page number in range."""
    facts: Mapping[str, str] = field(default_factory=dict)
    """The live figures that a lesson may quote, each with its meaning."""
    text_field: str = ""
    """Where a text that follows the visitor from another tab goes."""

    def answer(self, page: Page, asked: Asked) -> None:
        """Apply the edits and the action to the scene that the browser holds, and render the result.

        If either is refused, the browser keeps the scene that it has.
        """
        page.asked = asked
        kept: Mapping[str, Any] = asked.scene or {}

        def hold(scene: S) -> S:
            nonlocal kept
            if kept is not vars(scene):
                kept = page.screen.patch["scene"] = vars(scene)
            return scene

        try:
            scene = hold(self._opened(page, asked) if asked.scene is None else self._resumed(page, asked))
            if asked.action:
                scene = hold(self._act(page, scene, asked.action))
            if asked.aside:
                return
            if isinstance(scene, ModelScene) and scene.uses_model:
                scene = hold(_with_model(cast(Tab[Any], self), page, scene))
            self.render(page, hold(self.settle(page, scene)))
        except Problem as problem:
            page.problem(problem)
        finally:
            if named := _own_names(asked.scene or {}) | _own_names(asked.edits):
                page.library.host.store.release(page.library.visitor, named - _own_names(kept))

    def _opened(self, page: Page, asked: Asked) -> S:
        preferred = {name: on for name, on in asked.carried.preferred.items() if on}
        opening = {**self.opening(page.library), **self.scene.acceptable(preferred)}
        fields = self._carried(page, self.scene.checked(opening), asked.carried) | asked.edits
        try:
            return self.scene.checked({**opening, **fields})
        except Problem as problem:
            page.problem(problem)
            return self.scene.checked({**opening, **self.scene.acceptable(fields)})

    def _resumed(self, page: Page, asked: Asked) -> S:
        held = asked.scene or {}
        try:
            scene = self.scene.checked(held)
        except Problem:  # Such as one kept from another version: it must not be refused for ever.
            page.screen.patch["scene"] = vars(self.scene.checked(self.scene.acceptable(held)))
            raise
        # What is carried came first, and an edit may depend on it: a change of mode parks the model.
        scene = self._edited(page, scene, self._carried(page, scene, asked.carried))
        return self._edited(page, scene, dict(asked.edits))

    def _edited(self, page: Page, scene: S, edits: dict[str, Any]) -> S:
        if isinstance(scene, ModelScene) and isinstance(model := edits.get("model"), str):
            edits["next_model"] = ""
            if model and scene.uses_model and model != scene.model and not page.library.has_model(model):
                edits["next_model"] = edits.pop("model")
        return scene.edited(edits) if edits else scene

    def _carried(self, page: Page, scene: S, carried: Carried) -> dict[str, Any]:
        """What follows the visitor here, as far as it replaces nothing of theirs."""
        fields: dict[str, Any] = {}
        if carried.model and isinstance(scene, ModelScene) and not scene.has_run:
            fields["model"] = carried.model
        if carried.text and self.text_field and not scene.has_work:
            libraries = (replace(page.library, t=texts_in(language)) for language in LANGUAGES)
            examples = (self.opening(library)[self.text_field] for library in libraries)
            if getattr(scene, self.text_field) in examples:
                fields |= self.scene.acceptable({self.text_field: carried.text})
        return fields

    def _act(self, page: Page, scene: S, action: Action) -> S:
        if action.name not in self.actions:
            raise Problem("bad_value", "no such action", name="action", value=action.name)
        return self.actions[action.name](page, scene, action.value)


def _with_model(tab: Tab[M], page: Page, scene: M) -> M:
    """Wait for the scene's model, and name it: ids and figures belong to one model."""
    library = page.library
    if scene.next_model:
        if not library.has_model(scene.next_model) and library.has_model(scene.model):
            with suppress(Interim, Problem):
                tab.render(replace(page, is_interim=True), scene)
        try:
            library.model(scene.next_model)
            return scene.edited({"model": scene.next_model, "next_model": ""})
        except Problem as problem:  # The working model stays, with its run.
            page.problem(problem)
            scene = scene.but(next_model="")
    if not library.has_model(scene.model):
        tab.preview(page, scene)
        try:
            library.model(scene.model)
        except Problem:  # `render` meets it again, having rendered all that needs no model.
            return scene
    return scene if scene.model else scene.but(model=library.host.default_model)


def _own_names(fields: Mapping[str, Any]) -> set[str]:
    lists = (value if isinstance(value, list | tuple) else [value] for value in fields.values())
    return {name for names in lists for name in names if isinstance(name, str) and name.startswith(OWN)}
