"""What a language costs: its tokens over those of the same meaning in another."""

from dataclasses import dataclass

from playground.problems import Problem
from playground.tokens.summary import Summary, summarize
from playground.tokens.tokenizer import Tokenizer


@dataclass(frozen=True)
class Cost:
    text: Summary
    reference: Summary

    @property
    def ratio(self) -> float:
        """A bill by the token is this many times the reference's, and a window holds 1 / this as much."""
        return self.text.tokens / self.reference.tokens

    @property
    def flattered(self) -> bool:
        """Unknown tokens or dropped characters, on either side, make the ratio meaningless."""
        return self.text.flattered or self.reference.flattered


def costs(tokenizer: Tokenizer, reference: str, *texts: str) -> list[Cost]:
    """Each of `texts` against `reference`, of which they are translations."""
    base, *others = (summarize(tokenizer, tokenizer.tokenize(text)) for text in (reference, *texts))
    if not all(summary.tokens for summary in (base, *others)):
        raise Problem("empty_pair", f"{tokenizer.name} makes no token of one of the texts")
    return [Cost(other, base) for other in others]
