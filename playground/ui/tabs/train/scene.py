"""The Train tab's scene."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from playground.models.ngram.model import HIGHEST_ORDER, LARGEST_K, SMALLEST_K, Smoothing
from playground.runtime.store import OWN
from playground.tokens.training import Algorithm
from playground.tokens.training.merges import Criterion
from playground.ui.framework.scene import Chosen, ModelScene, Name, Seed, text_of
from playground.ui.host import limits
from playground.ui.widgets.text_file import FileScene

CHARACTERS = "built-in/characters"
CONTEXTS = {"ja": "天気予報を", "en": "The weather to"}
"""An example that suits each corpus."""
SmallText = Annotated[str, text_of(limits.SMALL_TEXT_CHARACTERS)]


class TrainScene(FileScene, ModelScene):
    section: Literal["merges", "tokenizer", "extend", "ngram", "neural", "embeddings"] = "merges"
    corpus: Literal["ja", "en"] = "ja"
    """Which built-in text to learn from, if there is no file. `extend` always uses `ja`."""

    small_text: SmallText = ""
    """The words that `merges` learns from."""
    criterion: Criterion = "bpe"
    """Which pair is merged next."""
    merges: int = Field(0, ge=0, le=limits.MERGES)
    """How many merges have been made."""
    pair_counts: bool = False
    """Unfold the pairs' counts and scores."""

    algorithm: Algorithm = "byte_bpe"
    """Of the full-size tokenizer."""
    vocab_size: int = Field(2000, ge=1, le=limits.TRAINED_VOCABULARY)
    """The size that it aims for. In English it opens on 1,000."""
    new_tokens: int = Field(1000, ge=1, le=limits.TRAINED_VOCABULARY)
    """How many to add to GPT-2."""

    tokenizer: Name = CHARACTERS
    """Of the n-gram and neural models."""
    order: int = Field(3, ge=1, le=HIGHEST_ORDER)
    """The n of the n-gram model."""
    smoothing: Smoothing = "kneser_ney"
    add_k: float = Field(1.0, ge=SMALLEST_K, le=LARGEST_K)
    """What `add_k` smoothing adds to every count."""
    context: SmallText = ""
    """The text that the n-gram model continues."""
    chosen: Chosen = ()
    """The ids that were clicked after it."""
    smoothing_shown: bool = False
    """Show every context that smoothing uses, with its weight."""
    sparsity: bool = False
    """Compare all orders, in place of one prediction."""

    reach: int = Field(3, ge=1, le=HIGHEST_ORDER - 1)
    """The neural model's tokens of context. In English it opens on 5."""
    width: int = Field(256, ge=1, le=limits.NEURAL_WIDTH)
    """Its hidden units."""
    dropout: float = Field(0.1, ge=0, le=0.9)
    seed: Seed = 0
    """The same seed trains the same network."""

    own_network: bool = False
    """Show the embeddings of the network that the visitor last trained, if any, in place of `model`'s."""
    word: Annotated[str, text_of(100)] = ""
    """Whose neighbours to show. Empty is the first example that the model has one token for."""
    token_id: int | None = Field(None, ge=0, le=2**31)
    """A token that was clicked, in place of the word's own."""
    by_id: bool = False
    """Unfold its neighbours by id."""

    @property
    def uses_model(self) -> bool:
        return self.section == "embeddings"

    def shown_fields(self) -> set[str]:
        dataset = self.file_fields or {"corpus"}
        prediction = set() if self.sparsity else {"context", "chosen", "smoothing_shown"}
        pretrained = set() if self.model.startswith(OWN) else {"model"}
        of_section = {
            "merges": {"small_text", "criterion", "merges", "pair_counts"},
            "tokenizer": {*dataset, "algorithm", "vocab_size"},
            "extend": {*self.file_fields, "new_tokens"},
            "ngram": {*dataset, *prediction, "tokenizer", "order", "smoothing", "add_k", "sparsity"},
            "neural": {*dataset, "tokenizer", "reach", "width", "dropout", "seed", *pretrained},
            "embeddings": {"own_network", "word", "token_id", "by_id"},
        }
        return super().shown_fields() | {"section"} | of_section[self.section]

    def follows(self, changed: Mapping[str, Any]) -> dict[str, Any]:
        follows = super().follows(changed)
        if "small_text" in changed:
            follows["merges"] = 0
        if changed.keys() & {"context", "tokenizer", "corpus", "file", "encoding", "strip_aozora"}:
            follows["chosen"] = ()
        if changed.keys() & {"word", "model", "own_network"}:
            follows["token_id"] = None
        if "model" in changed:
            follows["own_network"] = False
        if "corpus" in changed and self.context in CONTEXTS.values():
            follows["context"] = CONTEXTS.get(str(changed["corpus"]), self.context)
        return follows
