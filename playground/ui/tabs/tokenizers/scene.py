"""The Tokenizers tab's scene."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from playground.analysis.comparison import CONTEXT_LIMIT
from playground.corpus import passages
from playground.resources.documents.reading import Format, Unit
from playground.ui.framework.scene import Name, Prompt, Work
from playground.ui.host import limits
from playground.ui.widgets.text_file import ReadingScene

ALL_STEPS = 1000
"""More than any replay has."""
ForEachFile = Annotated[tuple[Name, ...], Field(max_length=limits.FILES_AT_ONCE)]


class TokenizersScene(ReadingScene):
    view: Literal["compare", "why", "cost", "vocabulary", "corpus"] = "compare"
    tokenizers: Annotated[tuple[Name, ...], Work.TOKENIZER] = Field((), max_length=limits.TOKENIZERS)
    """Up to six names, for `compare`, `cost` and `corpus`."""
    tokenizer_name: Name = ""
    """Typed, but not yet added."""
    tokenizer_file: Name | ForEachFile = ""
    """One tokenizer's files: uploaded, but not yet added."""
    as_library: bool = False
    """Count as the library does: with [CLS] and the like, and with a typed `</s>` as that token."""
    show_bytes: bool = False
    """Under a split character, show each token's bytes."""

    tokenizer: Name = ""
    """The one for `why` and `vocabulary`. Empty is the first of `tokenizers`."""
    word: Name = ""
    """What is replayed."""
    steps: Annotated[int, Field(ge=0, le=ALL_STEPS)] = ALL_STEPS
    """How many steps of the replay are shown."""
    query: Name = ""
    """What the vocabulary is searched for."""
    ids: Prompt = ""
    """Ids to turn into text, as typed."""

    language: Name = "ja"
    """The passage whose cost is put in words."""
    own_pair: bool = False
    """Work out the cost of `translation` against `reference` instead."""
    reference: Prompt = "If it rains tomorrow, I will stay at home and read a book."
    translation: Prompt = "明日雨が降ったら、家で本を読みます。"

    corpus: Annotated[ForEachFile, Work.FILE] = ()
    """Uploads. With none, the built-in text is the corpus. A lesson cannot set them."""
    corpus_upload: ForEachFile = Field((), exclude=True)
    """Uploaded, but not yet added."""
    corpus_fields: ForEachFile = Field((), exclude=True)
    corpus_encodings: ForEachFile = Field((), exclude=True)
    corpus_formats: tuple[Format | Literal[""], ...] = Field(
        (), max_length=limits.FILES_AT_ONCE, exclude=True
    )
    """These three are in the order of `corpus`. Empty is the guess, or the format that the name gives."""
    unit: Unit = "line"
    """What a document of a plain text file is."""
    header: bool = True
    """A table's first row names its columns."""
    skip_bad_rows: bool = False
    context_limit: int = Field(CONTEXT_LIMIT, ge=1, le=100_000_000)
    """In tokens, for the share of documents that are too long."""
    pair: Name = ""
    """The places of the two tokenizers whose differences are listed, such as `1-3`."""

    @field_validator("language")
    @classmethod
    def _has_a_passage(cls, code: str) -> str:
        if code not in passages():
            raise ValueError(code)
        return code

    @property
    def examined(self) -> str:
        return self.tokenizer or next(iter(self.tokenizers), "built-in/char-bpe")

    def shown_fields(self) -> set[str]:
        pair = {"reference", "translation"} if self.own_pair else {"language"}
        of_view = {
            "compare": {"tokenizers", "as_library", "show_bytes", *self.reading_fields},
            "why": {"tokenizer", "word", "steps"},
            "cost": {"tokenizers", "own_pair", *pair},
            "vocabulary": {"tokenizer", "query", "ids"},
            "corpus": {
                *("tokenizers", "corpus", "corpus_fields", "corpus_encodings", "corpus_formats"),
                *("strip_aozora", "unit", "header", "skip_bad_rows", "context_limit", "pair"),
            },
        }
        return {"view"} | of_view[self.view]

    def on_show(self) -> dict[str, Any]:
        """The examined tokenizer is named, since the list that it may come from is not on show."""
        fields = super().on_show()
        return fields | {"tokenizer": self.examined} if "tokenizer" in fields else fields

    def follows(self, changed: Mapping[str, Any]) -> dict[str, Any]:
        follows = super().follows(changed)
        if changed.keys() & {"word", "tokenizer"} and self.steps:
            follows["steps"] = ALL_STEPS
        if "header" in changed:  # The columns then have other names.
            follows["corpus_fields"] = ()
        return follows
