"""On a ZeroGPU Space, a long text is scored on a borrowed GPU.

Nothing else is: borrowing a GPU for a click would take longer than the step, and spend the visitor's quota.
The GPU is lent to a forked process, and only during a Gradio event, whose request says whose quota to use.
"""

import logging
import os
import time
from collections.abc import Iterator

from playground.analysis.scoring import Score
from playground.api import load_model
from playground.models.prediction import TokenScores
from playground.resources import hub
from playground.ui.host.settings import on_zero_gpu

_log = logging.getLogger(__name__)
LONG_TOKENS = 4_000
"""The CPU scores fewer in about the time that it takes to borrow a GPU and load the model onto it."""
_SECONDS_BETWEEN_REPORTS = 1.0


def read_on(score: Score) -> Iterator[Score]:
    """Like `score.read_on()`. The CPU does what is left if the GPU is refused or taken back."""
    predictor = score.predictor
    if on_zero_gpu(os.environ) and len(score.tokens) >= LONG_TOKENS and hub.has_weights(predictor.name):
        try:
            for progress in _score_on_gpu(predictor.name, predictor.window, score.tokens.text):
                yield (score := score.resumed(progress))
        except Exception as error:  # The quota, the scheduler and the worker each fail in their own way.
            _log.warning("Scoring on the CPU, since ZeroGPU failed: %s", error)
    if not score.complete:
        yield from score.read_on()


def _score_on_gpu(name: str, window: int, text: str) -> Iterator[TokenScores]:
    """The surprisals and entropies so far. It loads the model anew, as the server's is laid out for a CPU."""
    model = load_model(name, window=window)
    reported = time.monotonic()
    for score in Score.unread(model.predictor, model.tokenizer.tokenize(text)).read_on():
        if score.complete or time.monotonic() > reported + _SECONDS_BETWEEN_REPORTS:
            reported = time.monotonic()
            yield score.progress


def _seconds_to_borrow(name: str, window: int, text: str) -> int:
    """A generous guess. A visitor with less quota than this is refused."""
    return min(20 + len(text.encode()) // 5_000, 60)


if on_zero_gpu(os.environ):
    import spaces  # The Space installs it. It must see the function before the app is launched.

    _score_on_gpu = spaces.GPU(duration=_seconds_to_borrow)(_score_on_gpu)
