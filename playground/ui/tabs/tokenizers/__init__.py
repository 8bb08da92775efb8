"""The Tokenizers tab: one text through several tokenizers, why each splits it so, and what that costs."""

from typing import Any

from playground.ui.framework.page import Page
from playground.ui.framework.tab import Tab
from playground.ui.tabs.tokenizers import compare, cost, download, lineup, vocabulary, why
from playground.ui.tabs.tokenizers.scene import TokenizersScene

_VIEWS = {"compare": compare.draw, "why": why.draw, "cost": cost.draw, "vocabulary": vocabulary.draw}


def _opening(page: Page) -> dict[str, Any]:
    texts = {field: page.t(f"tokenizers.opening.{field}") for field in ("text", "word", "query")}
    return {"tokenizers": lineup.opening(page), **texts}


def _draw(page: Page, scene: TokenizersScene) -> None:
    if scene.tokenizer_file:
        page.scene(scene := lineup.take_upload(page, scene))
    lineup.draw(page, scene)
    _VIEWS[scene.view](page, scene)


TAB = Tab(
    name="tokenizers",
    scene=TokenizersScene,
    opening=_opening,
    draw=_draw,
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
