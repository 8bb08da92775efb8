"""Which field of a record holds the text. `messages.content` is `content` in each of `messages`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from playground.resources.documents.json_records import Member

USUAL_NAMES = ("text", "content", "body", "本文", "テキスト")


def field_sizes(records: Iterable[Any]) -> Counter[str]:
    """The bytes of text in each field. A record that is itself a string has the field ""."""
    sizes: Counter[str] = Counter()
    for record in records:
        for field, text in _leaves(record):
            if text is not None:
                sizes[field] += len(text.encode(errors="replace"))
    return sizes


def ranked(sizes: Counter[str]) -> list[str]:
    """The likeliest first: a field with a usual name if it has any text, and then those with the most."""

    def likelihood(field: str) -> tuple[bool, int]:
        return sizes[field] > 0 and field.rpartition(".")[2].lower() in USUAL_NAMES, sizes[field]

    return sorted(sizes, key=likelihood, reverse=True)


def text_in(record: Any, field: str) -> str | None:
    """The field's text, a line for each if it has several, or None if it is missing or not text.

    A null is an empty text, and so is a member of a JSON file that the field is not under.
    """
    if isinstance(record, dict) and isinstance(text := record.get(field), str):
        return text
    if isinstance(record, Member) and not f"{field}.".startswith(f"{record.key}."):
        return ""
    texts = [text for name, text in _leaves(record) if name == field]
    return "\n".join(filter(None, texts)) if texts else None


def _leaves(record: Any) -> Iterator[tuple[str, str | None]]:
    """Every string and null, in order. A stack, since JSON may be nested deeper than Python recurses."""
    stack = [(record.key, record.value) if isinstance(record, Member) else ("", record)]
    while stack:
        field, value = stack.pop()
        if isinstance(value, dict):
            stack += [(f"{field}.{key}" if field else key, value[key]) for key in reversed(value)]
        elif isinstance(value, list):
            stack += [(field, item) for item in reversed(value)]
        elif value is None or isinstance(value, str):
            yield field, value
