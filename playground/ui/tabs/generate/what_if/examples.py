"""A working example of each change, and the action that opens one."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from playground.resources import catalogue
from playground.ui.framework.library import Library
from playground.ui.framework.page import Page
from playground.ui.framework.texts import LANGUAGES, texts_in
from playground.ui.tabs.generate.scene import GenerateScene
from playground.ui.tabs.generate.what_if.scene import FIELDS

_SENTENCES = {"continue": "prompt", "chat": "message"}


class Example(NamedTuple):
    language: str
    what_if: str
    title: str
    fields: dict[str, Any]
    """With a `prompt` it is for Continue, and with a `message` for Chat."""


@cache
def _examples() -> list[Example]:
    rows = tomllib.loads(files(__package__).joinpath("examples.toml").read_text("utf-8"))["example"]
    return [Example(row.pop("language"), row.pop("what_if"), row.pop("title"), row) for row in rows]


def offered(language: str, scene: GenerateScene) -> list[Example]:
    """Those in the page's language come first."""
    suited = (e for e in _examples() if e.what_if == scene.what_if and _SENTENCES[scene.mode] in e.fields)
    return sorted(suited, key=lambda example: example.language != language)


def open_change(page: Page, scene: GenerateScene, kind: Any) -> GenerateScene:
    """With its first example, as far as that replaces nothing that the visitor has typed or generated."""
    has_run, scene = bool(scene.chosen), scene.edited({"what_if": kind})
    if kind == "model":
        scene = scene.edited({"other_model": _other_model(page.library, scene)})
    elif not kind or any(_is_typed(scene, field) for field in FIELDS[kind]):
        return scene
    fields, sentence = dict(offered(page.t.language, scene)[0].fields), _SENTENCES[scene.mode]
    if _is_typed(scene, sentence) or has_run:
        del fields[sentence]
    return scene.edited(fields)


def twins(library: Library, model: str) -> list[str]:
    """The models on offer that were tuned from `model`, or that it was tuned from."""
    return [
        offer.name
        for offer in library.models()
        if model == catalogue.base_of(offer.name) or offer.name == catalogue.base_of(model)
    ]


def _other_model(library: Library, scene: GenerateScene) -> str:
    """The twin, or else another. Opening the band starts no download while anything else will do."""
    if scene.other_model not in ("", scene.model):
        return scene.other_model
    paired = twins(library, scene.model)
    others = [offer for offer in library.models() if offer.name != scene.model]
    best = min(others, key=lambda offer: (offer.needs_download, offer.name not in paired), default=None)
    return best.name if best else ""


def _is_typed(scene: GenerateScene, field: str) -> bool:
    """Whether the field holds a text that is none of the page's own."""
    value = getattr(scene, field)
    own = {GenerateScene.model_fields[field].default, *(e.fields.get(field) for e in _examples())}
    for t in map(texts_in, LANGUAGES):
        own |= {t("generate.opening"), t("chat.opening"), *t("generate.examples").splitlines()}
        own |= {*t("chat.examples").splitlines()}
    return isinstance(value, str) and value not in own
