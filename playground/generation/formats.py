"""Constrained decoding: which tokens can come next if the text is to keep to a format.

Under the choices Yes and No, SmolLM2 may start with `Y`, `Ye`, `Yes`, `N` or `No`. After `Ye` it may write
only `s`, and after that only its end of text. llguidance finds these by walking the vocabulary's bytes.
"""

import json
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import llguidance
import numpy as np
from numpy.typing import NDArray

from playground.problems import Problem, check_text
from playground.runtime.cache import MB, Cache
from playground.tokens.vocabulary import Vocabulary

LONGEST_FORMAT = 10_000
"""Characters."""
_JSON_LAYOUT = {"whitespace_flexible": False, "item_separator": ", ?", "key_separator": ": ?"}
"""On one line. Given free white space, a small model writes it for ever."""
_NO_TEXT = b"\xff<>"
"""How llguidance knows a token that spells nothing."""
_LIMITS = llguidance.LLParserLimits(verbose_errors=False)
_LONGEST_CAUSE = 100


@dataclass(frozen=True)
class Format:
    """What the generated text must be, from its first character to its last."""

    rule: str
    """In llguidance's Lark syntax."""

    @classmethod
    def choice(cls, choices: Iterable[str]) -> "Format":
        """One of some texts."""
        texts = [] if isinstance(choices, str) else list(choices)
        if not texts or not all(map(check_text, texts)):
            raise Problem("no_choices", "a choice needs a list of texts, none of them empty")
        _check_length("".join(texts))
        return cls(" | ".join(json.dumps(text, ensure_ascii=False) for text in texts))._checked()

    @classmethod
    def regex(cls, pattern: str) -> "Format":
        """A match of a regular expression, without look-around or back-references. `\\d` is 0 to 9."""
        _check_length(pattern)
        if (len(pattern) - len(pattern.rstrip("\\"))) % 2:  # llguidance would drop it in silence.
            raise _refusal("it ends in a backslash")
        return cls(f"/{llguidance.regex_to_lark(pattern, use_ascii='d')}/")._checked()

    @classmethod
    def json(cls, schema: Mapping[str, Any] | str) -> "Format":
        """JSON on one line, valid under a JSON schema or its text."""
        try:
            text = schema if isinstance(schema, str) else json.dumps(schema, ensure_ascii=False)
            _check_length(text)
            rules = json.loads(text)
        except json.JSONDecodeError as error:
            message = f"the schema is not JSON at line {error.lineno}, column {error.colno}: {error.msg}"
            raise Problem("schema_not_json", message, line=error.lineno, column=error.colno) from None
        except Problem:
            raise
        except (TypeError, ValueError, RecursionError) as error:
            raise _refusal(str(error)) from None
        if not isinstance(rules, dict):
            raise Problem("schema_not_object", 'a schema is a JSON object, such as {"type": "integer"}')
        return cls(f"%json {json.dumps(rules | {'x-guidance': _JSON_LAYOUT})}")._checked()

    def grammar(self, before: str = "", after: str = "") -> str:
        """`no_forcing` leaves every spelling open where only one text can follow."""
        return f'%llguidance {{"no_forcing": true}}\nstart: {before} body {after}\nbody: {self.rule}'

    def _checked(self) -> "Format":
        failed, messages = llguidance.LLMatcher.validate_grammar_with_warnings(self.grammar(), limits=_LIMITS)
        if failed:
            raise _refusal(messages[0])
        return self


class Mask(NamedTuple):
    allowed: NDArray[np.bool_]
    """By id, the tokens whose text can come next."""
    is_complete: bool
    """The text may end here."""


_TRIES: Cache[str, llguidance.LLTokenizer] = Cache(4, seconds=600)
_MASKS: Cache[Hashable, Mask] = Cache(16 * MB, lambda mask: mask.allowed.nbytes + 4096, seconds=60)


