"""A token's nearest neighbours in a model's embedding table, beside its neighbours by id."""

from typing import Any

from markupsafe import Markup

from playground.analysis.embeddings import nearest, next_door, similarities
from playground.api import Model
from playground.problems import Problem
from playground.tokens.labels import plain
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.words import forms, spell
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.page import Page
from playground.ui.tabs.train.scene import TrainScene
from playground.ui.widgets.pickers import model_picker
from playground.ui.widgets.strip import label_html

_NEIGHBOURS = 10


def draw(page: Page, scene: TrainScene) -> None:
    model_picker(page, "models", scene.model)
    _draw(page, page.library.model(scene.model), scene.word, scene.token_id)


@part
def _draw(canvas: Canvas, model: Model, typed: str, clicked: int | None) -> None:
    vocabulary = model.tokenizer.vocabulary
    examples = {
        word: _spellings(model.tokenizer, word) for word in canvas.t("train.embeddings.examples").split()
    }
    suited = [word for word, spellings in examples.items() if spellings and len(spellings[0]) == 1]
    word = typed or next(iter(suited), "")
    spellings = _spellings(model.tokenizer, word)
    if word and not spellings and clicked is None:
        canvas.render(
            "spelling", "embeddings.spelling", tokens=[], chosen=None, split=False, examples=suited[:8]
        )
        canvas.html("neighbours", Markup())
        raise Problem("cannot_spell", f"{model.name} lacks a character of {word!r}", value=word)
    offered = list(dict.fromkeys(token_id for ids in spellings for token_id in ids))
    token_id = clicked if clicked is not None else next(iter(offered), model.predictor.empty_id)

    def describe(other: int) -> dict[str, Any]:
        return {"id": other, "label": label_html(vocabulary.label(other))}

    tokens = [describe(other) for other in dict.fromkeys([*offered, vocabulary.check_id(token_id)])]
    split = bool(spellings) and len(spellings[0]) > 1
    canvas.render(
        "spelling", "embeddings.spelling", tokens=tokens, chosen=token_id, split=split, examples=suited[:8]
    )
    canvas.html("neighbours", Markup())  # In case the token has no embedding.

    cosines = similarities(model.predictor, token_id)
    near: list[dict[str, Any]]
    near, by_id = (
        [
            describe(other) | {"cosine": float(cosines[other])}
            for other in find(cosines, token_id, _NEIGHBOURS)
        ]
        for find in (nearest, next_door)
    )
    canvas.render("neighbours", "embeddings.neighbours", token=describe(token_id), near=near, by_id=by_id)
    names = [plain(vocabulary.label(row["id"])) for row in near]
    canvas.facts(token=plain(vocabulary.label(token_id)), neighbours=", ".join(names[:5]))


def _spellings(tokenizer: Tokenizer, word: str) -> list[list[int]]:
    """The shortest first, and none with an unknown token."""
    spellings = [spell(tokenizer, form) for form in forms(word)]
    return sorted((ids for ids in spellings if ids and tokenizer.vocabulary.unknown not in ids), key=len)
