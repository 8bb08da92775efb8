"""Compare tokenizers on a corpus, a batch of documents at a time."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from os import PathLike

import numpy as np

from playground.analysis.splits import Counts, SplitFinder
from playground.analysis.usage import Usage
from playground.problems import Problem, check_text, check_whole
from playground.resources.documents.reading import Document
from playground.runtime import work
from playground.runtime.ahead import map_ahead
from playground.tokens.tokenizer import FlatIds, Tokenizer
from playground.tokens.tokens import code_points

CONTEXT_LIMIT = 4096
DIFFERENCES = 10
"""How many documents are kept for each pair of tokenizers."""
_BATCH_CHARACTERS = 2**18
_BATCH_DOCUMENTS = (16, 8192)
"""The libraries share a batch between cores by document, so long documents make a larger batch."""


@dataclass(frozen=True)
class Difference:
    document: Document
    tokens: tuple[int, ...]
    """By each of the tokenizers, in their order."""


@dataclass(frozen=True, eq=False)
class Comparison:
    usages: tuple[Usage, ...]
    """One for each tokenizer, in their order."""
    _differences: Mapping[tuple[int, int], list[Difference]]

    @property
    def documents(self) -> int:
        return self.usages[0].documents

    @property
    def characters(self) -> int:
        return self.usages[0].characters

    @property
    def cheapest(self) -> Usage | None:
        """The one with the fewest tokens among those that lose nothing, or the first of equals."""
        by_tokens = sorted(self.usages, key=lambda usage: usage.tokens)
        return next((usage for usage in by_tokens if usage.loses_nothing), None)

    def is_cheapest(self, usage: Usage) -> bool:
        """It is `cheapest`, or ties with it."""
        return self.cheapest is not None and usage.loses_nothing and usage.tokens == self.cheapest.tokens

    def differences(self, first: int, second: int) -> list[Difference]:
        """The documents on which the tokenizers at these two places differ by the most tokens."""
        low, high = sorted(check_whole("tokenizer", n, 0, len(self.usages) - 1) for n in (first, second))
        return self._differences.get((low, high), [])

    def rows(self, context_limit: int = CONTEXT_LIMIT) -> list[dict[str, str | float]]:
        """A table, with a row for each tokenizer."""
        return [
            {
                "name": usage.name,
                "documents": usage.documents,
                "characters": usage.characters,
                "tokens": usage.tokens,
                "characters_per_token": usage.characters_per_token,
                "median": usage.median,
                "percentile_95": usage.percentile(95),
                "share_over_limit": usage.share_over(context_limit),
                "split_characters": usage.split_characters,
                "unknowns": usage.unknowns,
                "lost_characters": usage.lost_characters,
            }
            for usage in self.usages
        ]


def compare_tokenizers(tokenizers: Sequence[Tokenizer], documents: Iterable[Document | str]) -> Comparison:
    """The comparison on all of `documents`."""
    return deque(Comparing(tokenizers, documents), maxlen=1)[0]


class Comparing(Iterator[Comparison]):
    """The comparison so far, after each batch.

    It is not a generator, which `work.Stopped` would end: this one goes on from where it was stopped.
    """

    def __init__(self, tokenizers: Sequence[Tokenizer], documents: Iterable[Document | str]) -> None:
        if not tokenizers:
            raise Problem("nothing_to_compare", "there is no tokenizer to compare")
        if wrong := [each for each in tokenizers if not isinstance(each, Tokenizer)]:
            message = f"tokenizers must come from load_tokenizer, and {wrong[0]!r} does not"
            raise Problem("bad_value", message, name="tokenizers", value=wrong[0])
        if isinstance(documents, str | PathLike):
            message = "documents must be a list of texts or come from read_documents, not one str or path"
            raise Problem("bad_value", message, name="documents", value=documents)
        turns = ((tokenizer, batch) for batch in _batches(documents) for tokenizer in tokenizers)
        self._encoded = map_ahead(_encode, turns)
        self._finders = [SplitFinder(tokenizer.vocabulary) for tokenizer in tokenizers]
        self._usages = [Usage(tokenizer) for tokenizer in tokenizers]
        pairs = combinations(range(len(tokenizers)), 2)
        self._differences: dict[tuple[int, int], list[Difference]] = {pair: [] for pair in pairs}
        self._lengths: list[Counts] = []
        """Of the present batch's documents, by each tokenizer that has had its turn."""

    def __next__(self) -> Comparison:
        for n in range(len(self._lengths), len(self._usages)):
            work.checkpoint()
            batch, encoded = next(self._encoded)
            self._usages[n] = self._usages[n].plus(encoded, batch.character_counts, self._finders[n])
            self._lengths.append(encoded.lengths)
        lengths, self._lengths = np.array(self._lengths), []  # (tokenizers, documents)
        self._differences = {
            pair: _widest(kept, batch.documents, lengths, *pair) for pair, kept in self._differences.items()
        }
        return Comparison(tuple(self._usages), self._differences)


class _Batch:
    def __init__(self, documents: list[Document]) -> None:
        self.documents = documents
        self.texts = [document.text for document in documents]
        self.character_counts = np.bincount(code_points("".join(self.texts)))


def _encode(turn: tuple[Tokenizer, _Batch]) -> tuple[_Batch, FlatIds]:
    tokenizer, batch = turn
    return batch, tokenizer.encode_flat(batch.texts)


def _widest(
    kept: list[Difference], batch: list[Document], lengths: Counts, first: int, second: int
) -> list[Difference]:
    """Of equals, the earlier document stays."""
    gaps = abs(lengths[first] - lengths[second])
    widest = np.argsort(-gaps, kind="stable")[:DIFFERENCES]
    found = [Difference(batch[n], tuple(lengths[:, n].tolist())) for n in widest if gaps[n]]
    return sorted(kept + found, key=lambda each: -abs(each.tokens[first] - each.tokens[second]))[:DIFFERENCES]


def _batches(documents: Iterable[Document | str]) -> Iterator[_Batch]:
    any_document = False
    for batch in in_batches(_checked(each, line) for line, each in enumerate(documents, 1)):
        any_document = True
        yield _Batch(batch)
    if not any_document:
        raise Problem("nothing_to_compare", "there is no document to compare on")


def _checked(document: Document | str, line: int) -> Document:
    if isinstance(document, Document):
        return document
    check_text(document)
    return Document(document, line=line)


def in_batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Large enough to keep the cores busy, and small enough to stop soon and take little memory."""
    fewest, most = _BATCH_DOCUMENTS
    batch, size = [], 0
    for document in documents:
        batch.append(document)
        size += len(document.text)
        if size >= _BATCH_CHARACTERS * (1 if len(batch) >= fewest else 2) or len(batch) == most:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
