"""A token's nearest neighbours in a model's embedding table, beside its neighbours by id."""

from typing import Any

from playground.api import Model
from playground.corpus import corpus
from playground.embeddings import nearest, next_door, similarities
from playground.problems import Problem
from playground.tokens.display.labels import Label, plain
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.words import forms, spell
from playground.ui.framework.cache import cached
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.page import Page
from playground.ui.tabs.train import neural
from playground.ui.tabs.train.scene import TrainScene
from playground.ui.widgets.fragments import label_by_example
from playground.ui.widgets.pickers import model_picker
from playground.ui.widgets.strip import label_html

_NEIGHBOURS, _EXAMPLES = 10, 6


def render(page: Page, scene: TrainScene) -> None:
    model_picker(page, "models", scene.model)
    network = neural.last_trained(page)
    model = network if network and scene.own_network else page.library.model(scene.model)
    if not _has_embeddings(model):
        if network is None:
            _render_none(page)
            return
        model = network
    is_own = model is network
    title = page.t("train.embeddings.own") if is_own else page.library.title(scene.model)
    _render(
        page, model, title, scene.word, scene.token_id, lacks_own_network=scene.own_network and not is_own
    )


@cached(lambda _: 0)
def _has_embeddings(model: Model) -> bool:
    return model.predictor.embeddings() is not None


def _render_none(page: Page) -> None:
    """An n-gram model has no embeddings, so the page offers to train a network."""
    page.render("neighbours", "train_embeddings.none_to_show")
    page.clear("spelling", "id-neighbours")
    page.facts(embedding_model="–", token="–", neighbours="–")


@part
def _render(
    canvas: Canvas, model: Model, title: str, typed: str, clicked: int | None, *, lacks_own_network: bool
) -> None:
    t, vocabulary = canvas.t, model.tokenizer.vocabulary
    examples = {word: _spellings(model.tokenizer, word) for word in t("train.embeddings.examples").split()}
    suited = [word for word, spellings in examples.items() if spellings and len(spellings[0]) == 1]
    word = typed or next(iter(suited), "")
    spellings = _spellings(model.tokenizer, word)
    offered = list(dict.fromkeys(token_id for ids in spellings for token_id in ids))
    token_id = clicked if clicked is not None else next(iter(offered), model.predictor.empty_id)

    example_text = (word + corpus("ja")).encode()

    def label(other: int) -> Label:
        return label_by_example(t, vocabulary, other, example_text)

    def describe(other: int) -> dict[str, Any]:
        return {"id": other, "label": label_html(label(other))}

    canvas.render(
        "spelling",
        "train_embeddings.spelling",
        tokens=[describe(other) for other in dict.fromkeys([*offered, vocabulary.check_id(token_id)])],
        chosen=token_id,
        split=bool(spellings) and len(spellings[0]) > 1,
        examples=suited[:_EXAMPLES],
    )
    canvas.clear("neighbours", "id-neighbours")  # In case there is no embedding to look up.
    if word and not spellings and clicked is None:
        raise Problem("cannot_spell", f"{model.name} lacks a character of {word!r}", value=word)

    cosines = similarities(model.predictor, token_id)
    near, by_id = (find(cosines, token_id, _NEIGHBOURS) for find in (nearest, next_door))

    def rows(ids: list[int]) -> list[dict[str, Any]]:
        return [describe(other) | {"cosine": float(cosines[other])} for other in ids]

    token, *names = (plain(label(other)) for other in (token_id, *near))
    nearest_three = t("train.embeddings.comma").join(t("train.quoted", text=n) for n in names[:3])
    verdict = t("train.embeddings.verdict", model=title, token=token, nearest=nearest_three)
    canvas.render(
        "neighbours",
        "train_embeddings.neighbours",
        verdict=verdict,
        rows=rows(near),
        lacks_own_network=lacks_own_network,
    )
    canvas.render("id-neighbours", "train_embeddings.id_neighbours", token_id=token_id, rows=rows(by_id))
    canvas.facts(embedding_model=title, token=token, neighbours=", ".join(names[:5]))


def _spellings(tokenizer: Tokenizer, word: str) -> list[list[int]]:
    """The shortest first, and none with an unknown token."""
    spellings = [spell(tokenizer, form) for form in forms(word)]
    return sorted((ids for ids in spellings if ids and tokenizer.vocabulary.unknown not in ids), key=len)
