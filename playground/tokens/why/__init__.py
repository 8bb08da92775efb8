"""Why this split? Each algorithm, written plainly and run on a real tokenizer's own rules."""

from weakref import WeakKeyDictionary

from playground.problems import Problem
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.why.bpe import Bpe, Merges
from playground.tokens.why.unigram import Segmentations, Unigram
from playground.tokens.why.wordpiece import Matches, WordPiece

__all__ = ["Explanation", "Matches", "Merges", "Segmentations", "explain"]

Explanation = Merges | Matches | Segmentations
LONGEST_TEXT = 60
_LONGEST_NORMALIZED = 300
_ALGORITHMS: dict[str, type[Bpe | WordPiece | Unigram]] = {
    "BPE": Bpe,
    "WordPiece": WordPiece,
    "Unigram": Unigram,
}
_rules: WeakKeyDictionary[Tokenizer, Bpe | WordPiece | Unigram | None] = WeakKeyDictionary()


def explain(tokenizer: Tokenizer, text: str) -> Explanation | None:
    """How `text` comes to have its ids, or None for a tokenizer that has nothing to decide."""
    if tokenizer not in _rules:
        rules = tokenizer.rules() or {}
        kind = _ALGORITHMS.get(rules.get("type", ""))
        _rules[tokenizer] = kind(rules, tokenizer.vocabulary) if kind else None
    if not (algorithm := _rules[tokenizer]):
        return None
    real = tokenizer.tokenize(text).ids
    words = tokenizer.words(text)
    if len(text) > LONGEST_TEXT or sum(map(len, words)) > _LONGEST_NORMALIZED:
        message = f"take a word or two: at most {LONGEST_TEXT} characters can be explained"
        raise Problem("too_long_to_explain", message, limit=LONGEST_TEXT)
    explanation = algorithm.explain(words)
    if list(explanation.ids) != real:
        message = "the text has a token that is matched before the algorithm runs, such as an added one"
        raise Problem("no_replay", message)
    return explanation
