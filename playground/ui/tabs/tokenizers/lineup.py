"""Which tokenizers are being compared: choosing them, and getting each as soon as it has loaded."""

from itertools import islice
from typing import Any

from playground.problems import Problem
from playground.resources import catalogue
from playground.tokens.formats.files import repository
from playground.tokens.loading import is_downloaded
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.library import Offer
from playground.ui.framework.page import Page
from playground.ui.host import limits
from playground.ui.tabs.tokenizers.scene import TokenizersScene
from playground.ui.tabs.tokenizers.uploads import keep_tokenizer
from playground.ui.widgets.pickers import describe_tokenizer


def opening() -> list[str]:
    """The best of those that need no network. The host fetches the others when it starts."""
    return list(islice(filter(is_downloaded, catalogue.LINEUP), catalogue.LINEUP_SIZE))


def restore(page: Page, scene: TokenizersScene, _: Any) -> TokenizersScene:
    return scene.but(tokenizers=opening())


def render(page: Page, scene: TokenizersScene) -> None:
    _render_menu(page, page.library.tokenizers(*scene.tokenizers), scene.tokenizers)
    page.flags(trusted=page.library.trusted)


@part
def _render_menu(canvas: Canvas, offers: list[Offer], chosen: tuple[str, ...]) -> None:
    ranks = {name: rank for rank, name in enumerate(catalogue.LINEUP[: catalogue.LINEUP_SIZE])}
    offers = sorted(offers, key=lambda offer: ranks.get(offer.name, len(ranks)))
    options = [(offer.name, describe_tokenizer(canvas.t, offer)) for offer in offers]
    canvas.render("lineup", "tokenizers.lineup", options=options, chosen=chosen)
    canvas.render("no-lineup", "tokenizers.no_lineup", is_empty=not chosen)


def add(page: Page, scene: TokenizersScene, name: Any) -> TokenizersScene:
    """With no name, the one that was typed."""
    if name is None:
        typed = repository(scene.tokenizer_name.strip().strip('"'))
        return add(page, scene.but(tokenizer_name=""), typed) if typed else scene
    if name in scene.tokenizers:
        return scene
    _check_room(scene)
    return scene.but(tokenizers=[*scene.tokenizers, name])


def _check_room(scene: TokenizersScene) -> None:
    if len(scene.tokenizers) == limits.TOKENIZERS:
        raise Problem("lineup_full", "remove a tokenizer first", limit=limits.TOKENIZERS)


def remove(page: Page, scene: TokenizersScene, name: Any) -> TokenizersScene:
    """One of the visitor's own stays in the menu until its room is needed."""
    if name in scene.tokenizers:
        page.library.host.store.release(page.library.visitor, [name], "tokenizer")
    return scene.but(tokenizers=[other for other in scene.tokenizers if other != name])


def toggle(page: Page, scene: TokenizersScene, name: Any) -> TokenizersScene:
    return remove(page, scene, name) if name in scene.tokenizers else add(page, scene, name)


def take_upload(page: Page, scene: TokenizersScene) -> TokenizersScene:
    """Turn the uploaded files into one of the visitor's tokenizers."""
    names = [scene.tokenizer_file] if isinstance(scene.tokenizer_file, str) else scene.tokenizer_file
    after = scene.but(tokenizer_file="")
    try:
        _check_room(scene)
        uploads = [page.library.own(name, "file") for name in names]
        return add(page, after, keep_tokenizer(page, uploads))
    except Problem as problem:
        page.problem(problem)
        return after


def facts_at(page: Page, place: int, **facts: str) -> None:
    """Lessons name a tokenizer's figures by its place, from 1: `tokens_1`."""
    page.facts(**{f"{fact}_{place + 1}": value for fact, value in facts.items()})
