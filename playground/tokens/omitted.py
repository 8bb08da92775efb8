"""What a count of a text's own tokens leaves out, beside the count that the library would give."""

from dataclasses import dataclass

from playground.tokens.formats.added import AddedTokens
from playground.tokens.tokenizer import Tokenizer


@dataclass(frozen=True)
class Omitted:
    """Each field holds ids. `Tokenizer.tokenize(text, as_library=True)` has them all."""

    before: tuple[int, ...]
    """What the library puts before every text, such as [CLS]."""
    after: tuple[int, ...]
    typed: tuple[int, ...]
    """Special tokens whose names are in the text, and were counted as ordinary text. Each is listed once."""

    def __bool__(self) -> bool:
        return bool(self.before or self.after or self.typed)


def omitted(tokenizer: Tokenizer, text: str) -> Omitted:
    typed = dict.fromkeys(token_id for token_id, _, _ in AddedTokens(tokenizer.special_tokens).find(text))
    return Omitted(tokenizer.prefix_ids, tokenizer.suffix_ids, tuple(typed))
