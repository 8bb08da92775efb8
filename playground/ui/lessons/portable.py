"""A scene on its way to another visitor or host: what cannot go, and what the other host lacks."""

from collections.abc import Mapping
from typing import Any, TypeVar

from playground.ui.framework.library import Library
from playground.ui.framework.scene import Scene
from playground.ui.host.store import OWN_NAME

S = TypeVar("S", bound=Scene)


def without_stored_items(scene: S) -> S:
    """Uploads and trained models belong to one visitor. With none, this is `scene` itself."""
    edits: dict[str, Any] = {}
    for name, value in vars(scene).items():
        if holds_stored_item(value) and isinstance(value, tuple | list):
            edits[name] = [item for item in value if not holds_stored_item(item)]
        elif holds_stored_item(value):
            edits[name] = type(scene).model_fields[name].get_default()
    return scene.edited(edits) if edits else scene


def holds_stored_item(value: object) -> bool:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, tuple | list):
        return any(map(holds_stored_item, value))
    return isinstance(value, str) and OWN_NAME.fullmatch(value) is not None


def lacking_models(library: Library, scene: Scene) -> dict[str, str]:
    """By field, the scene's models that this visitor is not offered."""
    offered = ["", *(offer.name for offer in library.models())]
    return {
        name: value
        for name, value in vars(scene).items()
        if "model" in name and isinstance(value, str) and value not in offered
    }
