"""See through byte tokens: which character does each fragment lead to?

After 日本の首都は東 the token E4 BA has .577, and after it the token AC has .99.
E4 BA AC is 京, so this path gives 京 .571. Other paths to 京 add to that.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from playground.models.predictor import Context, Logits, Predictor
from playground.runtime.cache import MB, Cache
from playground.sampling.distribution import Floats, Ids
from playground.sampling.sampler import softmax
from playground.tokens.display.labels import STRAY_BYTES, split_pending
from playground.tokens.vocabulary import Vocabulary

_ROUNDS = 4
"""One for each byte that a character can have."""
_COMPLETION_ROUNDS, _RIVALS_A_ROUND = 4, 4
_NEGLIGIBLE = 1e-4
_UNFINISHED, _INVALID, _SILENT, _FIRST_CHARACTER = range(4)
"""A token's outcome is one of the first three, or a character. Those are numbered from the fourth on."""


@dataclass
class NextCharacters:
    """`probs`, `end`, `invalid` and `unexplored` add up to 1."""

    probs: dict[str, float] = field(default_factory=dict)
    """From most to least probable. Each is a lower bound: `unexplored` may hold more of it."""
    paths: dict[str, Context] = field(default_factory=dict)
    """The most probable tokens that give each character and leave no other unfinished."""
    texts: dict[str, str] = field(default_factory=dict)
    """All that each path writes. It may be more than the character: " Tokyo" for a space."""
    end: float = 0.0
    """End of text, and the other special tokens, which spell nothing."""
    invalid: float = 0.0
    unexplored: float = 0.0


class _Branch(NamedTuple):
    """Tokens that have started a character and not finished it."""

    probability: float
    path: Context
    pending: bytes


class _Search:
    def __init__(self, vocabulary: Vocabulary, root: _Branch, *, at_start: bool = False) -> None:
        self.vocabulary, self.at_start = vocabulary, at_start
        self.frontier = [root]
        self._found = NextCharacters(probs=defaultdict(float))
        self._best: dict[str, float] = {}

    def expand(self, branch: _Branch, logits: Logits) -> None:
        """Share a branch's probability out among the tokens that may follow it."""
        self.frontier.remove(branch)
        found, skip = self._found, self.at_start and self.vocabulary.adds_space and not branch.path
        outcomes = _outcomes(self.vocabulary, branch.pending, skip)
        p = softmax(logits[: len(self.vocabulary)].astype(np.float64)) * branch.probability
        mass = np.bincount(outcomes.by_id, p, minlength=_FIRST_CHARACTER)
        found.invalid += float(mass[_INVALID])
        found.end += float(mass[_SILENT])

        for token_id in outcomes.unfinished.tolist():
            if p[token_id] < _NEGLIGIBLE:
                found.unexplored += float(p[token_id])
            else:
                data = self.vocabulary.join([token_id], at_start=skip)
                self.frontier.append(
                    _Branch(float(p[token_id]), (*branch.path, token_id), branch.pending + data)
                )

        best, likeliest = _likeliest(outcomes.by_id, np.where(outcomes.ends_whole, p, 0), len(mass))
        columns = (column[_FIRST_CHARACTER:].tolist() for column in (mass, best, likeliest))
        for character, total, top, token_id in zip(outcomes.characters, *columns, strict=True):
            if not total:
                continue
            if top > self._best.get(character, 0):
                self._best[character], found.paths[character] = top, (*branch.path, token_id)
            elif character not in found.paths:  # Each of its tokens runs on into another character.
                rest = character.encode()[len(branch.pending) :]
                if not outcomes.byte_ids.keys() >= set(rest):
                    found.unexplored += total
                    continue
                found.paths[character] = (*branch.path, *(outcomes.byte_ids[byte] for byte in rest))
            found.probs[character] += total

    def contenders(self) -> list[_Branch]:
        """The next few branches that could still hold a likelier character than any found."""
        best = max(self._found.probs.values(), default=0.0)
        rivals = sorted((branch for branch in self.frontier if branch.probability > best), reverse=True)
        return rivals[: _RIVALS_A_ROUND if best else 2]

    def result(self) -> NextCharacters:
        found = self._found
        probs = dict(sorted(found.probs.items(), key=lambda item: -item[1]))
        unexplored = found.unexplored + sum(branch.probability for branch in self.frontier)
        return replace(found, probs=probs, unexplored=unexplored)


