"""Train the small neural model a few steps at a time, measuring it as it goes."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view

from playground.models.fixed_window import PADDING, TrainingData
from playground.models.neural.model import EMBEDDING_SIZE, UNKNOWN_ROW, Neural, Rows, Weights, on_one_core
from playground.models.ngram.model import HIGHEST_ORDER
from playground.models.prediction import TokenScores
from playground.problems import Problem, check_number, check_whole
from playground.sampling.draw import check_seed
from playground.tokens.tokens import Tokens

_BATCH = 256
_RATE, _DECAY = 0.008, 0.15
_SHORTENED = 0.05
"""The share of contexts that lose some of their oldest tokens, as at the start of a text."""
_AS_UNKNOWN = 0.3
"""How often a token that occurs only once is shown as an unseen one, so that those keep some probability."""
_PASSES = 20
_SLICE, _BUDGET = 4e8, 2.4e11
"""Multiplications in forward passes: how many in one turn of the engine, and the most in all."""
_MEASUREMENTS = 30
_SAMPLE = 2048


class Point(NamedTuple):
    step: int
    training: float
    """Bits a token, on a fixed sample of the training text."""
    held_out: float
    """Bits a token, on all of the held-out text."""


class Training:
    """The same arguments give the same model, however the work is stopped and resumed."""

    def __init__(
        self,
        training_data: TrainingData,
        held_out: Tokens,
        *,
        window: int = 3,
        width: int = 256,
        dropout: float = 0.1,
        seed: int = 0,
    ) -> None:
        window = check_whole("window", window, 1, HIGHEST_ORDER - 1)
        width = check_whole("width", width, 1, 1024)
        self._dropout = check_number("dropout", dropout, 0, 0.9)
        if not held_out:
            raise Problem("nothing_to_learn", "the held-out text has no tokens")
        self.training_data, self._held_out = training_data, tuple(held_out.ids)
        self._rows = Rows(training_data)
        self._generator = torch.Generator().manual_seed(check_seed(seed))
        on_one_core(lambda: self._initialise(window, width))
        line = np.concatenate([np.full(window - 1, PADDING), training_data.stream])
        self._examples = sliding_window_view(line, window + 1)  # A context, and the token after it.

        self.best = on_one_core(self._model)
        """The model as it was where the held-out loss was lowest."""
        self.snapshots: dict[int, Neural] = {}
        """By step: the model untrained, at its first measurement, a quarter of the way, and at the end."""
        self.points: list[Point] = []
        self.step = 0
        # A softmax's exponential takes about as long as 50 multiplications.
        cost = _BATCH * (self.best.parameters + 50 * self._rows.count)
        steps = max(300, min(_PASSES * len(training_data) / _BATCH, _BUDGET / cost))
        # Measuring reads all of the held-out text, so a long one is measured less often.
        measurements = int(np.clip(steps * _BATCH / (len(held_out) + _SAMPLE), 6, _MEASUREMENTS))
        self._between = int(steps / measurements)
        self.steps = self._between * measurements
        self._snapshot_steps = {self._between * n for n in (0, 1, measurements // 4, measurements)}
        self._at_once = max(1, int(_SLICE / cost))

    @property
    def done(self) -> bool:
        return bool(self.points) and self.points[-1].step == self.steps

    @property
    def lowest(self) -> Point:
        return min(self.points, key=lambda point: point.held_out)

    @property
    def overfits(self) -> bool:
        """Whether, since its lowest, the held-out loss has clearly risen while the training loss fell."""
        last, lowest = self.points[-1], self.lowest
        return last.held_out > lowest.held_out + 0.02 and last.training < lowest.training

    def passes(self, step: int) -> float:
        """How many times over the training text has been read by then."""
        return step * _BATCH / len(self.training_data)

    def advance(self) -> None:
        """Take a few steps, or measure if that is due."""
        due = len(self.points) * self._between
        if self.step < due:
            on_one_core(lambda: self._learn(min(due, self.step + self._at_once)))
            return
        model = on_one_core(self._model)
        sample = self._examples[:: max(1, len(self._examples) // _SAMPLE)]
        blocks = np.array_split(sample, math.ceil(len(sample) / model.block))
        training = _mean_bits(model.score_rows(block[:, :-1], block[:, -1]) for block in blocks)
        held_out = _mean_bits(model.read_all(self._held_out, 0))
        if not self.points or held_out < self.lowest.held_out:
            self.best = model
        if self.step in self._snapshot_steps:
            self.snapshots[self.step] = model
        self.points.append(Point(self.step, training, held_out))

    def finish(self) -> Neural:
        while not self.done:
            self.advance()
        return self.best

    def _initialise(self, window: int, width: int) -> None:
        self._weights = Weights.random(self._rows, window, width, self._generator)
        self._optimiser = torch.optim.AdamW(
            [tensor.requires_grad_() for tensor in self._weights], _RATE, weight_decay=_DECAY, fused=True
        )
        occurs_once = torch.bincount(self._rows(self.training_data.stream[1:])) == 1
        has_unseen_tokens = self._rows.sharing[UNKNOWN_ROW] > 0
        self._as_unknown = torch.where(occurs_once, _AS_UNKNOWN if has_unseen_tokens else 0.0, 0.0)
        """By row, the chance of being shown as an unseen token."""

    def _model(self) -> Neural:
        return Neural("neural", self.training_data, self._rows, self._weights)

    def _learn(self, until: int) -> None:
        window, generator = self.best.window, self._generator
        while self.step < until:
            picked = torch.randint(len(self._examples), (_BATCH,), generator=generator)
            examples = self._rows(self._examples[picked.numpy()])
            as_unknown = torch.rand(examples.shape, generator=generator) < self._as_unknown[examples]
            examples[as_unknown] = UNKNOWN_ROW
            lost = torch.rand(_BATCH, 1, generator=generator) < _SHORTENED * torch.linspace(1, 0, window)
            keep = torch.rand(_BATCH, window * EMBEDDING_SIZE, generator=generator) > self._dropout
            logits = self._weights.logits(
                examples[:, :-1].masked_fill(lost, UNKNOWN_ROW), keep / (1 - self._dropout)
            )
            self._optimiser.param_groups[0]["lr"] = _RATE * (1 - self.step / self.steps)
            self._optimiser.zero_grad()
            torch.nn.functional.cross_entropy(logits, examples[:, -1]).backward()
            self._optimiser.step()
            self.step += 1


def _mean_bits(readings: Iterable[TokenScores]) -> float:
    return float(np.concatenate([reading.surprisal for reading in readings]).mean())
