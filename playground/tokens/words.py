"""The ids of a word that someone has typed, as it would stand in the middle of a text."""

from playground.tokens.tokenizer import Tokenizer


def forms(word: str) -> list[str]:
    """An English word nearly always comes with the space before it, and people do not type that."""
    if not word:
        return []
    return [f" {word}", word] if word[0].isascii() and word[0].isalnum() else [word]


def spell(tokenizer: Tokenizer, word: str) -> list[int]:
    """Without the space that the tokenizer would add at the start of a text."""
    vocabulary = tokenizer.vocabulary
    if vocabulary.adds_space:
        for anchor in "\n|,":  # Something to stand before the word, that does not join it in one token.
            ids = tokenizer.tokenize(anchor + word).ids
            for start in range(len(ids)):
                if vocabulary.join(ids[start:], at_start=False) == word.encode():
                    return ids[start:]
    return tokenizer.tokenize(word).ids
