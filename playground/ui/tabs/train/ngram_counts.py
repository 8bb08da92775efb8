"""What the n-gram and neural sections share: one text, one tokenizer and one split, counted once."""

from dataclasses import dataclass
from typing import NamedTuple

from playground.analysis.scoring import Score
from playground.analysis.sparsity import Sparsity, sparsity
from playground.models.fixed_window import TrainingData
from playground.models.ngram.counts import Counts
from playground.models.ngram.model import HIGHEST_ORDER, Ngram, Smoothing
from playground.problems import check_choice
from playground.runtime.fingerprint import fingerprint
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Tokens
from playground.ui.framework.cache import cached
from playground.ui.framework.page import Page
from playground.ui.tabs.train.dataset import Dataset, dataset_of, dataset_title, trained
from playground.ui.tabs.train.scene import CHARACTERS, TrainScene
from playground.ui.widgets.pickers import tokenizer_picker


@dataclass(frozen=True, eq=False)
class CountedText:
    identity: str
    counts: Counts
    held_out: Tokens
    sparsity: list[Sparsity]

    @property
    def nbytes(self) -> int:
        return self.counts.nbytes + 64 * len(self.held_out)


class HeldOutScore(NamedTuple):
    """Of one n-gram model on the held-out text."""

    order: int
    bits: float
    """Per token."""
    bits_per_character: float
    impossible: int
    """How many tokens got probability 0."""
    first_impossible: int | None


def counted_of(page: Page, scene: TrainScene) -> tuple[Dataset, CountedText]:
    tokenizer_picker(page, "tokenizers", scene.tokenizer)
    dataset, tokenizer = dataset_of(page, scene), page.library.tokenizer(scene.tokenizer)
    return dataset, trained(page, _count, dataset, tokenizer)


@cached(lambda counted: counted.nbytes)
def _count(dataset: Dataset, tokenizer: Tokenizer) -> CountedText:
    counts = Counts(TrainingData.of(dataset.training, tokenizer), HIGHEST_ORDER)
    held_out = counts.training_data.tokenizer.tokenize(dataset.held_out)
    return CountedText(fingerprint(dataset, tokenizer), counts, held_out, sparsity(counts, held_out))


@cached(lambda found: 1024)
def held_out_scores(counted: CountedText, smoothing: Smoothing, k: float) -> list[HeldOutScore]:
    """For every order."""

    def result(order: int) -> HeldOutScore:
        model = Ngram(counted.counts, order, smoothing, k=k)
        score = Score.unread(model, counted.held_out).finish()
        first = next(iter(score.impossible), None)
        return HeldOutScore(
            order, score.cross_entropy, score.bits_per_character, len(score.impossible), first
        )

    return [result(order) for order in range(1, HIGHEST_ORDER + 1)]


def model_title(page: Page, scene: TrainScene, kind: str) -> str:
    tokens = [] if scene.tokenizer == CHARACTERS else [page.library.title(scene.tokenizer)]
    return " · ".join([kind, dataset_title(page, scene), *tokens])


def open_model(page: Page, scene: TrainScene, where: object, name: str) -> TrainScene:
    """Hand the model over to the tab `where`. It cannot chat, so a chat there keeps its own model."""
    tab = check_choice("action", where, ("generate", "sampling", "perplexity"))
    if tab == "generate":
        page.hand_over(tab, {"mode": "continue", "model": name}, text=scene.context)
    else:
        page.hand_over(tab, {"model": name})
    return scene
