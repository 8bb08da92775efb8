"""The text that the sections learn from, and how they hand over what they have made."""

import textwrap
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import cast

from playground.problems import Problem
from playground.resources.corpus import corpus
from playground.resources.holdout import hold_out
from playground.tokens.groups import Group, groups
from playground.tokens.tokenizer import FileTokenizer, Tokenizer
from playground.ui.framework.page import Page
from playground.ui.host import limits
from playground.ui.host.store import Kind
from playground.ui.tabs.train import turns
from playground.ui.tabs.train.scene import TrainScene
from playground.ui.widgets.text_file import uploaded_text

GPT2 = "openai-community/gpt2"
_SAMPLE_CHARACTERS = {"ja": 30, "en": 70}


@dataclass(frozen=True)
class Dataset:
    key: Hashable
    title: str
    training: str
    held_out: str

    @property
    def heavy(self) -> bool:
        return len(self.training) > limits.LIGHT_TRAINING_CHARACTERS

    @property
    def sample(self) -> str:
        """The start of the held-out text."""
        line = self.held_out.strip().partition("\n")[0]
        width = _SAMPLE_CHARACTERS["en" if line[:20].isascii() else "ja"]
        return "".join(textwrap.wrap(line[: 2 * width], width)[:1])


def dataset_of(page: Page, scene: TrainScene) -> Dataset:
    """It also says on the page how the text is split."""
    key: Hashable
    text = uploaded_text(page, scene)
    if text is None:
        language = "ja" if scene.section == "extend" else scene.corpus
        text, key, title = corpus(language), (language, False), page.t(f"train.corpus.{language}")
    else:
        key, title = (scene.file, scene.strip_aozora), page.title(scene.file)
    page.render("split", "train.split", dataset=None, built_in=False)  # In case the text is refused.
    dataset = Dataset(key, title, *hold_out(text))
    page.render("split", "train.split", dataset=dataset, built_in=not scene.file)
    page.facts(
        training_characters=f"{len(dataset.training):,}", held_out_characters=f"{len(dataset.held_out):,}"
    )
    return dataset


def sample_groups(tokenizer: Tokenizer, dataset: Dataset) -> list[Group]:
    return list(groups(tokenizer.tokenize(dataset.sample)))


def keep_once(
    page: Page, kind: Kind, title: str, key: Hashable, make: Callable[[], tuple[object, int]]
) -> str:
    """Make a belonging of `make()`, a value and its size, unless the visitor still has the one for `key`."""
    names: list[str] = page.remember(("kept", page.visitor, key), list, lambda _: 256)
    if not any(item.name in names for item in page.owned(kind)):
        names[:] = [page.keep(kind, title, *make())]
    return names[0]


def hand_over_tokenizer(
    page: Page, dataset: Dataset, where: object, title: str, key: Hashable, make: Callable[[], FileTokenizer]
) -> None:
    """Only figures are remembered of a tokenizer, so it is trained again, to the same result."""

    def trained() -> tuple[FileTokenizer, int]:
        with turns.turn(page, heavy=dataset.heavy):
            turns.show_progress(page, page.t("train.working"))
            tokenizer = make()
        return tokenizer, tokenizer.nbytes

    check_destination(where, "tokenizers", "download")
    if where == "download":
        page.download("tokenizer.json", cast(str, trained()[0].source).encode())
    else:
        name = keep_once(page, "tokenizer", title, key, trained)
        beside = GPT2 if GPT2 in page.host.tokenizers(trusted=page.trusted) else "built-in/bytes"
        page.open("tokenizers", {"tokenizers": [name, beside], "text": dataset.sample})


def check_destination(where: object, *allowed: str) -> None:
    if where not in allowed:
        raise Problem("bad_value", f"{where!r} is no place to use this", name="action", value=where)
