"""Which tokenizers are being compared: choosing them, and getting each as soon as it has loaded."""

from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from playground.problems import Problem
from playground.tokens.files import repository
from playground.tokens.loading import tokenizer_from_files
from playground.tokens.tokenizer import Tokenizer
from playground.ui.framework.page import Page
from playground.ui.host import limits
from playground.ui.host.store import OWN
from playground.ui.tabs.tokenizers.scene import TokenizersScene
from playground.ui.widgets.pickers import tokenizer_options

_PREFERRED = (
    "openai-community/gpt2",
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/xlm-roberta-base",
    "built-in/spaces",
    "built-in/char-bpe",
    "built-in/unigram-bytes",
    "built-in/bytes",
)


def opening(page: Page) -> list[str]:
    """Four ways of doing it, from what this host has."""
    offered = page.host.tokenizers(trusted=page.trusted)
    return [name for name in _PREFERRED if name in offered][:4]


def draw(page: Page, scene: TokenizersScene) -> None:
    chosen, own = scene.tokenizers, sorted(item.name for item in page.owned("tokenizer"))

    def draw_menu() -> None:
        options = tokenizer_options(page, *chosen)
        page.render("lineup", "tokenizers.lineup", options=options, chosen=chosen)
        page.flags(trusted=page.trusted)

    page.part("lineup", (chosen, own), draw_menu)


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
        upload = page.own(scene.tokenizer_file, "file")
        tokenizer = tokenizer_from_files({upload.title: upload.value})
        size = min(tokenizer.nbytes + upload.nbytes, limits.STORED_BYTES_PER_VISITOR - limits.FILE_BYTES)
        return add(page, after, page.keep("tokenizer", tokenizer.name, tokenizer, size))
    except Problem as problem:
        page.problem(problem)
        return after


def as_loaded(page: Page, names: Sequence[str]) -> Iterator[tuple[int, Tokenizer | Problem | None]]:
    """Each name's place with its tokenizer or its failure. One that is slow comes first as None."""
    waiting = {place: _start(page, name) for place, name in enumerate(names)}
    wait(waiting.values(), timeout=0.03)
    yield from [(place, None) for place, future in waiting.items() if not future.done()]
    while True:
        for place in [place for place, future in waiting.items() if future.done()]:
            try:
                outcome: Tokenizer | Problem = waiting.pop(place).result()
            except Problem as problem:
                outcome = problem
            yield place, outcome
        if not waiting:
            return
        page.flush()
        wait(waiting.values(), timeout=0.25, return_when=FIRST_COMPLETED)


def _start(page: Page, name: str) -> Future[Tokenizer]:
    settled: Future[Tokenizer] = Future()
    try:
        if not name.startswith(OWN):
            return page.host.tokenizer(name, trusted=page.trusted).result
        settled.set_result(page.tokenizer(name))
    except Problem as problem:
        settled.set_exception(problem)
    return settled
