"""Which field of a record holds the text. `messages.content` is `content` in each of `messages`."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from playground.resources.documents.json_records import Member

_USUAL_NAMES = ("text", "content", "body", "本文", "テキスト")
_MOST_FIELDS = 1000
_LONGEST_NAME = 300


def count_fields(sizes: Counter[str], record: Any) -> None:
    """Add the bytes of text in each field. A record that is itself a string has the field ""."""
    for field, text in _leaves(record):
        if field.endswith("content.text"):  # A chat's `content` may be a list of parts, each with a `text`.
            field = field.removesuffix(".text")
        if text is not None and (field in sizes or len(sizes) < _MOST_FIELDS):
            sizes[field] += len(text.encode(errors="replace"))


def ranked(sizes: Counter[str]) -> list[str]:
    """The likeliest first: a field with a usual name if it has any text, and then those with the most."""

    def likelihood(field: str) -> tuple[bool, int]:
        return sizes[field] > 0 and field.rpartition(".")[2].lower() in _USUAL_NAMES, sizes[field]

    return sorted(sizes, key=likelihood, reverse=True)


def text_in(record: Any, field: str) -> str | None:
    """The field's text, a line for each if it has several, or None if it is missing or not text.

    A null is an empty text. In `{"train": [...], "test": [...]}`, `text` is of both and `train.text` of one.
    """
    value = record.value if isinstance(record, Member) else record
    if isinstance(value, dict) and isinstance(text := value.get(field), str):
        return text
    names = {field, f"{field}.text"}
    if isinstance(record, Member):
        names |= {name.removeprefix(f"{record.key}.") for name in names}
    texts = [text for name, text in _leaves(record) if name in names]
    return "\n".join(filter(None, texts)) if texts else None


def _leaves(record: Any) -> Iterator[tuple[str, str | None]]:
    """Every string and null, in order. A stack, since JSON may be nested deeper than Python recurses."""
    key, value = record if isinstance(record, Member) else ("", record)
    if isinstance(value, list) and not any(isinstance(item, dict) for item in value):
        value = {str(number): item for number, item in enumerate(value, 1)}  # A row without a header.
    stack = [("" if isinstance(value, dict | list) else key, value)]
    while stack:
        field, value = stack.pop()
        if isinstance(value, dict):
            prefix = f"{field}." if field else ""
            stack += [((prefix + key)[:_LONGEST_NAME], value[key]) for key in reversed(value)]
        elif isinstance(value, list):
            stack += [(field, item) for item in reversed(value)]
        elif value is None or isinstance(value, str):
            yield field, value
