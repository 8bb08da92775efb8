"""The text that the sections learn from, and how they hand over what they have made."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

from playground.corpus import corpus
from playground.holdout import hold_out
from playground.problems import Problem
from playground.runtime.lines import Line
from playground.tokens.display.groups import Group, groups
from playground.tokens.tokenizer import FileTokenizer, Tokenizer
from playground.ui.framework.charts import Action
from playground.ui.framework.jobs import in_turn
from playground.ui.framework.memo import remembered
from playground.ui.framework.page import Page
from playground.ui.host import limits
from playground.ui.host.store import Kind
from playground.ui.tabs.train import turns
from playground.ui.tabs.train.scene import TrainScene
from playground.ui.widgets.text_file import uploaded_text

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
    def line(self) -> Line:
        return turns.HEAVY if self.heavy else turns.LIGHT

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
    return page.library.title(scene.file) if scene.file else page.t(f"train.corpus.{_language(scene)}")


def _language(scene: TrainScene) -> str:
    return "ja" if scene.section == "extend" else scene.corpus


@remembered(lambda dataset: 5 * len(dataset.training))
def _split(text: str) -> Dataset:
    return Dataset(*hold_out(text))


def sample_groups(tokenizer: Tokenizer, dataset: Dataset) -> list[Group]:
    return list(groups(tokenizer.tokenize(dataset.sample)))


def keep_unless_kept(
    page: Page, kind: Kind, title: str, key: str, make: Callable[[], tuple[object, int]]
) -> str:
    """Store `make()`, a value and its size, unless the visitor still has the one for `key`."""
    kept = next((item.name for item in page.library.owned(kind) if item.identity == key), None)
    return kept or page.library.keep(kind, title, *make(), identity=key)


def hand_over_tokenizer(
    page: Page, dataset: Dataset, where: object, title: str, key: str, make: Callable[[], FileTokenizer]
) -> None:
    """Only figures are remembered of a tokenizer, so it is trained again, to the same result."""

    def trained() -> tuple[FileTokenizer, int]:
        with in_turn(page, dataset.line, key):
            page.progress(page.t("train.working"))
            tokenizer = make()
        return tokenizer, tokenizer.nbytes

    check_destination(where, "tokenizers", "download")
    if where == "download":
        page.download("tokenizer.json", cast(str, trained()[0].source).encode())
    else:
        name = keep_unless_kept(page, "tokenizer", title, key, trained)
        page.hand_over("tokenizers", {"view": "compare"}, Action("add", name))


def check_destination(where: object, *allowed: str) -> None:
    if where not in allowed:
        raise Problem("bad_value", f"{where!r} is no place to use this", name="action", value=where)
