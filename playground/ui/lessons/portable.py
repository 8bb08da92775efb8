"""A scene on its way to another visitor or host: what cannot go, and what the other host lacks."""

from collections.abc import Mapping
from typing import Any

from playground.runtime.store import OWN_NAME
from playground.ui.framework.library import Library
from playground.ui.framework.scene import Scene


def without_stored_items(kind: type[Scene], fields: Mapping[str, Any]) -> dict[str, Any]:
    """`fields` as JSON, without uploads and trained models, which belong to one visitor."""
    edits: dict[str, Any] = {}
    for name, value in fields.items():
        if stored_items(value) and isinstance(value, tuple):
            edits[name] = [item for item in value if not stored_items(item)]
        elif stored_items(value):
            edits[name] = kind.model_fields[name].get_default()
    return kind.checked(fields).edited(edits).model_dump(mode="json", include=set(fields))


def stored_items(value: object) -> set[str]:
    """The names of those that `value` refers to."""
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, tuple | list):
        return {name for item in value for name in stored_items(item)}
    return {value} if isinstance(value, str) and OWN_NAME.fullmatch(value) else set()


def lacking_models(library: Library, scene: Scene) -> dict[str, str]:
    """By field, the scene's models that this visitor is not offered."""
    offered = ["", *(offer.name for offer in library.models())]
    return {
        name: value
        for name, value in vars(scene).items()
        if "model" in name and isinstance(value, str) and value not in offered
    }
