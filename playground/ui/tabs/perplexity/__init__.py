"""The Perplexity tab: how surprised a model is by a text, token by token and in all."""

from functools import partial

from playground.ui.framework.tab import Tab
from playground.ui.tabs.perplexity import actions, export
from playground.ui.tabs.perplexity.scene import PerplexityScene
from playground.ui.tabs.perplexity.sides import LIVE_TOKENS
from playground.ui.tabs.perplexity.view import draw, draw_pickers


def _link_note(scene: PerplexityScene) -> str:
    """A text has hardly more tokens than bytes, so this need not wait for a model."""
    texts = [scene.text, scene.text_b] if scene.compare == "texts" else [scene.text]
    return "press_score" if any(len(text.encode()) >= LIVE_TOKENS for text in texts) else ""


TAB = Tab(
    name="perplexity",
    scene=PerplexityScene,
    opening=lambda library: {
        "text": library.t("perplexity.opening"),
        "text_b": library.t("perplexity.opening_b"),
    },
    preview=draw_pickers,
    settle=lambda page, scene: actions.turn(page, scene, 0) if scene.page > 1 else scene,
    draw=draw,
    text_field="text",
    link_note=_link_note,
    actions={
        "score": actions.score,
        "stop": actions.stop,
        "turn": actions.turn,
        "inspect_a": partial(actions.inspect, "a"),
        "inspect_b": partial(actions.inspect, "b"),
        "export": export.export,
    },
)
