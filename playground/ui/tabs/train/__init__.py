"""The Train tab: build a tokenizer, an n-gram model or a small neural model, and look at embeddings."""

from typing import Any

from playground.ui.framework.page import Page
from playground.ui.framework.tab import Tab
from playground.ui.tabs.train import embeddings, extension, merges, neural, ngram, sweep, turns
from playground.ui.tabs.train.scene import CONTEXTS, TrainScene

_SECTIONS = {
    "merges": merges.draw,
    "tokenizer": sweep.draw,
    "extend": extension.draw,
    "ngram": ngram.draw,
    "neural": neural.draw,
    "embeddings": embeddings.draw,
}


def _opening(page: Page) -> dict[str, Any]:
    fields = {field: page.t(f"train.opening.{field}") for field in ("small_text", "corpus", "reach")}
    return fields | {"context": CONTEXTS[fields["corpus"]]}


TAB = Tab(
    name="train",
    scene=TrainScene,
    opening=_opening,
    draw=lambda page, scene: _SECTIONS[scene.section](page, scene),
    link_note=lambda scene: "press_train" * (scene.section == "neural"),
    actions={
        "merge": merges.step,
        "start": turns.start,
        "stop": turns.stop,
        "size": lambda page, scene, size: scene.but(vocab_size=size),
        "use_tokenizer": sweep.use,
        "use_extension": extension.use,
        "order": lambda page, scene, order: scene.but(order=order),
        "choose": ngram.choose,
        "back": lambda page, scene, _: scene.but(chosen=scene.chosen[:-1]),
        "use_ngram": ngram.use,
        "use_neural": neural.use,
        "token": lambda page, scene, token_id: scene.but(token_id=token_id),
    },
)
