"""The options of the model and tokenizer pickers."""

from collections.abc import Collection

from playground.resources import catalogue
from playground.resources.gguf.files import is_gguf
from playground.runtime.cache import MB
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.library import Library, Offer
from playground.ui.framework.page import Page
from playground.ui.framework.texts import Texts

_BY_NAME = "?"
"""The option that asks for a name: see `pickers.js`."""


def model_picker(page: Page, slot: str, chosen: str, first: Collection[str] = ()) -> None:
    """Fill a `<select data-slot=slot>` with the models that this visitor may choose, `first` at the top."""
    chosen = chosen or page.library.host.default_model
    offers = sorted(page.library.models(chosen), key=lambda offer: offer.name not in first)
    _model_options(page, slot, offers, chosen, page.library.is_host)
    _model_note(page, slot, _quantisation(page.library, chosen))


def tokenizer_picker(page: Page, slot: str, chosen: str) -> None:
    _tokenizer_options(page, slot, page.library.tokenizers(chosen), chosen)


def describe_tokenizer(t: Texts, offer: Offer) -> str:
    entry = None if offer.name.startswith(catalogue.BUILT_IN) else catalogue.entry(offer.name)
    return f"{offer.title} · {t(f'algorithm.{entry.algorithm}')}" if entry else offer.title


@part
def _model_options(canvas: Canvas, slot: str, offers: list[Offer], chosen: str, is_host: bool) -> None:
    groups: dict[str, list[tuple[str, str]]] = {}
    for offer in offers:
        group, text = _describe_model(canvas.t, offer)
        groups.setdefault(group, []).append((offer.name, text))
    if is_host:
        groups[canvas.t("opening.group")] = [(_BY_NAME, canvas.t("opening.option"))]
    canvas.render(slot, "controls.option_groups", groups=groups, chosen=chosen)


@part
def _model_note(canvas: Canvas, slot: str, quantisation: str) -> None:
    canvas.text(f"{slot}-note", canvas.t("gguf.quantised", type=quantisation) if quantisation else "")


@part
def _tokenizer_options(canvas: Canvas, slot: str, offers: list[Offer], chosen: str) -> None:
    options = [(offer.name, describe_tokenizer(canvas.t, offer)) for offer in offers]
    canvas.render(slot, "controls.options", options=options, chosen=chosen)


def _quantisation(library: Library, name: str) -> str:
    """The disk is not searched for a name that a visitor has made up."""
    if not ((library.trusted or name in library.host.settings.models) and is_gguf(name)):
        return ""
    return library.model(name).predictor.quantisation if library.has_model(name) else "GGUF"


def _describe_model(t: Texts, offer: Offer) -> tuple[str, str]:
    """A model's heading in the list, and its own line, which is short enough for the closed select."""
    if offer.nbytes:
        return t("gguf.on_this_computer"), f"{offer.title} · {offer.nbytes // MB:,} MB"
    if not (entry := catalogue.MODELS.get(offer.name)):
        return "", offer.title
    languages = t("picker.and").join(t(f"language.{language}") for language in entry.languages)
    if offer.needs_download:
        return t("picker.download", languages=languages), f"{offer.title} · {entry.megabytes:,} MB"
    return t("picker.stored", languages=languages), offer.title
