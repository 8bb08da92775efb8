"""The text that the sections learn from, and how they hand over what they have made."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, count
from typing import TypeVar, TypeVarTuple, cast

from playground.corpus import corpus
from playground.holdout import hold_out
from playground.problems import check_choice
from playground.runtime.store import Kind
from playground.tokens.display.groups import Group, groups
from playground.tokens.tokenizer import FileTokenizer, Tokenizer
from playground.ui.framework import tasks
from playground.ui.framework.cache import cached, key_of
from playground.ui.framework.charts import Action
from playground.ui.framework.page import Page
from playground.ui.host import limits
from playground.ui.tabs.train.scene import TrainScene
from playground.ui.widgets.text_file import uploaded_text

Args = TypeVarTuple("Args")
T = TypeVar("T")
GPT2 = "openai-community/gpt2"
_SAMPLE_CHARACTERS = {"ja": 22, "en": 70}


@dataclass(frozen=True)
class Dataset:
    training: str
    held_out: str

    @property
    def heavy(self) -> bool:
        return len(self.training) > limits.LIGHT_TRAINING_CHARACTERS

    @property
    def cost(self) -> tasks.Cost:
        """Of counting it, or of training a tokenizer on it."""
        return "heavy" if self.heavy else "medium"

    @property
    def sample(self) -> str:
        """The start of the held-out text."""
        line = self.held_out.strip().partition("\n")[0]
        width = _SAMPLE_CHARACTERS["en" if line[:20].isascii() else "ja"]
        return "".join(textwrap.wrap(line[: 2 * width], width)[:1])


def dataset_of(page: Page, scene: TrainScene) -> Dataset:
    """It also says on the page how the text is split."""
    text = uploaded_text(page, scene)
    if text is None:
        text = corpus(_language(scene))
    page.render("split", "train.split", dataset=None, built_in=False)  # In case the text is refused.
    dataset = _split(text)
    page.render("split", "train.split", dataset=dataset, built_in=not scene.file)
    page.facts(
        training_characters=f"{len(dataset.training):,}", held_out_characters=f"{len(dataset.held_out):,}"
    )
    return dataset


def dataset_title(page: Page, scene: TrainScene) -> str:
    if not scene.file:
        return page.t(f"train.corpus.{_language(scene)}")
    title = page.library.title(scene.file)
    return page.t("train.without_ruby", name=title) if scene.strip_aozora else title


def trained(page: Page, train: Callable[[Dataset, *Args], T], dataset: Dataset, *args: *Args) -> T:
    return tasks.compute(page, train, dataset, *args, cost=dataset.cost, note=page.t("train.working"))


def _language(scene: TrainScene) -> str:
    return "ja" if scene.section == "extend" else scene.corpus


@cached(lambda dataset: 5 * len(dataset.training))
def _split(text: str) -> Dataset:
    return Dataset(*hold_out(text))


def sample_groups(tokenizer: Tokenizer, dataset: Dataset) -> list[Group]:
    return list(groups(tokenizer.tokenize(dataset.sample)))


def keep_unless_kept(
    page: Page, kind: Kind, title: str, key: str, make: Callable[[str], tuple[object, int]]
) -> str:
    """Store `make(title)`, a value and its size, unless the visitor still has the one for `key`.

    A title that the visitor has already gets a number, so that a picker tells the two apart.
    """
    owned = page.library.owned(kind)
    if kept := next((item.name for item in owned if item.identity == key), None):
        return kept
    taken, numbered = {item.title for item in owned}, (f"{title} ({n})" for n in count(2))
    title = next(free for free in chain([title], numbered) if free not in taken)
    return page.library.keep(kind, title, *make(title), identity=key)


def hand_over_tokenizer(
    page: Page,
    where: object,
    title: str,
    train: Callable[[Dataset, *Args], FileTokenizer],
    dataset: Dataset,
    *args: *Args,
) -> None:
    """Only a tokenizer's figures are cached, so it is trained again, to the same result."""

    def make(_: str) -> tuple[FileTokenizer, int]:
        tokenizer = trained(page, train, dataset, *args)
        return tokenizer, tokenizer.nbytes

    if check_choice("action", where, ("tokenizers", "download")) == "download":
        page.download("tokenizer.json", cast(str, make(title)[0].source).encode())
    else:
        name = keep_unless_kept(page, "tokenizer", title, key_of(train, (dataset, *args)), make)
        page.hand_over("tokenizers", {"view": "compare"}, Action("add", name))
