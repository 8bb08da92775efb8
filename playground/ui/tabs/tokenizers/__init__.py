"""The Tokenizers tab: one text through several tokenizers, why each splits it so, and what that costs."""

from contextlib import suppress
from typing import Any

from playground.problems import Problem
from playground.ui.framework.library import Library
from playground.ui.framework.page import Page
from playground.ui.framework.tab import Tab
from playground.ui.tabs.tokenizers import compare, cost, download, lineup, vocabulary, why
from playground.ui.tabs.tokenizers.scene import TokenizersScene

_VIEWS = {"compare": compare.draw, "why": why.draw, "cost": cost.draw, "vocabulary": vocabulary.draw}


def _opening(library: Library) -> dict[str, Any]:
    texts = {field: library.t(f"tokenizers.opening.{field}") for field in ("text", "word", "query")}
    return {"tokenizers": lineup.opening(library), **texts}


def _settle(page: Page, scene: TokenizersScene) -> TokenizersScene:
    if scene.tokenizer_file:
        scene = lineup.take_upload(page, scene)
    if scene.page > 1:
        with suppress(Problem):  # `draw` says what is wrong with the file.
            return compare.turn(page, scene, 0)
    return scene


def _draw(page: Page, scene: TokenizersScene) -> None:
    lineup.draw(page, scene)
    _VIEWS[scene.view](page, scene)


TAB = Tab(
    name="tokenizers",
    scene=TokenizersScene,
    opening=_opening,
    settle=_settle,
    draw=_draw,
    text_field="text",
    actions={
        "add": lineup.add,
        "remove": lineup.remove,
        "turn": compare.turn,
        "csv": download.as_csv,
        "json": download.as_json,
        "step": why.step,
        "language": lambda page, scene, code: scene.but(language=code),
    },
)
