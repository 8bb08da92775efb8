"""The Perplexity tab: how surprised a model is by a text, token by token and in all."""

from functools import partial

from playground.ui.framework.tab import Tab
from playground.ui.tabs.perplexity import actions, export
from playground.ui.tabs.perplexity.scene import PerplexityScene
from playground.ui.tabs.perplexity.sides import LIVE_TOKENS
from playground.ui.tabs.perplexity.view import draw


def _link_note(scene: PerplexityScene) -> str:
    """A text has hardly more tokens than bytes, so this need not wait for a model."""
    texts = [scene.text, scene.text_b * (scene.compare == "texts")]
    return "press_score" * any(len(text.encode()) >= LIVE_TOKENS for text in texts)


TAB = Tab(
    name="perplexity",
    scene=PerplexityScene,
    opening=lambda page: {"text": page.t("perplexity.opening"), "text_b": page.t("perplexity.opening_b")},
    draw=draw,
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
