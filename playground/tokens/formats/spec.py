"""Read a `tokenizer.json`: its pieces, how they spell bytes, and which algorithm it is."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import tokenizers

from playground.tokens.formats.config import TokenizerConfig
from playground.tokens.vocabulary import Spelling, Vocabulary

_CUT_BYTE_PIECES = {
    "type": "Split",
    "pattern": {"Regex": "<0x[0-9A-F]{2}(?=>)"},
    "behavior": "MergedWithPrevious",
    "invert": False,
}
_BERT_SETTINGS = {
    "do_lower_case": "lowercase",
    "strip_accents": "strip_accents",
    "tokenize_chinese_chars": "handle_chinese_chars",
}


def pieces_of(spec: dict[str, Any]) -> list[str]:
    vocab = spec["model"]["vocab"]
    if isinstance(vocab, list):  # Unigram's is a list of pieces with their scores.
        by_id = dict(enumerate(piece for piece, _ in vocab))
    else:
        by_id = {token_id: piece for piece, token_id in vocab.items()}
    by_id |= {token["id"]: token["content"] for token in spec.get("added_tokens") or ()}
    if max(by_id) > 2 * len(by_id) + 1000:
        raise ValueError("most of its ids have no token")
    return [by_id.get(token_id, "") for token_id in range(max(by_id) + 1)]


def configure(spec: dict[str, Any], config: TokenizerConfig) -> None:
    """Change `spec` as transformers does for the settings beside the file, and leave out all chance."""
    spec |= {"truncation": None, "padding": None}
    if "dropout" in spec["model"]:
        spec["model"]["dropout"] = None
    added = {token["id"]: token for token in spec.get("added_tokens") or ()}
    if config.settings:
        ids = {piece: token_id for token_id, piece in enumerate(pieces_of(spec))}
        for token_id, token in config.added_tokens(ids).items():
            listed = added.setdefault(token_id, {"id": token_id, **asdict(token)})
            listed["special"] = listed["special"] or token.special
    spec["added_tokens"] = [added[token_id] for token_id in sorted(added)]
    if config.is_generic:
        return

    if (normalizer := spec.get("normalizer") or {}).get("type") == "BertNormalizer":
        for setting, key in _BERT_SETTINGS.items():
            normalizer[key] = config.get(setting, normalizer[key])
    if (adds_space := config.get("add_prefix_space")) is not None:
        for stage in (*_stages(spec.get("normalizer")), *_stages(spec.get("pre_tokenizer"))):
            _set_prefix_space(stage, adds_space, config)


def _set_prefix_space(stage: dict[str, Any], adds_space: bool, config: TokenizerConfig) -> None:
    if stage["type"] == "ByteLevel" and not config.tokenizer_class.startswith("Llama"):
        stage["add_prefix_space"] = adds_space
    elif stage["type"] == "Prepend" and not adds_space:
        stage["prepend"] = ""
    elif stage["type"] == "Metaspace" and adds_space == (stage.get("prepend_scheme") == "never"):
        stage.pop("add_prefix_space", None)
        stage["prepend_scheme"] = "first" if adds_space else "never"


def for_plain_text(spec: dict[str, Any]) -> dict[str, Any]:
    """The same pipeline, but never taking typed text for a special or a fallback piece."""
    model = dict(spec["model"])
    plain = {**spec, "model": model}
    if isinstance(model["vocab"], list):
        # To Unigram, `</s>` and `<0xE9>` are pieces like any other. No score is low enough to stop them,
        # since an unknown character scores lower still. So the one loses its name, and the other is cut.
        added = spec.get("added_tokens") or ()
        special = {t["id"] for t in added if t["special"] and t["id"] < len(model["vocab"])}
        plain["added_tokens"] = [token for token in added if token["id"] not in special]
        special.add(model.get("unk_id"))
        model["vocab"] = [["", row[1]] if n in special else row for n, row in enumerate(model["vocab"])]
        if model.get("byte_fallback"):
            stages = [*filter(None, [spec.get("pre_tokenizer")]), _CUT_BYTE_PIECES]
            plain["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": stages}
    return plain


def check_growth(spec: dict[str, Any]) -> None:
    """Stages that each lengthen the text multiply, and a few dozen of them would fill any memory."""
    stages = [stage for key in ("normalizer", "pre_tokenizer") for stage in _stages(spec.get(key))]
    factors = (2 if stage["type"] == "ByteLevel" else len(stage.get("content") or " ") for stage in stages)
    if math.prod(factors) > 64:
        raise ValueError("it makes a text many times longer before splitting it")


def _stages(stage: dict[str, Any] | None) -> Iterator[dict[str, Any]]:
    if stage:
        yield stage
        for key in ("normalizers", "pretokenizers", "decoders"):
            for inner in stage.get(key, ()):
                yield from _stages(inner)


def describe(
    spec: dict[str, Any], pieces: list[str], backend: tokenizers.Tokenizer
) -> tuple[str, Vocabulary]:
    model = spec["model"]
    stages = [stage for key in ("normalizer", "pre_tokenizer", "decoder") for stage in _stages(spec.get(key))]
    kinds = {stage["type"] for stage in stages}
    byte_level = "ByteLevel" in kinds
    marks = (stage.get("replacement") or ("▁" if stage.get("content") == "▁" else "") for stage in stages)
    space = next(filter(None, marks), "")
    word_end = model.get("end_of_word_suffix") or ""
    splits_at_spaces = bool(kinds & {"BertPreTokenizer", "Whitespace", "WhitespaceSplit"})
    spelling = Spelling(
        byte_level=byte_level,
        byte_fallback=bool(model.get("byte_fallback")),
        space=space,
        continuation=model.get("continuing_subword_prefix") or "",
        word_end=word_end,
        drops_spaces=bool(word_end) or (splits_at_spaces and not (byte_level or space)),
    )

    data = [spelling.bytes_of(piece) for piece in pieces]
    unknown = model.get("unk_id")
    if model.get("unk_token"):
        unknown = backend.token_to_id(model["unk_token"])
    special = set() if unknown is None else {unknown}
    for token in spec.get("added_tokens") or ():
        if token["special"]:
            special.add(token["id"])
        elif byte_level and backend.model.token_to_id(token["content"]) is None:
            data[token["id"]] = token["content"].encode()  # Added tokens are plain text, not byte aliases.
    for token_id in special:
        data[token_id] = b""

    def prepared(text: str) -> bytes:
        text = backend.normalizer.normalize_str(text) if backend.normalizer else text
        if backend.pre_tokenizer:
            text = "".join(word for word, _ in backend.pre_tokenizer.pre_tokenize_str(text))
        return spelling.bytes_of(text)

    adds_space = prepared("a").startswith(b" ")
    reuses_space = adds_space and prepared("  a") == b"  a"

    family = type(backend.model).__name__.lower()
    if family == "bpe":
        family = "byte_bpe" if byte_level else "char_bpe"
    algorithm = f"{family}_bytes" if spelling.byte_fallback else family
    return algorithm, Vocabulary(
        pieces, data, spelling, frozenset(special), unknown, adds_space, reuses_space
    )
