"""Which word of a text is the most worth explaining."""

from collections.abc import Iterator, Sequence

from playground.problems import Problem
from playground.tokens.display.groups import Extent
from playground.tokens.segmenting import find_words
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Tokens
from playground.tokens.why import explain

_LONGEST = 20
"""Characters."""


def most_split_word(tokenizer: Tokenizer, tokens: Tokens, shown: Sequence[Extent]) -> str:
    """Preferably one that is split alone just as it is in the text, so that its replay explains the text."""
    words = sorted(_words(tokens.text, shown), key=lambda word: word.first - word.stop)
    for word in words:
        text = tokens.text[word.start : word.end]
        for form in (text.lstrip(), text):  # Some tokenizers supply the space before a word themselves.
            if _replays_as(tokenizer, form, tokens.ids[word.first : word.stop]):
                return form
    return tokens.text[words[0].start : words[0].end][:_LONGEST] if words else ""


def _words(text: str, shown: Sequence[Extent]) -> Iterator[Extent]:
    """Runs of whole cards, each ending where a word does."""
    first, last = (shown[0].start, shown[-1].end) if shown else (0, 0)
    inside = {first + n for start, end in find_words(text[first:last]) for n in range(start + 1, end)}
    runs: list[Extent] = []
    for card in shown:
        if card.start in inside and card.end - runs[-1].start <= _LONGEST:
            runs[-1] = runs[-1]._replace(end=card.end, stop=card.stop)
        else:
            runs.append(card)
    return (run for run in runs if text[run.start : run.end].strip())


def _replays_as(tokenizer: Tokenizer, word: str, ids: list[int]) -> bool:
    """A space that the tokenizer adds as a token of its own makes no difference."""
    try:
        explain(tokenizer, word)
    except Problem:
        return False
    alone = tokenizer.tokenize(word).ids
    return alone == ids or (alone[1:] == ids and tokenizer.vocabulary.data[alone[0]] == b" ")
