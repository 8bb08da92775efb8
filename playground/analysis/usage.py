"""What one tokenizer makes of a corpus. Only counts are kept, so a longer corpus takes no more memory."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from playground.analysis.splits import Counts, SplitFinder
from playground.problems import check_number, check_whole
from playground.runtime.cache import lazy
from playground.tokens.tokenizer import FlatIds, Tokenizer
from playground.tokens.vocabulary import Vocabulary

Cause = Literal["unknown", "dropped", "rewritten", "white_space", "neighbours"]
"""By "neighbours": it survives alone, but was joined to a mark or stood in an unknown word."""


@dataclass(frozen=True)
class CostlyCharacter:
    character: str
    times: int
    """How often it was split."""
    extra_tokens: int
    """The token boundaries that fell inside it."""


@dataclass(frozen=True)
class LostCharacter:
    character: str
    times: int
    """How many fewer of it the tokens spell than the documents have."""
    cause: Cause
    becomes: str = ""
    """What it is rewritten as."""


def _no_counts() -> Counts:
    return np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False, repr=False)
class Usage:
    tokenizer: Tokenizer
    lengths: Counter[int] = field(default_factory=Counter)
    """For each length in tokens, how many documents have it."""
    id_counts: Counts = field(default_factory=_no_counts)
    # These three are by code point.
    character_counts: Counts = field(default_factory=_no_counts)
    split_counts: Counts = field(default_factory=_no_counts)
    extra_token_counts: Counts = field(default_factory=_no_counts)
    added_spaces: int = 0
    """Those that the tokenizer put before a document."""

    def plus(self, documents: FlatIds, characters: Counts, finder: SplitFinder) -> "Usage":
        """With more documents: their ids, and how often each code point is in them."""
        ids, lengths = documents
        splits, extra_tokens = finder.find(ids)
        return replace(
            self,
            lengths=self.lengths + Counter(lengths.tolist()),
            id_counts=_sum(self.id_counts, np.bincount(ids)),
            character_counts=_sum(self.character_counts, characters),
            split_counts=_sum(self.split_counts, splits),
            extra_token_counts=_sum(self.extra_token_counts, extra_tokens),
            added_spaces=self.added_spaces + _added_spaces(documents, self.tokenizer.vocabulary),
        )

    def __repr__(self) -> str:
        return f"Usage({self.name!r}, {self.documents:,} documents, {self.tokens:,} tokens)"

    @property
    def name(self) -> str:
        return self.tokenizer.name

    @property
    def documents(self) -> int:
        return self.lengths.total()

    @property
    def characters(self) -> int:
        return int(self.character_counts.sum())

    @property
    def tokens(self) -> int:
        return int(self.id_counts.sum())

    @property
    def characters_per_token(self) -> float:
        return self.characters / self.tokens if self.tokens else 0.0

    @property
    def median(self) -> float:
        return self.percentile(50)

    def percentile(self, percent: float) -> float:
        """Of a document's tokens, interpolated between ranks as NumPy and Excel do."""
        rank = (self.documents - 1) * check_number("percent", percent, 0, 100) / 100
        lengths, counts = np.array(sorted(self.lengths.items())).T
        below, above = lengths[np.searchsorted(np.cumsum(counts), [np.floor(rank), np.ceil(rank)], "right")]
        return float(below + (above - below) * (rank % 1))

    def share_over(self, context_limit: int) -> float:
        """Of the documents, those with more tokens than that."""
        limit = check_whole("context_limit", context_limit, 1)
        return sum(count for length, count in self.lengths.items() if length > limit) / self.documents

    @property
    def split_characters(self) -> int:
        return int(self.split_counts.sum())

    @property
    def unknowns(self) -> int:
        unknown = self.tokenizer.vocabulary.unknown
        return 0 if unknown is None else int(self.id_counts[unknown : unknown + 1].sum())

    @lazy
    def costly(self) -> list[CostlyCharacter]:
        """The characters that take more than one token, those that add the most in all first."""
        extra = self.extra_token_counts
        points = sorted(np.flatnonzero(extra).tolist(), key=lambda point: -extra[point])
        return [CostlyCharacter(chr(p), int(self.split_counts[p]), int(extra[p])) for p in points]

    @lazy
    def lost(self) -> list[LostCharacter]:
        """The characters that do not come back from the tokens, commonest first."""
        missing = (_by_character(self.character_counts) - self._spelled()).most_common()
        alone = self.tokenizer.encode_batch([character for character, _ in missing])
        return [self._loss(*each, ids) for each, ids in zip(missing, alone, strict=True)]

    @property
    def lost_characters(self) -> int:
        return sum(each.times for each in self.lost)

    @property
    def loses_nothing(self) -> bool:
        return not self.unknowns and not self.lost

    def _spelled(self) -> Counter[str]:
        """The characters that the tokens spell: the split ones, and those that are whole in a token."""
        spelled, data = _by_character(self.split_counts), self.tokenizer.vocabulary.data
        used = np.flatnonzero(self.id_counts)
        for token_id, count in zip(used.tolist(), self.id_counts[used].tolist(), strict=True):
            for character in data[token_id].decode(errors="ignore"):
                spelled[character] += count
        spelled[" "] -= self.added_spaces
        return spelled

    def _loss(self, character: str, times: int, ids_alone: list[int]) -> LostCharacter:
        vocabulary = self.tokenizer.vocabulary
        becomes = vocabulary.join(ids_alone).decode(errors="ignore")
        if character.isspace():
            return LostCharacter(character, times, "white_space")
        if vocabulary.unknown in ids_alone:
            return LostCharacter(character, times, "unknown")
        if not becomes:
            return LostCharacter(character, times, "dropped")
        if becomes.strip() == character:
            return LostCharacter(character, times, "neighbours")
        return LostCharacter(character, times, "rewritten", becomes.strip() or becomes)


def _added_spaces(documents: FlatIds, vocabulary: Vocabulary) -> int:
    """Two tokens are enough to tell an added space from a typed one."""
    if not vocabulary.adds_space:
        return 0
    (ids, lengths), join = documents, vocabulary.join
    places = zip((lengths.cumsum() - lengths).tolist(), lengths.clip(max=2).tolist(), strict=True)
    starts = Counter(tuple(ids[first : first + length].tolist()) for first, length in places)
    return sum(count for start, count in starts.items() if join(start) != join(start, at_start=False))


def _sum(first: Counts, second: Counts) -> Counts:
    """Counts end at the last index that has occurred, so two may differ in length."""
    shorter, longer = sorted((first, second), key=len)
    total = longer.copy()
    total[: len(shorter)] += shorter
    return total


def _by_character(counts: Counts) -> Counter[str]:
    return Counter({chr(point): int(counts[point]) for point in np.flatnonzero(counts).tolist()})
