"""What the n-gram and the small neural model share: they see only the last few tokens.

So a text is a table of contexts, one row a token, and is scored a block of rows at a time.
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from playground.models.prediction import Context, Logits, TokenScores
from playground.models.predictor import Predictor
from playground.problems import Problem, check_text, check_whole
from playground.sampling.distribution import Ids
from playground.tokens.built_in.alphabet import Alphabet
from playground.tokens.tokenizer import Tokenizer

PADDING = -1
"""Fills the left of a row whose context is shorter than the window."""


@dataclass(frozen=True, eq=False)
class TrainingData:
    """A training text as ids. It ends in a line break, and that token also stands for the empty context."""

    tokenizer: Tokenizer
    stream: Ids
    """The empty context's token, which is never predicted, and then the text."""
    exists: NDArray[np.bool_]
    """By id, whether a token has it."""

    @classmethod
    def of(cls, text: str, tokenizer: Tokenizer | None = None) -> Self:
        """Over characters, only the text's own are tokens: all of Unicode would drown any smoothing."""
        check_text(text)
        if tokenizer is None or tokenizer.algorithm == Alphabet.algorithm:
            tokenizer = Alphabet(text)
        ids, _ = tokenizer.encode(text.removesuffix("\n") + "\n")
        if not ids or not text.strip():
            raise Problem("nothing_to_learn", "the text to learn from is empty")
        exists = np.fromiter(map(bool, tokenizer.vocabulary.pieces), bool)
        return cls(tokenizer, np.array([ids[-1], *ids], np.int64), exists)

    def __len__(self) -> int:
        return len(self.stream) - 1

    @property
    def vocab_size(self) -> int:
        return int(np.count_nonzero(self.exists))


class FixedWindowModel(Predictor):
    block: int
    """How many tokens are scored at once."""

    def __init__(self, name: str, training_data: TrainingData, window: int) -> None:
        self.name, self.training_data, self.window = name, training_data, window
        self._columns = window  # A host's limit may shrink `window`, but a row keeps its length.
        self.tokenizer, self.empty_id = training_data.tokenizer, int(training_data.stream[0])

    @abstractmethod
    def logits_after(self, contexts: Ids) -> NDArray[np.floating]:
        """Shape (rows, window) to (rows, vocabulary)."""

    @abstractmethod
    def score_rows(self, contexts: Ids, actual: Ids) -> TokenScores:
        """How each row of `contexts` predicts its token in `actual`."""

    def predict(self, contexts: Sequence[Context]) -> list[Logits]:
        if not contexts:
            return []
        return list(self.logits_after(np.stack([self.row(context) for context in contexts])))

    def read(self, ids: Context, first: int) -> Iterator[TokenScores]:
        return self.read_all(ids, first)

    def read_all(self, ids: Context, first: int, window: int | None = None) -> Iterator[TokenScores]:
        for start in range(first, len(ids), self.block):
            yield self.score_rows(*self.rows(ids, start, min(start + self.block, len(ids)), window))

    @property
    def start_ids(self) -> Context:
        """None: the training text is one stream, with no token that marks a start."""
        return ()

    def outside(self, ids: Context, window: int | None = None) -> range:
        """The window slides one token at a time, since there is nothing cached to keep."""
        return range(max(0, len(ids) - (window or self.window)))

    def row(self, context: Context) -> Ids:
        row: Ids = self.rows((*context, self.empty_id), len(context), len(context) + 1)[0][0]
        return row

    def rows(self, ids: Context, start: int, end: int, window: int | None = None) -> tuple[Ids, Ids]:
        """The context of each of `ids[start:end]`, and those ids."""
        missing = max(0, self._columns - start)
        real = np.array(ids[start - self._columns + missing : end], np.int64)
        for extreme in (real.min(), real.max()):
            check_whole("token_id", extreme, 0, len(self.training_data.exists) - 1)
        # What a tokenizer puts before a text was never trained on, and means the same as no context.
        starts = np.isin(real, self.tokenizer.prefix_ids)
        line = np.concatenate([np.full(missing, PADDING), np.where(starts, self.empty_id, real)])
        contexts = sliding_window_view(line, self._columns + 1)[:, :-1].copy()
        contexts[:, : max(0, self._columns - (window or self.window))] = PADDING
        if start == 0:
            contexts[0, -1:] = self.empty_id
        return contexts, real[start - end :]
