"""The Tokenizers tab: a text or a corpus through several tokenizers, why each splits it so, and the cost."""

from contextlib import suppress
from functools import partial
from typing import Any

from playground.problems import Problem
from playground.ui.framework import tasks
from playground.ui.framework.library import Library
from playground.ui.framework.page import Page
from playground.ui.framework.tab import Tab
from playground.ui.host import limits
from playground.ui.tabs.tokenizers import (
    compare,
    corpus,
    corpus_files,
    cost,
    download,
    lineup,
    vocabulary,
    why,
)
from playground.ui.tabs.tokenizers.scene import TokenizersScene

_VIEWS = {
    "compare": compare.render,
    "why": why.render,
    "cost": cost.render,
    "vocabulary": vocabulary.render,
    "corpus": corpus.render,
}
_FACTS_OF_EACH = {
    "name": "Compare, cost and corpus: the name of the tokenizer at that place in `tokenizers`",
    "tokens": "Compare and corpus: its tokens",
    "per_token": "Compare and corpus: its characters per token",
    "split": "Compare: the characters whose bytes are in more than one of its tokens",
    "unknowns": "Compare: its unknown tokens",
    "vocabulary": "Compare: the size of its vocabulary",
    "ratio": "Cost: its tokens for `language`, relative to English",
    "window": "Cost: how much of that language a context window holds, relative to English",
}
_FACTS = {
    "characters": "Compare and corpus: the length in code points",
    "bytes": "Compare: the length in UTF-8",
    **{
        f"{fact}_{place}": meaning
        for fact, meaning in _FACTS_OF_EACH.items()
        for place in range(1, limits.TOKENIZERS + 1)
    },
    "why_name": "Why: the tokenizer's name",
    "why_tokens": "Why: the word's tokens",
    "why_steps": "Why: how many steps the replay has",
    "vocabulary": "Vocabulary: its size",
    "with_kanji": "Vocabulary: the tokens that have kanji",
    "with_kana": "Vocabulary: the tokens that have kana",
    "joyo": "Vocabulary: how many of the 2,136 jōyō kanji are one token",
    "found": "Vocabulary: the tokens that match `query`",
    "decoded": "Vocabulary: the text of `ids`",
    "documents": "Corpus: how many documents it has",
}


def _opening(library: Library) -> dict[str, Any]:
    texts = {field: library.t(f"tokenizers.opening.{field}") for field in ("text", "word")}
    return {"tokenizers": lineup.opening(), **texts}


def _settle(page: Page, scene: TokenizersScene) -> TokenizersScene:
    if scene.tokenizer_file:
        scene = lineup.take_upload(page, scene)
    scene = corpus_files.take_uploads(page, scene)
    if scene.page > 1:
        with suppress(Problem):  # `render` says what is wrong with the file.
            return compare.turn(page, scene, 0)
    return scene


def _render(page: Page, scene: TokenizersScene) -> None:
    lineup.render(page, scene)
    _VIEWS[scene.view](page, scene)


TAB = Tab(
    name="tokenizers",
    scene=TokenizersScene,
    opening=_opening,
    settle=_settle,
    render=_render,
    text_field="text",
    facts=_FACTS,
    actions={
        "add": lineup.add,
        "remove": lineup.remove,
        "toggle": lineup.toggle,
        "restore_lineup": lineup.restore,
        "turn": compare.turn,
        "csv": download.as_csv,
        "json": download.as_json,
        "explain": why.open_on_a_word,
        "step": why.step,
        "language": lambda page, scene, code: scene.but(language=code),
        "remove_file": corpus_files.remove,
        "choose_field": corpus_files.choose_field,
        "choose_encoding": partial(corpus_files.choose, "encoding"),
        "choose_format": partial(corpus_files.choose, "format"),
        "compare_corpus": corpus.start,
        "stop": tasks.stop_action("corpus"),
        "open_document": corpus.open_document,
        "corpus_csv": corpus.download,
    },
)
