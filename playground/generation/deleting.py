"""A run as it would be if someone had deleted one of its words.

Without " 4", `1, 2, 3, 4,` ends in `,,`, which is one token. So what held the word is tokenized again: the
prompt, a chat's message, or a stretch of generated text. All other ids stay as they are.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import regex

from playground.analysis.influence import Deletion
from playground.generation.chat import chat_prompt
from playground.models.predictor import Context
from playground.tokens.display.groups import Group, groups
from playground.tokens.segmenting import find_words
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Tokens
from playground.tokens.words import spell

if TYPE_CHECKING:
    from playground.generation.run import Run

_SPACE = regex.compile(r"\p{Zs}")
_MARGIN = 2_000
"""Characters before a deleted word that are tokenized with it."""


class _Passage(NamedTuple):
    """`run.text[start:end]` is a part of the run that a person could edit."""

    start: int
    end: int
    first: int
    stop: int
    """A message is `text[first:stop]` of its own text, and generated text is `run.chosen[first:stop]`."""


def deletions(run: "Run", limit: int) -> tuple[list[Deletion], bool]:
    """Of the last `limit` words, in the text's order, and whether those are all."""
    messages, written = dict(_messages(run)), list(_written(run))
    prompt = list(messages.values()) if run.chat else [_Passage(0, len(run.prompt.text), 0, 0)]
    # A chat's wrapping, control tokens and broken bytes become line breaks, which are in no word.
    whole, text = run.text, ""
    for passage in (*prompt, *written):
        text = text.ljust(passage.start, "\n") + whole[passage.start : passage.end]
    text = text.ljust(len(whole), "\n")

    def context_without(start: int, end: int) -> Context:
        ids = (*_prompt_without(run, messages, start, end), *_chosen_without(run, written, start, end))
        return _in_the_same_window(run, (*run.prefix, *ids), start)

    words, found = list(find_words(text)), []
    for n, (start, end) in list(enumerate(words))[-limit:]:
        gap, stop = text[words[n - 1].end if n else 0 : start], end
        if _SPACE.fullmatch(gap[-1:]):
            start -= 1
        elif (not n or "\n" in gap) and _SPACE.match(text, end):  # The first word of a line.
            stop += 1
        after = text[end : words[n + 1].start if n + 1 < len(words) else None]
        found.append(Deletion(text[start:end], start, end, after, partial(context_without, start, stop)))
    return found, len(words) <= limit


def _messages(run: "Run") -> Iterator[tuple[int, _Passage]]:
    """By index, as much of each message as the template shows. It may trim one, or drop its thinking."""
    if not run.chat:
        return
    for index, tokens in groupby(range(len(run.prompt)), run.chat.sources.__getitem__):
        if index is None:
            continue
        offsets, content = run.prompt.offsets[list(tokens)], run.chat.messages[index].content
        start, end = int(offsets[0, 0]), int(offsets[-1, 1])
        spelled = run.prompt.text[start:end]
        shown = content.strip() if content.strip() in spelled else spelled.strip()
        if shown in content:
            start, first = start + spelled.rindex(shown), content.rindex(shown)
            yield index, _Passage(start, start + len(shown), first, first + len(shown))


def _written(run: "Run") -> Iterator[_Passage]:
    """The stretches of generated text between control tokens and bytes that are no character."""

    def is_text(group: Group) -> bool:
        return group.fate == "kept" and not any(token.special for token in group.tokens)

    for can_edit, stretch in groupby(groups(run.continuation), is_text):
        if can_edit:
            members = list(stretch)
            stop = members[-1].first + len(members[-1].tokens)
            end = len(replace(run, chosen=run.chosen[:stop]).text)
            yield _Passage(end - sum(len(group.text) for group in members), end, members[0].first, stop)


def _prompt_without(run: "Run", messages: dict[int, _Passage], start: int, end: int) -> list[int]:
    text = run.prompt.text
    if start >= len(text):
        return run.prompt.ids
    if not run.chat:
        return _text_without(run.predictor.tokenizer, run.prompt, start, end)
    index, held = next(
        (n, passage) for n, passage in messages.items() if passage.start <= start < passage.end
    )
    edited, shift = list(run.chat.messages), held.first - held.start
    content = edited[index].content
    edited[index] = edited[index]._replace(content=content[: start + shift] + content[end + shift :])
    return chat_prompt(run.predictor, edited, thinking=run.chat.thinking)[0].ids


def _text_without(tokenizer: Tokenizer, prompt: Tokens, start: int, end: int) -> list[int]:
    """Of a long text only the end is tokenized again, if that alone falls into the text's own tokens."""
    text, origin = prompt.text, start - _MARGIN
    if origin > 0:
        before, after = tokenizer.encode_batch([text[origin:], text[origin:start] + text[end:]])
        last = int(np.sum(prompt.offsets[:, 0] >= start - _MARGIN // 2))
        same = len(before) - last
        if same > 0 and before == after[:same] + prompt.ids[-last:]:
            return prompt.ids[:-last] + after[same:]
    return tokenizer.encode(text[:start] + text[end:])[0]


def _chosen_without(run: "Run", written: list[_Passage], start: int, end: int) -> Context:
    for passage in written:
        if passage.start < end and start < passage.end:
            whole, tokenizer = run.text, run.predictor.tokenizer
            text = whole[passage.start : start] + whole[end : passage.end]
            ids = spell(tokenizer, text) if min(start, passage.start) else tokenizer.encode(text)[0]
            return (*run.chosen[: passage.first], *ids, *run.chosen[passage.stop :])
    return run.chosen


def _in_the_same_window(run: "Run", ids: Context, start: int) -> Context:
    """The context for `ids`, which differ from character `start` on. What had left the window stays out."""
    head, first = run.outside.start, run.outside.stop
    if start < _window_start(run) or ids[:first] != run.ids[:first]:  # The edge is found from the end.
        size = min(len(ids) - head, len(run.ids) - first)
        differs = np.not_equal(ids[::-1][:size], run.ids[::-1][:size])
        first = len(ids) - int(np.append(differs, True).argmax())
    first = max(first, len(ids) - (run.predictor.window - head))  # A shorter text can take more tokens.
    return run.predictor.context(ids[:head] + ids[first:])


def _window_start(run: "Run") -> int:
    """Where in `run.text` the window starts."""
    index = run.outside.stop - len(run.prefix)
    if index < len(run.prompt):
        return int(run.prompt.offsets[index, 0]) if run.outside else 0
    return len(replace(run, chosen=run.chosen[: index - len(run.prompt)]).text)
