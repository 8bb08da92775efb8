"""Why that token? Leave out one word at a time, and see what becomes of the token's probability.

After "The Eiffel Tower stands in the city of", SmolLM2 gives " Paris" .844. Without " Eiffel" it gives
.007, and without " Tower" .779.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self, overload

import numpy as np

from playground.models.predictor import Context, Logits, Predictor
from playground.runtime import work
from playground.sampling.sampler import softmax

NEAREST_WORDS = 40
"""How many words are left out by default. Each costs a pass over all the tokens after it."""
_AT_ONCE = 5
"""Few, so that the nearest words, which cost the least, are soon on show."""


class Deletion(NamedTuple):
    """A word that can be left out. The first four fields are those of `Word`."""

    text: str
    start: int
    end: int
    after: str
    context: Callable[[], Context]
    """What the model is given without it."""


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int
    """`text` is `run.text[start:end]`, with the space before the word if there is one."""
    after: str
    """The spaces and punctuation up to the next word. A chat's wrapping reads as line breaks."""
    probability: float
    """The token's, when this word is left out."""


@dataclass(frozen=True)
class Influence(Sequence[Word]):
    """The words that have been left out, in the text's order."""

    token_id: int
    probability: float
    """The token's, with the whole text."""
    complete: bool = field(kw_only=True)
    """False if there are earlier words, which have not been tried."""
    words: tuple[Word, ...] = ()

    def __len__(self) -> int:
        return len(self.words)

    @overload
    def __getitem__(self, index: int) -> Word: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Word]: ...
    def __getitem__(self, index: int | slice) -> Word | Sequence[Word]:
        return self.words[index]

    @classmethod
    def measure(
        cls, predictor: Predictor, whole: Context, token_id: int, words: Sequence[Deletion], *, complete: bool
    ) -> Iterator[Self]:
        """Yields first with no word, and then after each batch of words, the nearest first."""

        def probability(logits: Logits) -> float:
            return float(softmax(logits.astype(np.float64))[token_id])

        found = cls(token_id, probability(predictor.next_logits([whole])[0]), complete=complete and not words)
        yield found
        for stop in range(len(words), 0, -_AT_ONCE):
            work.checkpoint()
            batch = words[max(0, stop - _AT_ONCE) : stop]
            contexts = [word.context() for word in batch]
            # Up to the missing word each context is the whole one, which the model has cached.
            changed = [context for context in contexts if context != whole]
            without = dict(zip(changed, map(probability, predictor.next_logits(changed)), strict=True))
            new = (
                Word(word.text, word.start, word.end, word.after, without.get(context, found.probability))
                for word, context in zip(batch, contexts, strict=True)
            )
            found = replace(found, words=(*new, *found.words), complete=complete and stop <= _AT_ONCE)
            yield found
