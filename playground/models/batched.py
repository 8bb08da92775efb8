"""A kind of model whose network runs on the engine's thread, where callers are batched and take turns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from playground.models.passes import Passes, Query, most_logit_rows
from playground.models.prediction import Context, Logits, Prediction, TokenScores
from playground.models.predictor import Predictor
from playground.problems import Problem, check_whole
from playground.runtime.engine import ENGINE
from playground.tokens.tokenizer import Tokenizer

T = TypeVar("T")
_READ_AT_ONCE = 256


class BatchedPredictor(Predictor):
    """A subclass loads its network, and sets `_passes` to what runs it."""

    _passes: Passes

    def __init__(self, name: str, tokenizer: Tokenizer, window: int, outputs: int) -> None:
        """The network gives `outputs` logits, which is often more than there are tokens."""
        self.name, self.tokenizer, self.window, self._outputs = name, tokenizer, window, outputs
        vocabulary = tokenizer.vocabulary
        if any(vocabulary.data[outputs:]):
            message = f"{name}'s tokenizer has tokens that the model lacks"
            raise Problem("tokenizer_mismatch", message, name=name)
        tokenless = [i for i in range(outputs) if i >= len(vocabulary) or not vocabulary.pieces[i]]
        self._tokenless = np.array(tokenless, np.int64)

    @property
    def cached_bytes(self) -> int:
        return self._passes.cached_bytes

    def clear_caches(self) -> None:
        self._passes.clear()

    def predict(self, contexts: Sequence[Context]) -> list[Logits]:
        return [prediction.logits for prediction in self.predict_with_states(contexts)]

    def predict_with_states(self, contexts: Sequence[Context]) -> list[Prediction]:
        def last(logits: Any, hidden: Any, position: int) -> Prediction:
            return self._prediction(logits[0], hidden[0])

        queries = [self._query(context, len(context) - 1, last) for context in contexts]
        return [answers[0] for answers in ENGINE.run(queries)]

    def read(self, ids: Context, first: int) -> Iterator[TokenScores]:
        return self.read_each([(ids, first)])

    def read_each(self, windows: Iterable[tuple[Context, int]]) -> Iterator[TokenScores]:
        def score(ids: Context, logits: Any, hidden: Any, position: int) -> TokenScores:
            return self._scores(logits, ids[position + 1 : position + 1 + len(logits)])

        return self._read(windows, score, _READ_AT_ONCE)

    def read_predictions(self, ids: Context, first: int) -> Iterator[Prediction]:
        def keep(ids: Context, logits: Any, hidden: Any, position: int) -> Prediction:
            return self._prediction(logits, hidden)

        return self._read([(ids, first)], keep, min(_READ_AT_ONCE, most_logit_rows(self._outputs)))

    def _to_numpy(self, array: Any) -> NDArray[np.float32]:
        """An array that `_passes` has answered with. Called on the engine's thread."""
        return np.asarray(array)

    def _scores(self, logits: Any, actual: Context) -> TokenScores:
        """Called on the engine's thread."""
        return TokenScores.of(self._by_id(self._to_numpy(logits)), actual)

    def _read(
        self, windows: Iterable[tuple[Context, int]], reduce: Callable[[Context, Any, Any, int], T], rows: int
    ) -> Iterator[T]:
        """Short windows share a pass, since a pass of a few tokens costs nearly as much as one of dozens."""
        batch: list[Query] = []
        for ids, first in windows:
            self._check_ids(ids)
            for start in range(first, len(ids), rows):
                end = min(start + rows, len(ids))
                batch.append(self._query(ids[: end - 1], start - 1, partial(reduce, ids)))
                if sum(len(query.ids) for query in batch) >= rows:
                    yield from chain.from_iterable(ENGINE.run(batch))
                    batch = []
        if batch:
            yield from chain.from_iterable(ENGINE.run(batch))

    def _query(self, ids: Context, position: int, reduce: Callable[[Any, Any, int], object]) -> Query:
        self._check_context(ids)
        return Query(runner=self._passes, ids=ids, position=position, reduce=reduce)

    def _check_context(self, ids: Context) -> None:
        self._check_ids(ids)
        check_whole("context length", len(ids), 1, self.window)

    def _check_ids(self, ids: Context) -> None:
        """One bad id would fail the whole batch that it joined."""
        for extreme in (min(ids, default=0), max(ids, default=0)):
            check_whole("token_id", extreme, 0, self._outputs - 1)

    def _prediction(self, logits: Any, hidden: Any) -> Prediction:
        """Copies, so that a cached row does not keep its whole batch in memory."""
        return Prediction(self._by_id(self._to_numpy(logits)), self._to_numpy(hidden).copy())

    def _by_id(self, logits: NDArray[np.float32]) -> NDArray[np.float32]:
        """A copy in which ids with no token are at -inf."""
        rows = np.empty((*logits.shape[:-1], max(self._outputs, self.tokenizer.vocab_size)), np.float32)
        rows[..., : self._outputs] = logits
        rows[..., self._outputs :] = rows[..., self._tokenless] = -np.inf
        return rows