def next_characters(
    predictor: Predictor, ids: Context, pending: bytes, *, at_start: bool = False, width: int = 32
) -> NextCharacters:
    """Explore the `width` most probable unfinished paths, a few times over."""
    vocabulary = predictor.tokenizer.vocabulary
    search = _Search(vocabulary, _Branch(1.0, (), pending), at_start=at_start)
    for _ in range(_ROUNDS + 1 if at_start else _ROUNDS):  # An added space may come first.
        _expand_likeliest(predictor, ids, [(branch, search) for branch in search.frontier], width)
    found = search.result()
    for character, path in found.paths.items():
        found.texts[character] = (pending + vocabulary.join(path, at_start=at_start)).decode()
    return found


def completions(
    predictor: Predictor, ids: Context, pending: bytes, candidates: Sequence[int]
) -> dict[int, NextCharacters]:
    """For each candidate that stops inside a character: which character, given that it is chosen.

    Each round explores only the paths that are more probable than the best character found so far.
    """
    vocabulary = predictor.tokenizer.vocabulary
    searches = {
        token_id: _Search(vocabulary, _Branch(1.0, (token_id,), rest))
        for token_id in candidates
        if vocabulary.data[token_id] and (rest := split_pending(pending + vocabulary.data[token_id])[1])
    }
    for _ in range(_COMPLETION_ROUNDS):
        open_ = [(branch, search) for search in searches.values() for branch in search.contenders()]
        if not open_:
            break
        _expand_likeliest(predictor, ids, open_, len(open_))
    return {token_id: search.result() for token_id, search in searches.items()}


def _expand_likeliest(
    predictor: Predictor, ids: Context, open_: list[tuple[_Branch, _Search]], width: int
) -> None:
    batch = sorted(open_, key=lambda pair: -pair[0].probability)[:width]
    contexts = [predictor.context(ids + branch.path) for branch, _ in batch]
    for (branch, search), logits in zip(batch, predictor.next_logits(contexts), strict=True):
        search.expand(branch, logits)


def _likeliest(outcome: Ids, p: Floats, count: int) -> tuple[Floats, Ids]:
    """For each outcome, the highest probability of a token with it, and that token."""
    best = np.zeros(count)
    np.maximum.at(best, outcome, p)
    winners = np.flatnonzero(p == best[outcome])[::-1]
    likeliest = np.zeros(count, np.int64)
    likeliest[outcome[winners]] = winners
    return best, likeliest


class _Outcomes(NamedTuple):
    by_id: Ids
    """_UNFINISHED, _INVALID, _SILENT, or _FIRST_CHARACTER + an index into `characters`."""
    characters: list[str]
    unfinished: Ids
    ends_whole: NDArray[np.bool_]
    """By id, whether the token leaves only whole characters. GPT-2 has one for の and a third of the next."""
    byte_ids: dict[int, int]
    """The token of each single byte."""


_OUTCOMES: Cache[tuple[str, bytes, bool], _Outcomes] = Cache(24 * MB, lambda outcomes: outcomes.by_id.nbytes)


def _outcomes(vocabulary: Vocabulary, pending: bytes, skip_space: bool) -> _Outcomes:
    """What the next character becomes when each token follows `pending`."""
    key = vocabulary.identity, pending, skip_space
    return _OUTCOMES.get_or_make(key, lambda: _find_outcomes(vocabulary, pending, skip_space))


def _find_outcomes(vocabulary: Vocabulary, pending: bytes, skip_space: bool) -> _Outcomes:
    by_id = np.full(len(vocabulary), _INVALID, np.int64)
    ends_whole = np.zeros(len(vocabulary), np.bool_)
    characters: dict[str, int] = {}
    byte_ids: dict[int, int] = {}
    for token_id in vocabulary.continuing if pending else range(len(vocabulary)):
        data = vocabulary.join([token_id], at_start=skip_space)
        if len(data) == 1:
            byte_ids.setdefault(data[0], token_id)
        finished, unfinished = split_pending(pending + data)
        text = finished.decode(errors="surrogateescape")
        if not text:
            by_id[token_id] = _UNFINISHED
        elif not STRAY_BYTES.match(text):
            by_id[token_id] = _FIRST_CHARACTER + characters.setdefault(text[0], len(characters))
            ends_whole[token_id] = not unfinished and not STRAY_BYTES.search(text)
    by_id[vocabulary.silent] = _INVALID if pending else _SILENT
    return _Outcomes(by_id, list(characters), np.flatnonzero(by_id == _UNFINISHED), ends_whole, byte_ids)
