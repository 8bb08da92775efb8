"""Predict by counting. All three smoothings are one formula, for a context with N counts of T types:

    p(w) = max(count(w) - D, 0) / (N + kV)  +  (D T + kV) / (N + kV) * q(w)
           `----------- share -----------'     `----- backoff ----'

    none        D = 0, k = 0
    add-k       D = 0, and q is 1 / V
    Kneser-Ney  k = 0, and q is the same formula for the context less its first token, down to 1 / V.
                There a count is the number of different tokens that the n-gram comes after.

A context with no counts leaves everything to q. Say that `a` was followed by b, b and c, and V = 5.
Then p(b | a) is 2/3 unsmoothed, 3/8 with add-one, and 1.25/3 + 1.5/3 q(b) with Kneser-Ney at D = 0.75.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np

from playground.models.fixed_window import PADDING, FixedWindowModel
from playground.models.ngram.counts import NOT_FOUND, Counts, CountTable, Int32s
from playground.models.predictor import Context, TokenScores
from playground.problems import check_choice, check_number, check_whole
from playground.sampling.distribution import Floats, Ids

Smoothing = Literal["none", "add_k", "kneser_ney"]
HIGHEST_ORDER = 6
SMALLEST_K, LARGEST_K = 1e-6, 100


class Evidence(NamedTuple):
    """What one context contributes to a prediction."""

    context: Context
    tokens: Ids
    """Those that followed it, most often first."""
    counts: Int32s
    weight: float
    """The part of the prediction that comes from these counts."""


@dataclass(frozen=True)
class _Layer:
    n: int
    table: CountTable
    discount: float
    added: float

    def share(self, grams: Ids | slice, contexts: Ids | int) -> Floats:
        kept = np.maximum(self.table.counts[grams] - self.discount, 0.0)
        share: Floats = kept / (np.maximum(self.table.totals[contexts], 1) + self.added)
        return share

    def backoff(self, contexts: Ids | slice | int) -> Floats:
        total, types = self.table.totals[contexts], self.table.types[contexts]
        return np.where(total, (self.discount * types + self.added) / (np.maximum(total, 1) + self.added), 1)


class Ngram(FixedWindowModel):
    """With only m < order - 1 tokens of context, it is the (m + 1)-gram model of the same text."""

    block = 2**15

    def __init__(
        self,
        counts: Counts,
        order: int,
        smoothing: Smoothing = "kneser_ney",
        *,
        k: float = 1.0,
        discount: float = 0.75,
        name: str = "",
    ) -> None:
        self.order = check_whole("order", order, 1, len(counts.grams) - 1)
        check_choice("smoothing", smoothing, get_args(Smoothing))
        k, discount = check_number("k", k, SMALLEST_K, LARGEST_K), check_number("discount", discount, 0.01, 1)
        super().__init__(name or f"{self.order}-gram", counts.training_data, self.order - 1)
        self.counts, self.smoothing, self.nbytes = counts, smoothing, counts.nbytes
        self._size = counts.training_data.vocab_size
        self._discount = discount if smoothing == "kneser_ney" else 0.0
        self._added = k * self._size if smoothing == "add_k" else 0.0
        self._entropies: dict[int, list[Floats]] = {}

    def logits_after(self, contexts: Ids) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log([self._probabilities(row[row != PADDING]) for row in contexts])

    def score_rows(self, contexts: Ids, actual: Ids) -> TokenScores:
        p, entropy = np.empty((2, len(actual)))
        orders = 1 + np.count_nonzero(contexts != PADDING, axis=1)
        for order in np.unique(orders).tolist():
            rows = orders == order
            p[rows], entropy[rows] = self._read(contexts[rows], actual[rows], order)
        with np.errstate(divide="ignore"):
            return TokenScores(-np.log2(p), entropy)

    def evidence(self, context: Context) -> list[Evidence]:
        """From the longest context down. What the weights leave of 1 is spread evenly over the vocabulary."""
        row, found, rest = self.row(context), [], 1.0
        row = row[row != PADDING]
        for layer in reversed(self._layers(len(row) + 1)):
            index = int(self._find(row[None], layer)[0])
            where, tokens = self.counts.following(layer.n, index)
            counts, backoff = layer.table.counts[where], float(layer.backoff(index))
            ranked = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
            used = tuple(row[len(row) + 1 - layer.n :].tolist())
            found.append(Evidence(used, tokens[ranked], counts[ranked], rest * (1 - backoff)))
            rest *= backoff
        return found

    def remark(self, context: Context) -> str:
        if not self.window:
            return "no_context"
        if len(self.evidence(context)[0].tokens):
            return ""
        return "shorter_context" if self.smoothing == "kneser_ney" else "unseen_context"

    def _layers(self, order: int) -> list[_Layer]:
        """From the shortest context up."""
        grams = self.counts.grams
        lower = range(1, order) if self.smoothing == "kneser_ney" else ()
        tables = [(n, table) for n in lower if (table := grams[n].continuation_counts)]
        tables.append((order, grams[order].raw_counts))
        return [_Layer(n, table, self._discount, self._added) for n, table in tables]

    def _find(self, contexts: Ids, layer: _Layer) -> Ids:
        return self.counts.find(contexts[:, contexts.shape[1] + 1 - layer.n :])

    def _probabilities(self, context: Ids) -> Floats:
        p: Floats = self.training_data.exists / self._size
        for layer in self._layers(len(context) + 1):
            index = int(self._find(context[None], layer)[0])
            where, tokens = self.counts.following(layer.n, index)
            p *= layer.backoff(index)
            p[tokens] += layer.share(where, index)
        return p

    def _read(self, contexts: Ids, actual: Ids, order: int) -> tuple[Floats, Floats]:
        p, entropy = np.full(len(actual), 1 / self._size), np.full(len(actual), np.log2(self._size))
        for layer, entropies in zip(self._layers(order), self._entropy_by_context(order), strict=True):
            index = self._find(contexts, layer)
            grams = self.counts.extend(layer.n, index, actual)
            seen = grams != NOT_FOUND
            p *= layer.backoff(index)
            p[seen] += layer.share(grams[seen], index[seen])
            entropy[index != NOT_FOUND] = entropies[index[index != NOT_FOUND]]
        return p, entropy

    def _entropy_by_context(self, order: int) -> list[Floats]:
        """For each layer, without a pass over the vocabulary.

        If no token had a share, p would be backoff * q, whose entropy follows from q's.
        Only the tokens that did follow the context then need correcting.
        """
        if order not in self._entropies:
            found: list[Floats] = []
            q, below = np.array([1 / self._size]), np.log2([self._size])
            for layer in self._layers(order):
                grams, contexts = self.counts.grams[layer.n], self.counts.grams[layer.n - 1]
                if found:
                    q, below = q[grams.suffix], below[contexts.suffix]
                index, backoff = grams.keys // self.counts.width, layer.backoff(slice(-1))
                passed_on = backoff[index] * q
                q = passed_on + layer.share(slice(None), index)
                correction = np.bincount(index, _bits(q) - _bits(passed_on), len(backoff))
                found.append(below := backoff * below + _bits(backoff) + correction)
            self._entropies[order] = found
        return self._entropies[order]


def _bits(p: Floats) -> Floats:
    """-p log2 p, which is 0 at 0."""
    return -p * np.log2(np.where(p > 0, p, 1))
