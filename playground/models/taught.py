"""Fine-tuning of the last layer alone: plain gradient descent on a text's cross-entropy.

The logits are z = W h, with h the final hidden state and W the output matrix. For a text whose states are
the rows of H, the gradient of the summed cross-entropy is -(Y - P)ᵀ H, where Y has a 1 at each real next
token and P holds the probabilities. So after any number of steps

    W' = W + Cᵀ H        with C the sum of rate × (Y - P) over the steps
    z' = z + (H h) C     for any context

That needs no backward pass and no copy of W. A context gains as much as its state is like the text's.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from playground.models.prediction import Context, Logits, Prediction
from playground.models.predictor import Predictor
from playground.problems import Problem, check_whole
from playground.runtime import work
from playground.runtime.cache import MB, Cache
from playground.runtime.fingerprint import fingerprint
from playground.runtime.memory import return_freed_memory
from playground.sampling.distribution import Floats

MOST_TOKENS = 100
MOST_STEPS = 100
_CHECKPOINT_EVERY = 10
_WORTH_RETURNING = 64 * MB
"""Of errors computed. Returning memory takes milliseconds, too long for a slider's single step."""
Matrix = NDArray[np.float32]


class Step(NamedTuple):
    """Where the descent stands. Arrays have a row for each token of the text but the first."""

    errors: Matrix
    """C, as (tokens, vocabulary)."""
    rate: float
    log_probs: Floats
    """Of each real next token, in nats."""

    @property
    def probabilities(self) -> Floats:
        return np.exp(self.log_probs)

    @property
    def bits_per_token(self) -> float:
        return abs(float(self.log_probs.mean())) / math.log(2)


@dataclass(frozen=True)
class Descent:
    """What the untaught model makes of the text."""

    targets: Context
    logits: Matrix  # (tokens, vocabulary)
    states: Matrix  # (tokens, width)

    def first(self) -> Step:
        rate = 1 / float(np.square(self.states).sum(1).mean())
        errors = np.zeros_like(self.logits)
        return Step(errors, rate, self._forward(errors)[1])

    def after(self, step: Step) -> Iterator[Step]:
        """The steps that follow, without end. The rate is halved whenever a step would raise the loss."""
        probs, _ = self._forward(step.errors)
        while True:
            probs[range(len(self.targets)), self.targets] -= 1
            gradient, rate = probs, step.rate
            while True:
                errors = step.errors - rate * gradient
                probs, log_probs = self._forward(errors)
                if log_probs.sum() >= step.log_probs.sum():
                    break
                rate /= 2
            yield (step := Step(errors, rate, log_probs))

    def _forward(self, errors: Matrix) -> tuple[Matrix, Floats]:
        """P, and the log probability of each real next token."""
        z = (self.states @ self.states.T) @ errors
        z += self.logits
        z -= z.max(1, keepdims=True)
        real = z[range(len(self.targets)), self.targets]
        probs: Matrix = np.exp(z, out=z)
        totals = probs.sum(1)
        probs /= totals[:, None]
        return probs, real - np.log(totals, dtype=np.float64)


_DESCENTS: Cache[str, Descent] = Cache(128 * MB, lambda descent: descent.logits.nbytes, seconds=300)
_STEPS: Cache[tuple[str, int], Step] = Cache(384 * MB, lambda step: step.errors.nbytes, seconds=300)
"""Every tenth step and the last few, so that a slider of steps never starts again from the first."""


class Taught(Predictor):
    """`base` after `steps` of descent on `ids`, of which the first is not predicted."""

    def __init__(self, base: Predictor, ids: Context, steps: int) -> None:
        self.base, self.ids, self.steps = base, ids, check_whole("steps", steps, 0, MOST_STEPS)
        _check_length(len(ids) - len(base.tokenizer.prefix_ids), len(ids), base.window)
        self.name, self.tokenizer, self.window = base.name, base.tokenizer, base.window
        self.empty_id, self.end_ids, self.chat_template = base.empty_id, base.end_ids, base.chat_template
        key = fingerprint(base.identity, ids)
        vars(self)["identity"] = f"{key}:{self.steps}"
        descent = _DESCENTS.get_or_make(key, lambda: _read(base, ids))
        self._states, self.step = descent.states, _step(key, descent, self.steps)
        self.path, self.nbytes = base.path, self.step.errors.nbytes

    def predict(self, contexts: Sequence[Context]) -> list[Logits]:
        return [prediction.logits for prediction in self.predict_with_states(contexts)]

    def predict_with_states(self, contexts: Sequence[Context]) -> list[Prediction]:
        return [self._changed(prediction) for prediction in self.base.next_predictions(contexts)]

    def read_predictions(self, ids: Context, first: int) -> Iterator[Prediction]:
        return map(self._changed, self.base.read_predictions(ids, first))

    def embeddings(self) -> NDArray[np.float32] | None:
        return self.base.embeddings()

    def attention(self, context: Context) -> NDArray[np.floating]:
        return self.base.attention(context)

    def _changed(self, before: Prediction) -> Prediction:
        likeness = _product(before.hidden, self._states.T)
        return Prediction(before.logits + _product(likeness, self.step.errors), before.hidden)


def is_learned(base: Predictor, ids: Context, steps: int) -> bool:
    """Whether `Taught` would find all that it needs in the caches."""
    key = fingerprint(base.identity, ids)
    return bool(_DESCENTS.get(key) and _STEPS.get((key, steps)))


def _product(rows: NDArray[np.floating], matrix: Matrix) -> NDArray[np.floating]:
    """`rows @ matrix`. One row avoids BLAS, whose threads would spin on and triple the next step's time."""
    return rows @ matrix if rows.ndim > 1 else np.einsum("i,ij->j", rows, matrix)


def _step(key: str, descent: Descent, steps: int) -> Step:
    """Go on from the nearest earlier step that is kept."""
    kept = ((n, step) for n in range(steps, 0, -1) if (step := _STEPS.get((key, n))))
    done, step = next(kept, None) or (0, _STEPS.get_or_make((key, 0), descent.first))
    following = descent.after(step)
    try:
        for number in range(done + 1, steps + 1):
            step = next(following)
            if number % _CHECKPOINT_EVERY == 0 or number > steps - _CHECKPOINT_EVERY:
                _STEPS.put((key, number), step)
            work.checkpoint()
    finally:
        del following
        if (steps - done) * step.errors.nbytes > _WORTH_RETURNING:
            return_freed_memory()  # Or each thread would keep its descent's arrays in its own heap.
    return step


def _read(base: Predictor, ids: Context) -> Descent:
    logits, states = map(np.concatenate, zip(*base.read_predictions(ids, 1), strict=True))
    if not states.size:
        message = f"{base.name} cannot be taught: that needs a transformer that ends in a plain output matrix"
        raise Problem("cannot_learn", message, name=base.name)
    return Descent(ids[1:], logits, states)


def _check_length(tokens: int, ids: int, window: int) -> None:
    if ids < 2:
        raise Problem("too_short_to_learn", "a text to learn needs two tokens, as the first is not predicted")
    if tokens > (limit := min(MOST_TOKENS, window + 1 - (ids - tokens))):
        message = f"a text to learn can have {limit} tokens, and this has {tokens:,}"
        raise Problem("too_long_to_learn", message, size=tokens, limit=limit)
