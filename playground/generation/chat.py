"""Messages as the one text that a chat model reads.

    <|im_start|>user↵ What is the capital of Japan? <|im_end|>↵<|im_start|>assistant↵

All but the question is the template's wrapping. The model then continues this text like any other.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, count, pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from playground.generation.thinking import TAGS
from playground.models.chat_template import ChatTemplate, Message
from playground.models.predictor import Predictor
from playground.problems import Problem, check_text
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Tokens, code_points
from playground.tokens.words import spell

ROLES = ("system", "user", "assistant")
MOST_MESSAGES = 200
_TAG = re.compile(r"<[^<>\s]+>|\[/?[A-Z_]+\]")
_PRIVATE_USE = 0xF0000
_Placed = NDArray[np.int64]
"""Shape (tokens, 3): each token's id, and the start and end of the characters that it has a part in."""


@dataclass(frozen=True)
class Chat:
    """How a run's prompt was made from messages."""

    messages: tuple[Message, ...]
    sources: tuple[int | None, ...]
    """For each token of the prompt, the index of the message that it spells, or None if it is wrapping."""
    end_id: int | None
    """The control token that ends the assistant's turn."""
    thinking: bool = False
    """Whether thinking was asked for."""

    @property
    def ignored(self) -> tuple[int, ...]:
        """The indices of the messages whose text the template leaves out."""
        read = set(self.sources)
        return tuple(
            n for n, message in enumerate(self.messages) if message.content.strip() and n not in read
        )

    @property
    def wrapping(self) -> int:
        """How many tokens the template added, its own system message among them."""
        return self.sources.count(None)


def chat_prompt(
    predictor: Predictor, messages: Sequence[Mapping[str, str] | Message], *, thinking: bool = False
) -> tuple[Tokens, Chat]:
    """The prompt after which the assistant's reply begins. Its text has the control tokens by name."""
    if predictor.chat_template is None:
        message = f"{predictor.name} is a base model or has no chat template, so it can only continue a text"
        raise Problem("no_chat_template", message, name=predictor.name)
    if not isinstance(thinking, bool):
        message = f"thinking must be True or False, not {thinking!r}"
        raise Problem("bad_value", message, name="thinking", value=thinking)
    template, tokenizer = replace(predictor.chat_template, thinking=thinking), predictor.tokenizer
    checked = _checked(messages)
    marker = _unused_character(template.source + "".join(message.content for message in checked))

    # A marker inside each typed control token tells it from the template's own, wherever it ends up.
    marked = _mark_control_tokens(checked, tokenizer, template, marker)
    parts = template.render(marked, add_generation_prompt=True).split(marker)
    prompt = _tokenize(tokenizer, "".join(parts), np.cumsum([len(part) for part in parts])[:-1].tolist())

    sources: list[int | None] = [None] * len(prompt)
    starts, ends = prompt.offsets.T.copy()
    for index, (start, end) in enumerate(_places(checked, template, prompt.text, marker)):
        for position in np.flatnonzero(np.maximum(starts, start) < np.minimum(ends, end)).tolist():
            sources[position] = index
    return prompt, Chat(checked, tuple(sources), _end_of_turn(tokenizer, template, marker), thinking)


def _checked(messages: object) -> tuple[Message, ...]:
    if isinstance(messages, str | Message) or not isinstance(messages, Sequence) or not messages:
        raise Problem("no_messages", 'a chat needs a list of messages, each with a "role" and a "content"')
    if len(messages) > MOST_MESSAGES:
        raise Problem("too_many_messages", f"a chat can have {MOST_MESSAGES} messages", limit=MOST_MESSAGES)
    checked = []
    for number, given in enumerate(messages, 1):
        fields = given._asdict() if isinstance(given, Message) else given
        if (
            not isinstance(fields, Mapping)
            or set(fields) != {"role", "content"}
            or fields["role"] not in ROLES
        ):
            reason = f'message {number} must have just a "content" and a "role", one of {", ".join(ROLES)}'
            raise Problem("bad_message", reason, number=number)
        check_text(fields["content"])
        checked.append(Message(fields["role"], fields["content"]))
    return tuple(checked)


def _unused_character(text: str) -> str:
    used = set(text)
    return next(character for character in map(chr, count(_PRIVATE_USE)) if character not in used)


def _mark_control_tokens(
    messages: Sequence[Message], tokenizer: Tokenizer, template: ChatTemplate, marker: str
) -> list[Message]:
    """Control tokens are the special ones, and those that the template names, such as `<tool_call>`.

    In the model's own turns the latter stay, as do the tags of thinking: templates look for them there.
    """
    typed = "".join(message.content for message in messages)
    special = {token.content for token in tokenizer.special_tokens.values() if token.content in typed}
    named = {tag for tag in _TAG.findall(template.source) if len(spell(tokenizer, tag)) == 1}

    def mark(text: str, names: Iterable[str]) -> str:
        for name in sorted(names, key=len, reverse=True):
            if len(name) > 1:
                text = text.replace(name, name[0] + marker + name[1:])
        return text

    return [
        Message(role, mark(content, special - set(TAGS) if role == "assistant" else special | named))
        for role, content in messages
    ]