def mask_after(format: Format, vocabulary: Vocabulary, ids: tuple[int, ...], *, is_new_text: bool) -> Mask:
    """What may follow `ids`. The space that a tokenizer adds before a new text is no part of it."""
    skips_space = vocabulary.spelling.drops_spaces or (is_new_text and vocabulary.adds_space)
    key = format, vocabulary.identity, ids, skips_space
    return _MASKS.get_or_make(key, lambda: _mask(format, vocabulary, ids, skips_space))


def _mask(format: Format, vocabulary: Vocabulary, ids: Sequence[int], skips_space: bool) -> Mask:
    after = '" "?' if vocabulary.spelling.word_end else ""
    plain, spaced = format.grammar(after=after), format.grammar('" "', after)
    if ids:
        is_spaced = skips_space and _spelled(vocabulary, ids[0]).startswith(b" ")
        return _matched(spaced if is_spaced else plain, vocabulary, ids)
    mask = _matched(plain, vocabulary, ())
    if not skips_space:
        return mask
    has_space = [_spelled(vocabulary, token_id).startswith(b" ") for token_id in range(len(vocabulary))]
    allowed = np.where(has_space, _matched(spaced, vocabulary, ()).allowed, mask.allowed)
    return Mask(allowed, mask.is_complete)


def _matched(grammar: str, vocabulary: Vocabulary, ids: Sequence[int]) -> Mask:
    trie = _TRIES.get_or_make_once(vocabulary.identity, lambda: _trie(vocabulary))
    matcher = llguidance.LLMatcher(trie, grammar, log_level=0, limits=_LIMITS)
    fitting = matcher.try_consume_tokens(list(ids))
    if matcher.is_error():
        raise _refusal(matcher.get_error())
    if fitting < len(ids):
        message = f"generated token {fitting + 1} does not fit the format"
        raise Problem("breaks_format", message, number=fitting + 1)
    is_complete = matcher.is_accepting()
    allowed = np.frombuffer(matcher.compute_logit_bias(), np.uint8)[: len(vocabulary)] > 0
    is_dead_end = matcher.get_error().startswith("NoExtension")
    if matcher.is_error() and not is_dead_end:
        raise _refusal(matcher.get_error())
    return Mask(allowed, is_complete)


def _spelled(vocabulary: Vocabulary, token_id: int) -> bytes:
    """With a space where a tokenizer that drops spaces marks the edge of a word."""
    spelling, piece, data = vocabulary.spelling, vocabulary.pieces[token_id], vocabulary.data[token_id]
    if not (data and spelling.drops_spaces):
        return data
    if spelling.word_end:
        return data + b" " if piece.endswith(spelling.word_end) else data
    return data if spelling.continuation and piece.startswith(spelling.continuation) else b" " + data


def _trie(vocabulary: Vocabulary) -> llguidance.LLTokenizer:
    class Bytes:
        """A tokenizer as llguidance takes one. Its end token is one more, since a model may have none."""

        tokens = (*(_spelled(vocabulary, n) or _NO_TEXT for n in range(len(vocabulary))), _NO_TEXT)
        eos_token_id, bos_token_id = len(vocabulary), None

        def __call__(self, text: bytes) -> list[int]:
            return []  # It tokenizes only to force tokens.

    return llguidance.LLTokenizer(llguidance.TokenizerWrapper(Bytes()))


def _check_length(text: str) -> None:
    check_text(text)
    if len(text) > LONGEST_FORMAT:
        message = f"a format can have {LONGEST_FORMAT:,} characters, and this has {len(text):,}"
        raise Problem("too_long", message, size=len(text), limit=LONGEST_FORMAT)


def _refusal(error: str) -> Problem:
    """llguidance's cause, without its picture of the place in a grammar that the user never wrote."""
    if "too many" in error or "too complex" in error.lower() or "recursion" in error:
        return Problem("format_too_complex", "the format is too complex to follow; make it smaller")
    found = re.search(r"(?:^error|\(in regex\)|JSON schema): (?!regex parse)(.*)", error, re.MULTILINE)
    cause = (found[1] if found else error.partition("\n")[0])[:_LONGEST_CAUSE]
    return Problem("bad_format", f"the format cannot be used: {cause}", cause=cause)
