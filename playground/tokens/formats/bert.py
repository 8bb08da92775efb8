"""BERT's `vocab.txt`: one piece a line, whose id is the line's number. The rest is in the settings."""

import re

import tokenizers
from tokenizers import Regex, models, normalizers, pre_tokenizers, processors

from playground.tokens.formats.config import TokenizerConfig, unsupported
from playground.tokens.formats.mecab import DICTIONARIES, MecabTokenizer
from playground.tokens.tokenizer import FileTokenizer, Tokenizer, failing_as

JAPANESE = "BertJapaneseTokenizer"
_CLASSES = ("", JAPANESE, "BertTokenizer", "DistilBertTokenizer", "ElectraTokenizer", "MobileBertTokenizer")
_SPECIAL = {f"{role}_token": f"[{role.upper()}]" for role in ("unk", "sep", "pad", "cls", "mask")}
_FINAL_SIGMA = r"(?<=\p{Cased})Σ(?!\p{Cased})"
"""Python's `lower`, which the Japanese class uses, writes it as ς. The library's does not."""


def read_vocab_txt(name: str, source: bytes, config: TokenizerConfig) -> Tokenizer:
    if config.tokenizer_class not in _CLASSES:
        raise unsupported(name, config.tokenizer_class)
    with failing_as("damaged_tokenizer", name, "is no usable vocab.txt"):
        lines = re.split(r"\r?\n", source.decode("utf-8-sig").removesuffix("\n").removesuffix("\r"))
        ids = {piece: token_id for token_id, piece in enumerate(lines)}
        config = config.with_defaults(**_SPECIAL)
        if config.token("unk") not in ids:
            raise ValueError(f"it has no line {config.token('unk')}")
        if config.tokenizer_class == JAPANESE:
            return _japanese(name, ids, config)
        backend = tokenizers.Tokenizer(models.WordPiece(ids, unk_token=config.token("unk")))
        # With no settings at all, a vocabulary that has capitals is surely a cased one.
        is_cased = not config.get("tokenizer_class") and "A" in ids
        backend.normalizer = normalizers.BertNormalizer(lowercase=not is_cased)
        backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        return _finished(name, backend, config)


def _japanese(name: str, ids: dict[str, int], config: TokenizerConfig) -> Tokenizer:
    word_step = config.get("word_tokenizer_type", "basic")
    subword_step = config.get("subword_tokenizer_type", "wordpiece")
    mecab = config.get("mecab_kwargs", {})
    dictionary = mecab.get("mecab_dic", DICTIONARIES[0])
    runs_here = {
        str(word_step): word_step == "mecab" or (word_step, subword_step) == ("basic", "wordpiece"),
        str(subword_step): subword_step in ("wordpiece", "character"),
        f"mecab_dic={dictionary}": dictionary in DICTIONARIES,
        "mecab_option": not mecab.get("mecab_option"),
        "do_word_tokenize=false": config.get("do_word_tokenize", True),
        "do_subword_tokenize=false": config.get("do_subword_tokenize", True),
    }
    for feature, runs in runs_here.items():
        if not runs:
            raise unsupported(name, feature)

    if subword_step == "wordpiece":
        backend = tokenizers.Tokenizer(models.WordPiece(ids, unk_token=config.token("unk")))
        # To Python's `split`, the four separator controls are white space too.
        splits = [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Split(Regex(r"[\x1c-\x1f]"), "removed")]
    else:
        backend = tokenizers.Tokenizer(models.WordLevel(ids, unk_token=config.token("unk")))
        splits = [pre_tokenizers.Split(" ", "removed"), pre_tokenizers.Split(Regex(r"[\s\S]"), "isolated")]
    lowercases = bool(config.get("do_lower_case"))
    if word_step == "basic":
        bert = normalizers.BertNormalizer(handle_chinese_chars=False, lowercase=lowercases)
        backend.normalizer = normalizers.Sequence([normalizers.NFC(), bert])
        backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        return _finished(name, backend, config)
    if lowercases:
        sigma = normalizers.Replace(Regex(_FINAL_SIGMA), "ς")
        backend.normalizer = normalizers.Sequence([sigma, normalizers.Lowercase()])
    backend.pre_tokenizer = pre_tokenizers.Sequence(splits)
    subwords = _finished(name, backend, config)
    return MecabTokenizer(subwords, dictionary, nfkc=mecab.get("normalize_text", True))


def _finished(name: str, backend: tokenizers.Tokenizer, config: TokenizerConfig) -> FileTokenizer:
    """With [CLS] before a text and [SEP] after it."""
    added = {token.content: n for n, token in config.added_tokens(backend.get_vocab()).items()}
    sep, cls = (str(config.token(role)) for role in ("sep", "cls"))
    backend.post_processor = processors.BertProcessing((sep, added[sep]), (cls, added[cls]))
    return FileTokenizer(name, backend.to_str(), config)
