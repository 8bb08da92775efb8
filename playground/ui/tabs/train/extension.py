"""Give GPT-2 new tokens, and see how much shorter the held-out text gets."""

from typing import NamedTuple

from playground.tokens.display.groups import Group
from playground.tokens.display.labels import Label
from playground.tokens.tokenizer import FileTokenizer, Tokenizer
from playground.tokens.training.extending import extend_tokenizer
from playground.ui.framework.cache import cached
from playground.ui.framework.formats import percent
from playground.ui.framework.page import Page
from playground.ui.tabs.train.dataset import (
    GPT2,
    Dataset,
    dataset_of,
    dataset_title,
    hand_over_tokenizer,
    sample_groups,
    trained,
)
from playground.ui.tabs.train.scene import TrainScene
from playground.ui.widgets import strip

_PIECES_SHOWN = 14


class Outcome(NamedTuple):
    """What is shown of the extended tokenizer, which is far smaller than the tokenizer itself."""

    added: int
    before: int
    after: int
    """Tokens in the held-out text."""
    samples: list[list[Group]]
    """Before and after."""
    first: list[Label]
    last: list[Label]
    """Of the new tokens."""


def use(page: Page, scene: TrainScene, where: object) -> TrainScene:
    dataset = dataset_of(page, scene)
    title = f"GPT-2 + {_outcome(page, scene, dataset).added:,} · {dataset_title(page, scene)}"
    hand_over_tokenizer(page, where, title, _extend, dataset, page.library.tokenizer(GPT2), scene.new_tokens)
    return scene


def render(page: Page, scene: TrainScene) -> None:
    dataset = dataset_of(page, scene)
    outcome = _outcome(page, scene, dataset)
    shorter = percent(1 - outcome.after / outcome.before)
    page.render(
        "extension", "train_tokenizers.extension", outcome=outcome, shorter=shorter, asked=scene.new_tokens
    )
    first, last = (list(map(strip.label_html, labels)) for labels in (outcome.first, outcome.last))
    page.render("new-tokens", "train_tokenizers.new_tokens", first=first, last=last)
    for slot, sample in zip(("before", "after"), outcome.samples, strict=True):
        page.html(slot, strip.cards(page.t, sample))
        count = sum(len(group.tokens) for group in sample)
        page.text(f"{slot}-count", page.t("train.extend.sample", n=count))
    page.facts(
        added=f"{outcome.added:,}",
        tokens_before=f"{outcome.before:,}",
        tokens_after=f"{outcome.after:,}",
        shorter=shorter,
    )


def _outcome(page: Page, scene: TrainScene, dataset: Dataset) -> Outcome:
    return trained(page, _measure, dataset, page.library.tokenizer(GPT2), scene.new_tokens)


@cached(lambda outcome: 131_072)
def _measure(dataset: Dataset, base: Tokenizer, new_tokens: int) -> Outcome:
    extended = _extend(dataset, base, new_tokens)
    new = range(base.vocab_size, extended.vocab_size)
    first, last = new[:_PIECES_SHOWN], new[_PIECES_SHOWN:][-_PIECES_SHOWN:]
    labels = (list(map(extended.vocabulary.label, ids)) for ids in (first, last))
    before, after = (len(tokenizer.encode(dataset.held_out)[0]) for tokenizer in (base, extended))
    samples = [sample_groups(tokenizer, dataset) for tokenizer in (base, extended)]
    return Outcome(len(new), before, after, samples, *labels)


def _extend(dataset: Dataset, base: Tokenizer, new_tokens: int) -> FileTokenizer:
    return extend_tokenizer(base, dataset.training, new_tokens)
