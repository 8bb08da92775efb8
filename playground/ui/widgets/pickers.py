"""The options of the model and tokenizer pickers."""

from typing import TypeVar

from playground.resources import catalogue, hub
from playground.ui.framework.page import Page
from playground.ui.framework.scene import ModelScene

S = TypeVar("S", bound=ModelScene)


def pin_model(page: Page, scene: S) -> S:
    """Call it once the model has loaded. Ids and figures belong to one model, so a link must name it."""
    if not scene.model:
        page.scene(scene := scene.but(model=page.host.default_model))
        model_picker(page, "models", scene.model)
    return scene


def model_picker(page: Page, slot: str, chosen: str) -> None:
    """Fill a `<select data-slot=slot>` with the models that this visitor may choose."""
    chosen, own = chosen or page.host.default_model, sorted(item.name for item in page.owned("model"))

    def draw() -> None:
        names = dict.fromkeys([*page.host.models(trusted=page.trusted), *own, chosen])
        groups: dict[str, list[tuple[str, str]]] = {}
        for name in names:
            group, text = _describe(page, name)
            groups.setdefault(group, []).append((name, text))
        page.render(slot, "controls.option_groups", groups=groups, chosen=chosen)

    page.part(slot, (chosen, own), draw)


def tokenizer_options(page: Page, *chosen: str) -> list[tuple[str, str]]:
    """The name and description of each tokenizer that this visitor may choose, or has chosen."""
    own = sorted(item.name for item in page.owned("tokenizer"))
    options = []
    for name in dict.fromkeys([*page.host.tokenizers(trusted=page.trusted), *own, *chosen]):
        entry = None if name.startswith(catalogue.BUILT_IN) else catalogue.entry(name)
        algorithm = f" · {page.t(f'algorithm.{entry.algorithm}')}" if entry else ""
        options.append((name, page.title(name) + algorithm))
    return options


def tokenizer_picker(page: Page, slot: str, chosen: str) -> None:
    """Fill a `<select data-slot=slot>` with them."""

    def draw() -> None:
        page.render(slot, "controls.options", options=tokenizer_options(page, chosen), chosen=chosen)

    page.part(slot, (chosen, sorted(item.name for item in page.owned("tokenizer"))), draw)


def _describe(page: Page, name: str) -> tuple[str, str]:
    """A model's heading in the list, and its own line, which is short enough for the closed select."""
    t, title = page.t, page.title(name)
    if not (entry := catalogue.MODELS.get(name)):
        return "", title
    languages = t("picker.and").join(t(f"language.{language}") for language in entry.languages)
    state = "picker.download" if entry.megabytes and not hub.has_weights(name) else "picker.stored"
    return t(state, languages=languages), f"{title} · {entry.megabytes:,} MB" if entry.megabytes else title
