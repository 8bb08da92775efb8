"""The Train tab: build a tokenizer, an n-gram model or a small neural model, and look at embeddings."""

from typing import Any

from playground.ui.framework import tasks
from playground.ui.framework.library import Library
from playground.ui.framework.page import Page
from playground.ui.framework.tab import Tab
from playground.ui.tabs.train import embeddings, extension, merges, neural, ngram, pretrained, sweep
from playground.ui.tabs.train.facts import FACTS
from playground.ui.tabs.train.scene import CONTEXTS, TrainScene
from playground.ui.widgets.pickers import model_picker

_SECTIONS = {
    "merges": merges.render,
    "tokenizer": sweep.render,
    "extend": extension.render,
    "ngram": ngram.render,
    "neural": neural.render,
    "embeddings": embeddings.render,
}


def _opening(library: Library) -> dict[str, Any]:
    fields = {
        field: library.t(f"train.opening.{field}")
        for field in ("small_text", "corpus", "reach", "vocab_size")
    }
    return fields | {"context": CONTEXTS[fields["corpus"]]}


def _start(page: Page, scene: TrainScene, _: object) -> TrainScene:
    for task in neural.tasks_of(page, scene) if scene.section == "neural" else [sweep.task_of(page, scene)]:
        task.start()
    return scene


TAB = Tab(
    name="train",
    scene=TrainScene,
    opening=_opening,
    preview=lambda page, scene: model_picker(page, "models", scene.model),
    render=lambda page, scene: _SECTIONS[scene.section](page, scene),
    facts=FACTS,
    actions={
        "merge": merges.step,
        "start": _start,
        "stop": tasks.stop_action("tokenizer", "neural", pretrained.TASK),
        "size": lambda page, scene, size: scene.but(vocab_size=size),
        "use_tokenizer": sweep.use,
        "use_extension": extension.use,
        "order": lambda page, scene, order: scene.but(order=order),
        "choose": ngram.choose,
        "back": lambda page, scene, _: scene.but(chosen=scene.chosen[:-1]),
        "use_ngram": ngram.use,
        "use_neural": neural.use,
        "show_embeddings": neural.show_embeddings,
        "token": lambda page, scene, token_id: scene.but(token_id=token_id),
    },
)
