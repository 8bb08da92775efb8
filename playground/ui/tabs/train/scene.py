"""The Train tab's scene."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from playground.models.ngram.model import HIGHEST_ORDER, LARGEST_K, SMALLEST_K, Smoothing
from playground.tokens.merges import Criterion
from playground.tokens.training import Algorithm
from playground.ui.framework.scene import Chosen, ModelScene, Name, Seed, text_of
from playground.ui.host import limits
from playground.ui.widgets.text_file import FileScene

CHARACTERS = "built-in/characters"
CONTEXTS = {"ja": "今日の天気は", "en": "The weather to"}
"""An example that suits each corpus."""
SmallText = Annotated[str, text_of(limits.SMALL_TEXT_CHARACTERS)]


class TrainScene(FileScene, ModelScene):
    section: Literal["merges", "tokenizer", "extend", "ngram", "neural", "embeddings"] = "merges"
    corpus: Literal["ja", "en"] = "ja"
    """Which built-in text to learn from, if there is no file."""

    small_text: SmallText = ""
    criterion: Criterion = "bpe"
    merges: int = Field(0, ge=0, le=limits.MERGES)

    algorithm: Algorithm = "byte_bpe"
    vocab_size: int = Field(2000, ge=1, le=limits.TRAINED_VOCABULARY)
    new_tokens: int = Field(1000, ge=1, le=limits.TRAINED_VOCABULARY)

    tokenizer: Name = CHARACTERS
    order: int = Field(3, ge=1, le=HIGHEST_ORDER)
    smoothing: Smoothing = "kneser_ney"
    add_k: float = Field(1.0, ge=SMALLEST_K, le=LARGEST_K)
    context: SmallText = ""
    chosen: Chosen = ()

    reach: int = Field(3, ge=1, le=HIGHEST_ORDER - 1)
    width: int = Field(256, ge=1, le=limits.NEURAL_WIDTH)
    dropout: float = Field(0.1, ge=0, le=0.9)
    seed: Seed = 0

    word: Annotated[str, text_of(100)] = ""
    """Empty is the first example that the model has one token for."""
    token_id: int | None = Field(None, ge=0, le=2**31)
    """A token that was clicked, in place of the word's own."""

    @property
    def uses_model(self) -> bool:
        return self.section == "embeddings"

    def follows(self, changed: Mapping[str, Any]) -> dict[str, Any]:
        follows = super().follows(changed)
        if "small_text" in changed:
            follows["merges"] = 0
        if changed.keys() & {"context", "tokenizer", "corpus", "file", "encoding", "strip_aozora"}:
            follows["chosen"] = ()
        if changed.keys() & {"word", "model"}:
            follows["token_id"] = None
        if "corpus" in changed and self.context in CONTEXTS.values():
            follows["context"] = CONTEXTS.get(str(changed["corpus"]), self.context)
        return follows
