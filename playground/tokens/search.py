"""From what someone types to ids: a search of the vocabulary, and a pasted list."""

import re
import unicodedata

import numpy as np

from playground.problems import Problem, check_text
from playground.tokens.vocabulary import Vocabulary

_ID = re.compile(r"[0-9]{1,12}")


def search(vocabulary: Vocabulary, query: str) -> list[int]:
    """The token with the id `query` or the name `query`, then all that contain it, shortest first."""
    wanted = check_text(query)
    if not wanted:
        return []
    number = unicodedata.normalize("NFKC", query).strip()
    by_id = [int(number)] if _ID.fullmatch(number) and int(number) < len(vocabulary) else []
    by_name = sorted(n for n in vocabulary.special if query.lower() in vocabulary.pieces[n].lower())
    found = [*by_id, *_written(vocabulary, query), *_containing(vocabulary, wanted), *by_name]
    return [token_id for token_id in dict.fromkeys(found) if vocabulary.pieces[token_id]]


def parse_ids(vocabulary: Vocabulary, text: str) -> list[int]:
    """Ids as programs print them and people type them: `[1, 2]`, `tensor([1, 2])`, `１、２`, one a line."""
    plain = re.sub(r"\b(?:tensor|array)\(", " ", unicodedata.normalize("NFKC", text))
    words = re.findall(r"[^\s,、;\[\](){}]+", plain)
    if wrong := next((word for word in words if not _ID.fullmatch(word)), None):
        raise Problem("not_an_id", f"{wrong!r} is not a token id", value=wrong)
    return [vocabulary.check_id(int(word)) for word in words]


def _written(vocabulary: Vocabulary, piece: str) -> list[int]:
    """The piece as the tokenizer's file writes it, if that is not its text: `##ing`, `▁the`, `<0xE9>`."""
    data = vocabulary.spelling.bytes_of(piece)
    if not data or data == piece.encode() or (vocabulary.spelling.byte_level and len(piece) == 1):
        return []
    return [token_id for token_id in _containing(vocabulary, data) if vocabulary.pieces[token_id] == piece]


def _containing(vocabulary: Vocabulary, wanted: bytes) -> list[int]:
    data, edges = vocabulary.joined
    starts = np.array([m.start() for m in re.finditer(b"(?=%s)" % re.escape(wanted), data)], np.int64)
    owners = np.searchsorted(edges, starts, side="right") - 1
    ids = np.unique(owners[starts + len(wanted) <= edges[owners + 1]])
    shortest_first: list[int] = ids[np.argsort(edges[ids + 1] - edges[ids], kind="stable")].tolist()
    return shortest_first
