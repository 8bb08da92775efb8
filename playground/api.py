"""A model as users hold it: something to start runs on and score texts with."""

import os
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from playground.analysis.scoring import Score
from playground.corpus import corpus
from playground.generation.continuation import Continuation
from playground.generation.decoding import BeamSearch, Sample, Strategy, decode
from playground.generation.formats import Format
from playground.generation.run import Run
from playground.holdout import hold_out
from playground.models.chat_template import Message
from playground.models.fixed_window import TrainingData
from playground.models.gguf.model import Gguf
from playground.models.kinds import register_model, registered
from playground.models.ngram.counts import Counts
from playground.models.ngram.model import HIGHEST_ORDER, Ngram, Smoothing
from playground.models.predictor import ExecutionPath, Predictor
from playground.models.taught import Taught
from playground.problems import check_text, check_whole
from playground.resources.gguf.files import is_gguf
from playground.runtime.cache import MB
from playground.runtime.work import Progress
from playground.sampling.draw import seeds
from playground.sampling.sampler import Sampler
from playground.tokens.formats.files import repository
from playground.tokens.tokenizer import Tokenizer

NGRAMS = {"built-in/japanese-ngram": "ja", "built-in/english-ngram": "en"}
"""Each with the language of the corpus that it counts."""


@dataclass(frozen=True, repr=False)
class Model:
    predictor: Predictor

    @property
    def name(self) -> str:
        return self.predictor.name

    @property
    def tokenizer(self) -> Tokenizer:
        return self.predictor.tokenizer

    @property
    def path(self) -> ExecutionPath | None:
        """For a transformer, how it is run: `network`, `weights` and `device`."""
        return self.predictor.path

    def start(
        self,
        prompt: str = "",
        *,
        seed: int | None = None,
        start_token: bool = False,
        format: Format | None = None,
    ) -> Run:
        """Begin a run. The model itself is not called until logits are needed.

        `start_token` puts the start token first even if the tokenizer adds none, as `score` does.
        With a `format`, only tokens that keep to it can be drawn.
        """
        return replace(Run.start(self.predictor, prompt, seed, start_token=start_token), format=format)

    @property
    def can_chat(self) -> bool:
        """Whether the model has a chat template. A base model of the catalogue has none."""
        return self.predictor.chat_template is not None

    def chat(
        self,
        messages: Sequence[Mapping[str, str] | Message],
        *,
        seed: int | None = None,
        thinking: bool = False,
        format: Format | None = None,
    ) -> Run:
        """Begin the assistant's reply to messages such as `{"role": "user", "content": "Hello"}`.

        `thinking` lets a model think before it replies, if its template has that switch.
        """
        return replace(Run.start_chat(self.predictor, messages, seed, thinking=thinking), format=format)

    def teach(self, text: str, *, steps: int = 20) -> "Model":
        """A new model, whose last layer has learned `text` by `steps` of gradient descent."""
        return Model(Taught(self.predictor, self.start(text).ids, steps))

    def score(self, text: str, *, window: int | None = None) -> Score:
        """How well the model predicts `text`, of any length. `window` lets it see fewer tokens at once."""
        return Score.unread(self.predictor, self.tokenizer.tokenize(text), window).finish()

    def greedy(self, prompt: str, *, tokens: int = 32, repetition_penalty: float = 1.0) -> Continuation:
        """Take the most probable token at every step."""
        sampler = Sampler(temperature=0, repetition_penalty=repetition_penalty)
        return self.sample(prompt, sampler, tokens=tokens)[0]

    def beam_search(
        self,
        prompt: str,
        *,
        width: int = 4,
        tokens: int = 32,
        repetition_penalty: float = 1.0,
        length_penalty: float = 1.0,
    ) -> Continuation:
        """Follow the `width` most probable paths at once, and take the best."""
        search = BeamSearch(width, Sampler(repetition_penalty=repetition_penalty), length_penalty)
        return _written(self.start(prompt), [search], tokens)[0]

    def sample(
        self,
        prompt: str,
        sampler: Sampler | None = None,
        *,
        count: int = 1,
        tokens: int = 32,
        seed: int | None = None,
    ) -> list[Continuation]:
        """`count` samples as one batch, with the seeds `seed`, `seed + 1` and so on."""
        start, count = self.start(prompt, seed=seed), check_whole("count", count, 1)
        return _written(
            start, [Sample(sampler or Sampler(), own) for own in seeds(start.seed, count)], tokens
        )

    def __repr__(self) -> str:
        return f"Model({self.name!r})"


def _written(start: Run, strategies: Sequence[Strategy], tokens: int) -> list[Continuation]:
    (finished,) = deque(decode(start, strategies, tokens), maxlen=1)
    return [Continuation.of(start, strategy) for strategy in finished]


def load_model(
    name: str | os.PathLike[str],
    *,
    window: int = 1024,
    cache_mb: int = 160,
    device: str | None = None,
    progress: Progress | None = None,
) -> Model:
    """Load a causal language model by hub name or folder, or a model of a registered kind, such as `NGRAMS`.

    A GGUF model is named as "model.gguf", "owner/repo:Q4_K_M" or "ollama:qwen3:4b".
    `window` caps the model's own context length. `cache_mb` bounds what is kept of past contexts.
    Without `device`, CUDA is used if present. A GPU that fails or disagrees gives way to the CPU.
    """
    window, budget = check_whole("window", window, 4), check_whole("cache_mb", cache_mb, 1) * MB
    cache_bytes = budget * 5 // 8  # For keys and values. The rest is for logits.
    if load := registered(name := os.fspath(name)):
        predictor = load(name)
    elif is_gguf(name):
        predictor = Gguf(name, window, cache_bytes, device, progress)
    else:
        from playground.models.transformer.model import Transformer  # It imports torch, which takes seconds.

        predictor = Transformer(repository(name), window, cache_bytes, device, progress)
    predictor.set_limits(window=window, logit_bytes=budget - cache_bytes)
    return Model(predictor)


def train_ngram(
    text: str,
    order: int = 3,
    *,
    smoothing: Smoothing = "kneser_ney",
    tokenizer: Tokenizer | None = None,
    k: float = 1.0,
    discount: float = 0.75,
    name: str = "",
) -> Model:
    """Count all of `text`, over its characters unless a tokenizer is given.

    `k` is for `smoothing="add_k"`, `discount` for "kneser_ney"; "none" gives what was never seen no chance.
    """
    order = check_whole("order", order, 1, HIGHEST_ORDER)
    counts = Counts(TrainingData.of(text, tokenizer), order)
    return Model(Ngram(counts, order, smoothing, k=k, discount=discount, name=name))


def train_neural(
    text: str,
    *,
    tokenizer: Tokenizer | None = None,
    window: int = 3,
    width: int = 256,
    dropout: float = 0.1,
    seed: int = 0,
) -> Model:
    """Train a small network on nine tenths of `text`. Returns it as it was when best on the other tenth."""
    from playground.models.neural.training import Training  # It imports torch.

    check_text(text)
    split = hold_out(text)
    training_data = TrainingData.of(split.training, tokenizer)
    held_out = training_data.tokenizer.tokenize(split.held_out)
    return Model(
        Training(training_data, held_out, window=window, width=width, dropout=dropout, seed=seed).finish()
    )


def _built_in_ngram(name: str) -> Predictor:
    return train_ngram(corpus(NGRAMS[name]), order=5, name=name).predictor


for _name in NGRAMS:
    register_model(_name, _built_in_ngram)
