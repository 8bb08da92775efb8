"""How well a model predicts a text, by the chain rule.

P(text) = p1 * p2 * ... * pN, where each p is a token's probability after the tokens before it.
So the surprisals -log2 p add up: tokens at 1/2, 1/8 and 1/4 cost 1 + 3 + 2 = 6 bits. That is a
cross-entropy of 2 bits a token, and a perplexity of 2^2 = 4.

An unknown token says only that something unknown comes. Spelling out what it was costs 8 more bits a byte,
and so does a character that the tokenizer drops. If they were free, the model that knows least would win.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from playground.models.predictor import Context, Predictor, TokenScores
from playground.problems import Problem, check_whole
from playground.runtime import work
from playground.runtime.cache import lazy
from playground.sampling.distribution import Distribution, Floats
from playground.sampling.sampler import Sampler
from playground.tokens.tokens import Tokens


@dataclass(frozen=True, eq=False, repr=False)
class Score:
    """Each token has the probability that a run with the start token gives it after the same tokens.

    While a text is still being read, the figures are for the tokens read so far.
    """

    predictor: Predictor
    tokens: Tokens
    window: int
    """The most tokens that the model was shown at once. A shrunken window does not count the start token."""
    surprisal: Floats = field(default_factory=lambda: np.empty(0))
    """-log2 p of each token. Infinite where the model gave it no chance."""
    entropy: Floats = field(default_factory=lambda: np.empty(0))
    """In bits, of the distribution that each token was predicted from."""

    @classmethod
    def unread(cls, predictor: Predictor, tokens: Tokens, window: int | None = None) -> "Score":
        """With no token scored yet. A `window` larger than the model's own is the model's own."""
        window = predictor.window if window is None else check_whole("window", window, 1)
        if not tokens.text:
            raise Problem("empty_text", "the text is empty, so there is nothing to score")
        if not tokens:
            message = f"the tokenizer of {predictor.name} drops all of the text, so there is nothing to score"
            raise Problem("all_dropped", message, name=predictor.name)
        return cls(predictor, tokens, min(window, predictor.window))

    @property
    def progress(self) -> TokenScores:
        """What to keep of it between requests: the score itself would keep its model loaded."""
        return TokenScores(self.surprisal, self.entropy)

    def resumed(self, progress: TokenScores | None) -> "Score":
        return replace(self, surprisal=progress.surprisal, entropy=progress.entropy) if progress else self

    def read_on(self) -> Iterator["Score"]:
        """Score the rest of the text, giving the longer score after each block of tokens."""
        done = self.count
        table = np.empty((2, len(self.tokens)))
        table[:, :done] = self.progress
        first = len(self._prefix) + done
        for reading in self.predictor.read_all(self._ids, first, self.window):
            start, done = done, done + len(reading.surprisal)
            table[:, start:done] = np.abs(reading)  # A certain token costs 0 bits, not -0.
            yield self.resumed(TokenScores(*table[:, :done]))
            work.checkpoint()

    def finish(self) -> "Score":
        score = self
        for longer in self.read_on():
            score = longer
        return score

    @property
    def start_token(self) -> int | None:
        """The id at the head of every context. It is not scored. N-gram and neural models have none."""
        return next(iter(self.predictor.start_ids), None)

    @property
    def count(self) -> int:
        """How many tokens have been scored."""
        return len(self.surprisal)

    @property
    def complete(self) -> bool:
        return self.count == len(self.tokens)

    @lazy
    def text(self) -> str:
        """As far as it has been scored."""
        end = None if self.complete else self.tokens.offsets[self.count, 0] if self.count else 0
        return self.tokens.text[:end]

    @lazy
    def byte_count(self) -> int:
        return len(self.text.encode())

    @property
    def probs(self) -> Floats:
        return np.exp2(-self.surprisal)

    @property
    def spelling(self) -> NDArray[np.int64]:
        """By token, the bits that spell out what is unknown there, or dropped after it."""
        return 8 * self.tokens.lost_bytes[: self.count]

    @lazy
    def spelling_bits(self) -> int:
        return int(self.spelling.sum())

    @lazy
    def total_bits(self) -> float:
        """-log2 P(text)."""
        return float(self.surprisal.sum()) + self.spelling_bits

    @property
    def cross_entropy(self) -> float:
        """The mean surprisal. It is of the tokens, so it leaves out the spelling."""
        return float(self.surprisal.mean()) if self.count else math.nan

    @property
    def perplexity(self) -> float:
        return math.inf if self.cross_entropy >= 1024 else math.exp2(self.cross_entropy)

    @property
    def bits_per_character(self) -> float:
        return self._per(len(self.text))

    @property
    def bits_per_byte(self) -> float:
        return self._per(self.byte_count)

    @lazy
    def impossible(self) -> list[int]:
        """The indices of the tokens that had probability 0. One is enough to make every total infinite."""
        return np.flatnonzero(np.isinf(self.surprisal)).tolist()

    def totals(self) -> dict[str, float | None]:
        """By name, for JSON, which has no infinity: an infinite total is None."""
        names = ("total_bits", "cross_entropy", "perplexity", "bits_per_character", "bits_per_byte")
        totals = {name: value if math.isfinite(value := getattr(self, name)) else None for name in names}
        return totals | {"spelling_bits": self.spelling_bits}

    def context(self, index: int) -> Context:
        """The ids that the model was shown to predict token `index`."""
        return self.predictor.context(self._before(index), self.window)

    def seen(self, index: int) -> int:
        """How many of the text's own tokens are in that context."""
        before = self._before(index)
        return len(before) - max(len(self._prefix), self.predictor.outside(before, self.window).stop)

    def expected(self, index: int) -> Distribution:
        """What the model expected in place of token `index`."""
        return Sampler().apply(self.predictor.next_logits([self.context(index)])[0])

    def __repr__(self) -> str:
        return (
            f"Score({self.count:,} tokens, total_bits={self.total_bits:.3f}, "
            f"perplexity={self.perplexity:.3f}, bits_per_byte={self.bits_per_byte:.4f})"
        )

    @property
    def _prefix(self) -> Context:
        return self.predictor.prefix(start_token=True)

    @lazy
    def _ids(self) -> Context:
        return (*self._prefix, *self.tokens.ids)

    def _before(self, index: int) -> Context:
        return self._ids[: len(self._prefix) + check_whole("index", index, 0, len(self.tokens) - 1)]

    def _per(self, units: int) -> float:
        return self.total_bits / units if units else math.nan
