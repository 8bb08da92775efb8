"""Which tokenizers are being compared: choosing them, and getting each as soon as it has loaded."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from playground.problems import Problem
from playground.runtime.loader import wait_for_any
from playground.tokens.files import repository
from playground.tokens.loading import tokenizer_from_files
from playground.tokens.tokenizer import Tokenizer
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.library import Library, Offer
from playground.ui.framework.page import Page
from playground.ui.host import limits
from playground.ui.host.store import OWN
from playground.ui.tabs.tokenizers.scene import TokenizersScene
from playground.ui.widgets.pickers import describe_tokenizer

_PREFERRED = (
    "openai-community/gpt2",
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/xlm-roberta-base",
    "built-in/spaces",
    "built-in/char-bpe",
    "built-in/unigram-bytes",
    "built-in/bytes",
)


def opening(library: Library) -> list[str]:
    """Four ways of doing it, from what this host has."""
    offered = {offer.name for offer in library.tokenizers()}
    return [name for name in _PREFERRED if name in offered][:4]


def draw(page: Page, scene: TokenizersScene) -> None:
    _draw_menu(page, page.library.tokenizers(*scene.tokenizers), scene.tokenizers)
    page.flags(trusted=page.library.trusted)


@part
def _draw_menu(canvas: Canvas, offers: list[Offer], chosen: tuple[str, ...]) -> None:
    options = [(offer.name, describe_tokenizer(canvas.t, offer)) for offer in offers]
    canvas.render("lineup", "tokenizers.lineup", options=options, chosen=chosen)


def add(page: Page, scene: TokenizersScene, name: Any) -> TokenizersScene:
    """With no name, the one that was typed."""
    if name is None:
        typed = repository(scene.tokenizer_name.strip().strip('"'))
        return add(page, scene.but(tokenizer_name=""), typed) if typed else scene
    if name in scene.tokenizers:
        return scene
    if len(scene.tokenizers) == limits.TOKENIZERS:
        raise Problem("lineup_full", "remove a tokenizer first", limit=limits.TOKENIZERS)
    return scene.but(tokenizers=[*scene.tokenizers, name])


def remove(page: Page, scene: TokenizersScene, name: Any) -> TokenizersScene:
    return scene.but(tokenizers=[other for other in scene.tokenizers if other != name])


def take_upload(page: Page, scene: TokenizersScene) -> TokenizersScene:
    """Turn the uploaded file into one of the visitor's tokenizers."""
    after = scene.but(tokenizer_file="")
    try:
        upload = page.library.own(scene.tokenizer_file, "file")
        tokenizer = tokenizer_from_files({upload.title: upload.value})
        size = min(tokenizer.nbytes + upload.nbytes, limits.STORED_BYTES_PER_VISITOR - limits.FILE_BYTES)
        return add(page, after, page.library.keep("tokenizer", tokenizer.name, tokenizer, size))
    except Problem as problem:
        page.problem(problem)
        return after


def as_loaded(page: Page, names: Sequence[str]) -> Iterator[tuple[int, Tokenizer | Problem | None]]:
    """Each name's place with its tokenizer or its failure. One that is slow comes first as None."""
    library, waiting = page.library, dict(enumerate(names))
    loadings = {}
    for place, name in waiting.items():
        with suppress(Problem):  # It is met again below.
            if not name.startswith(OWN):
                loadings[place] = library.host.tokenizer(name, trusted=library.trusted)

    def is_slow(place: int) -> bool:
        return place in loadings and not loadings[place].result.done()

    yield from [(place, None) for place in loadings if not wait_for_any([loadings[place]], 0.01)]
    while True:
        for place in [place for place in waiting if not is_slow(place)]:
            try:
                outcome: Tokenizer | Problem = library.tokenizer(waiting.pop(place))
            except Problem as problem:
                outcome = problem
            yield place, outcome
        if not waiting:
            return
        page.flush()
        wait_for_any([loadings[place] for place in waiting if place in loadings], 0.25)