def _tokenize(tokenizer: Tokenizer, text: str, typed: Sequence[int]) -> Tokens:
    """As the library does, except that a control token stays text if a position in `typed` is inside it."""
    vocabulary = tokenizer.vocabulary
    ids, offsets = tokenizer.encode_with_special(text)
    placed = _placed(ids, offsets())
    special = ((n, *placed[n].tolist()) for n, token_id in enumerate(ids) if token_id in vocabulary.special)
    own = [
        (n, start, end)
        for n, token_id, start, end in special
        if vocabulary.pieces[token_id] in text[start:end]  # Not an unknown character.
        and not _inside(start, end, typed)
    ]

    parts: list[_Placed] = []
    lossless, first, start = True, 0, 0
    # Each stretch of text between the template's own control tokens, and the one that ends it.
    for stop, end, following in (*own, (len(ids), len(text), len(text))):
        plain = tokenizer.tokenize(text[start:end])
        lossless = lossless and plain.lossless
        if _inside(start, end, typed):
            parts += _spelled_out(tokenizer, plain, start, typed)
        elif plain.ids == ids[first:stop]:
            parts.append(_placed(plain.ids, plain.offsets + start))
        else:  # Some tokenizers add a space before a whole text, but not before a stretch.
            parts.append(placed[first:stop])
        parts.append(placed[stop : stop + 1])
        first, start = stop + 1, following
    table = np.concatenate(parts)
    return Tokens(text, table[:, 0].tolist(), table[:, 1:], vocabulary, lossless)


def _spelled_out(tokenizer: Tokenizer, plain: Tokens, shift: int, typed: Sequence[int]) -> Iterator[_Placed]:
    """Plain text can still give a token such as `<think>`. If it was typed, the text is cut inside it."""
    cuts = [
        start + 1
        for start, end in plain.offsets.tolist()
        if _inside(shift + start, shift + end, typed) and _TAG.fullmatch(plain.text, start, end)
    ]
    for start, end in pairwise([0, *cuts, len(plain.text)]):
        text = plain.text[start:end]
        if start:
            part = Tokens.spelled_by(spell(tokenizer, text), plain.vocabulary, at_start=False)
        else:
            part = tokenizer.tokenize(text) if cuts else plain
        yield _placed(part.ids, part.offsets.clip(0, len(text)) + shift + start)


def _placed(ids: Sequence[int], offsets: ArrayLike) -> _Placed:
    return np.column_stack([np.array(ids, np.int64), np.array(offsets, np.int64).reshape(-1, 2)])


def _inside(start: int, end: int, positions: Sequence[int]) -> bool:
    """Whether one of the sorted `positions` is strictly between `start` and `end`."""
    return bisect_right(positions, start) < bisect_left(positions, end)


def _places(
    messages: Sequence[Message], template: ChatTemplate, text: str, marker: str
) -> list[tuple[int, int]]:
    """Where each message is in `text`. Most templates copy them as they are, which one rendering shows."""
    blanks = [Message(role, marker) for role, _ in messages]
    *before_each, after = template.render(blanks, add_generation_prompt=True).split(marker)
    parts = [*chain(*zip(before_each, (message.content for message in messages), strict=False)), after]
    if len(before_each) == len(messages) and "".join(parts) == text:
        return list(pairwise(accumulate(map(len, parts))))[::2]
    return [_place_of(index, messages, template, text, marker) for index in range(len(messages))]


def _place_of(
    index: int, messages: Sequence[Message], template: ChatTemplate, text: str, marker: str
) -> tuple[int, int]:
    """Where a message is in `text`: the part that changes with it. The template may have trimmed it."""
    others = list(messages)
    others[index] = Message(messages[index].role, marker)
    one, other = code_points(text), code_points(template.render(others, add_generation_prompt=True))
    shorter = min(len(one), len(other))

    def alike(a: NDArray[np.uint32], b: NDArray[np.uint32]) -> int:
        return int(np.append(a[:shorter] != b[:shorter], True).argmax())

    return alike(one, other), len(text) - alike(one[::-1], other[::-1])


def _end_of_turn(tokenizer: Tokenizer, template: ChatTemplate, marker: str) -> int | None:
    """The first control token that the template writes after an assistant's words."""
    finished = template.render(
        [Message("user", "a"), Message("assistant", marker)], add_generation_prompt=False
    )
    ids, _ = tokenizer.encode_with_special(finished.partition(marker)[2])
    return next((token_id for token_id in ids if token_id in tokenizer.vocabulary.special), None)
