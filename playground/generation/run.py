"""A run: a prompt, the ids chosen after it, and a seed."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from playground.analysis.influence import NEAREST_WORDS, Influence
from playground.generation.chat import Chat, chat_prompt
from playground.generation.deleting import deletions
from playground.generation.formats import Format, Mask, mask_after
from playground.generation.lookahead import NextCharacters, next_characters
from playground.generation.thinking import split_turn, write_with_tags
from playground.models.chat_template import Message
from playground.models.predictor import Context, Logits, Predictor
from playground.problems import Problem, check_whole
from playground.runtime.cache import lazy
from playground.sampling.distribution import Distribution
from playground.sampling.draw import check_seed, new_seed, random_number
from playground.sampling.sampler import Sampler
from playground.tokens.display.labels import split_pending
from playground.tokens.tokens import Tokens

_UNCUT = Sampler()
_LONGEST_CHARACTER = 8
"""Tokens. A character needs at most 4, but tokens that each end inside the next one can chain."""


@dataclass(frozen=True)
class Run:
    """Immutable: every move returns a new run. What was generated is never tokenized again."""

    predictor: Predictor = field(repr=False)
    prompt: Tokens
    seed: int
    chosen: tuple[int, ...] = ()
    start_token: bool = False
    """Put the start token first even if the tokenizer adds none, as scoring does."""
    chat: Chat | None = None
    """Set if the prompt is a chat template's."""
    format: Format | None = None
    """What the generated text has to be."""

    @classmethod
    def start(
        cls, predictor: Predictor, prompt: str, seed: int | None = None, *, start_token: bool = False
    ) -> "Run":
        seed = new_seed() if seed is None else check_seed(seed)
        return cls(predictor, predictor.tokenizer.tokenize(prompt), seed, start_token=start_token)

    @classmethod
    def start_chat(
        cls,
        predictor: Predictor,
        messages: Sequence[Mapping[str, str] | Message],
        seed: int | None = None,
        *,
        thinking: bool = False,
    ) -> "Run":
        prompt, chat = chat_prompt(predictor, messages, thinking=thinking)
        return replace(cls.start(predictor, "", seed), prompt=prompt, chat=chat)

    @property
    def prefix(self) -> Context:
        """The ids before the prompt. An empty prompt gets the start token, as in transformers' `generate`."""
        if self.chat:
            return ()  # The template writes its own.
        return self.predictor.prefix(start_token=self.start_token or not self.prompt.ids)

    @lazy
    def ids(self) -> Context:
        """Everything so far: the prefix, the prompt, and the chosen ids."""
        return (*self.prefix, *self.prompt.ids, *self.chosen)

    @property
    def outside(self) -> range:
        """The positions in `ids` that have left the window. A start token never does."""
        return self.predictor.outside(self.ids)

    @lazy
    def context(self) -> Context:
        """What the model is given to predict the next token."""
        return self.predictor.context(self.ids)

    @lazy
    def logits(self) -> Logits:
        """For the next token, by id."""
        return self.predictor.next_logits([self.context])[0]

    @lazy
    def continuation(self) -> Tokens:
        return Tokens.spelled_by(self.chosen, self.prompt.vocabulary, at_start=not self.prompt.ids)

    @lazy
    def pending(self) -> bytes:
        """The start of a character that the last tokens have not finished."""
        return split_pending(self.prompt.vocabulary.join(self.chosen[-4:], at_start=False))[1]

    @property
    def text(self) -> str:
        """The prompt and its continuation, less `pending`. Bytes that are not UTF-8 read as `\\xe9`."""
        if self.chat:
            data = write_with_tags(self.prompt.vocabulary, self.chosen)
        else:
            data = self.prompt.vocabulary.write(self.chosen, at_start=not self.prompt.ids)
        return self.prompt.text + split_pending(data)[0].decode(errors="backslashreplace")

    @property
    def reply(self) -> str:
        """What has been generated, less any `thinking`."""
        return self._thinking_and_reply[1]

    @property
    def thinking(self) -> str:
        """What a chat model has written between `<think>` and `</think>`, before its reply."""
        return self._thinking_and_reply[0]

    @lazy
    def _thinking_and_reply(self) -> tuple[str, str]:
        written = self.text[len(self.prompt.text) :]
        if not self.chat:
            return "", written
        if self.prompt.vocabulary.adds_space:  # A turn is a new text.
            written = written.removeprefix(" ")
        return split_turn(self.prompt.text, written)

    @property
    def end_ids(self) -> frozenset[int]:
        """The model's own and, in a chat, the end of the turn."""
        if self.chat and self.chat.end_id is not None:
            return self.predictor.end_ids | {self.chat.end_id}
        return self.predictor.end_ids

    @property
    def ended(self) -> bool:
        """By an end of text or, for a model that has none, by a format that leaves nothing to add."""
        if self.chosen and self.chosen[-1] in self.end_ids:
            return True
        return self.format is not None and self._mask.is_complete and not self.allowed.any()

    @lazy
    def allowed(self) -> NDArray[np.bool_]:
        """By id, whether the format lets a token come next. Without a format, any may."""
        allowed = np.full(len(self.logits), self.format is None)
        if self.format and self.end_ids.isdisjoint(self.chosen):
            allowed[: len(self._mask.allowed)] = self._mask.allowed
            allowed[list(self.end_ids)] = self._mask.is_complete
        return allowed

    @lazy
    def _mask(self) -> Mask:
        assert self.format
        is_new_text = self.chat is not None or not self.prompt.ids
        return mask_after(self.format, self.prompt.vocabulary, self.chosen, is_new_text=is_new_text)

    def allowed_logits(self) -> Logits:
        """`logits`, with the tokens that the format forbids at -inf."""
        if not self.format:
            return self.logits
        if self.ended:
            raise Problem("format_complete", "the format is complete, so nothing can follow")
        logits = np.where(self.allowed, self.logits, -np.inf)
        if logits.max() == -np.inf:
            raise Problem("dead_end", "no token that this model can write continues the format")
        return logits

    @property
    def random_number(self) -> float:
        """The number that will draw the next token."""
        return random_number(self.seed, len(self.chosen))

    def distribution(self, sampler: Sampler = _UNCUT) -> Distribution:
        return sampler.apply(self.allowed_logits(), history=self.ids, position=len(self.chosen))

    def step(self, sampler: Sampler = _UNCUT) -> "Run":
        """Draw the next token."""
        return self.choose(self.distribution(sampler).draw(self.random_number))

    def step_character(self, sampler: Sampler = _UNCUT) -> "Run":
        """Draw tokens until a character is whole."""
        run = self.step(sampler)
        while run.pending and not run.ended and len(run.chosen) - len(self.chosen) < _LONGEST_CHARACTER:
            run = run.step(sampler)
        return run

    def choose(self, *token_ids: int) -> "Run":
        """Append tokens, however unlikely."""
        return replace(self, chosen=(*self.chosen, *map(self.prompt.vocabulary.check_id, token_ids)))

    def back(self) -> "Run":
        """Take the last chosen token back."""
        if not self.chosen:
            raise Problem("nothing_generated", "there is no generated token to take back")
        return replace(self, chosen=self.chosen[:-1])

    def next_characters(self) -> NextCharacters:
        """The model's own probability of each next character, whatever tokens would spell it."""
        return next_characters(
            self.predictor, self.ids, self.pending, at_start=not (self.prompt.ids or self.chosen)
        )

    def influence(self, token_id: int, *, limit: int = NEAREST_WORDS) -> Influence:
        """The probability that `token_id` comes next when each of the nearest `limit` words is left out."""
        return deque(self.influence_so_far(token_id, limit=limit), maxlen=1).pop()

    def influence_so_far(self, token_id: int, *, limit: int = NEAREST_WORDS) -> Iterator[Influence]:
        """`influence` as it grows, the nearest words first."""
        token_id, limit = self.prompt.vocabulary.check_id(token_id), check_whole("limit", limit, 1)
        words, complete = deletions(self, limit)
        return Influence.measure(self.predictor, self.context, token_id, words, complete=complete)

    def by_layer(self) -> Logits:
        """The logit lens, as (layers, vocabulary). The last row is `logits`."""
        with self.predictor.in_use():
            return self.predictor.by_layer(self.context)

    def attention(self) -> NDArray[np.floating]:
        """What the last position attends to, as (layers, heads, tokens of `context`)."""
        with self.predictor.in_use():
            return self.predictor.attention(self.context)


def prefetch_logits(runs: Sequence[Run]) -> None:
    """Compute the logits of several runs of one model as a batch."""
    if runs:
        predictor = runs[0].predictor
        for run, logits in zip(runs, predictor.next_logits([run.context for run in runs]), strict=True):
            vars(run)["logits"] = logits  # Where `lazy` keeps it.
