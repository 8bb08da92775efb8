"""Name a token that is only part of a character by that character, and never in hex."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from playground.tokens.display.labels import Label, Span, label_text
from playground.tokens.vocabulary import Vocabulary
from playground.ui.framework.texts import Texts


def is_fragment(label: Label) -> bool:
    return any(span.kind == "bytes" for span in label)


def without_hex(label: Label) -> Label:
    """With `…` for a character that is cut off."""
    return tuple(Span("mark", "…") if span.kind == "bytes" else span for span in label)


def with_suffix(t: Texts, label: Label, suffix: str) -> Label:
    """`京` and `(part)` as one label."""
    between = t("fragment.between") if label else ""
    return (*label, Span("mark", between + suffix)) if suffix else label


def characters_of(vocabulary: Vocabulary, ids: Sequence[int]) -> list[str]:
    """For each token of a text, the characters that it holds bytes of."""
    pieces = [vocabulary.data[token_id] for token_id in ids]
    data, edges = b"".join(pieces), accumulate(map(len, pieces), initial=0)
    return [_characters_at(data, start, end) for start, end in pairwise(edges)]


def label_by_example(t: Texts, vocabulary: Vocabulary, token_id: int, text: bytes) -> Label:
    """For a token with no context. A fragment is named by the first place in `text` that has its bytes."""
    label, data = vocabulary.label(token_id), vocabulary.data[token_id]
    if not is_fragment(label):
        return label
    if (start := text.find(data)) < 0:
        return with_suffix(t, (), t("fragment.unknown"))
    return with_suffix(t, label_text(_characters_at(text, start, start + len(data))), t("fragment.part"))


def _characters_at(data: bytes, start: int, end: int) -> str:
    """`data[start:end]`, widened to whole characters. In UTF-8, a byte 10xxxxxx continues one."""
    while 0 < start < len(data) and data[start] >> 6 == 0b10:
        start -= 1
    while end < len(data) and data[end] >> 6 == 0b10:
        end += 1
    return data[start:end].decode(errors="ignore")
