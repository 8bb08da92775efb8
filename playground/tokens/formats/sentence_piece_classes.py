"""What each of transformers' tokenizer classes does around a SentencePiece model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from playground.tokens.formats.config import TokenizerConfig, unsupported

Order = Callable[[list[str], TokenizerConfig], list[str]]
"""From the file's pieces to all pieces, in the order of the model's ids."""


@dataclass(frozen=True)
class TokenizerClass:
    defaults: Mapping[str, object] = field(default_factory=dict)
    """For what `tokenizer_config.json` leaves out."""
    order: Order = lambda pieces, _: pieces
    before: str = ""
    """The role of the token that goes before a text. If empty, `add_bos_token` decides."""
    after: str = ""
    reuses_space: bool = False
    """A text that starts with a space gets no second one."""
    spaces_every_part: bool = True
    """The text after an added token gets a space before it too."""
    strips_accents: bool = False
    """Unless `keep_accents` is set."""

    def around(self, config: TokenizerConfig) -> tuple[list[str], list[str]]:
        """The pieces that go before and after a text."""

        def pieces(role: str, optional_role: str) -> list[str]:
            if not role and config.get(f"add_{optional_role}_token"):
                role = optional_role
            return [piece] if role and (piece := config.token(role)) else []

        return pieces(self.before, "bos"), pieces(self.after, "eos")


def _with_sentinels(pieces: list[str], config: TokenizerConfig) -> list[str]:
    """T5 numbers its sentinels backwards from the end."""
    count = min(config.get("extra_ids", 100), len(pieces))
    return list(dict.fromkeys([*pieces, *(f"<extra_id_{n}>" for n in reversed(range(count)))]))


def _as_fairseq(pieces: list[str], _: TokenizerConfig) -> list[str]:
    """fairseq has four special tokens where SentencePiece has three, so every other id is one higher."""
    return list(dict.fromkeys(["<s>", "<pad>", "</s>", "<unk>", *pieces, "<mask>"]))


def _tokens(**pieces: str) -> dict[str, object]:
    return {f"{role}_token": piece for role, piece in pieces.items()}


_USUAL = _tokens(bos="<s>", eos="</s>", unk="<unk>")
_BERT_STYLE = _tokens(cls="[CLS]", sep="[SEP]", bos="[CLS]", eos="[SEP]", mask="[MASK]")
_CLASSES = {
    "T5Tokenizer": TokenizerClass(
        _tokens(eos="</s>", unk="<unk>", pad="<pad>"), _with_sentinels, after="eos"
    ),
    "LlamaTokenizer": TokenizerClass(_USUAL, reuses_space=True, spaces_every_part=False),
    "GemmaTokenizer": TokenizerClass(_tokens(bos="<bos>", eos="<eos>", unk="<unk>", pad="<pad>")),
    "XLMRobertaTokenizer": TokenizerClass(_USUAL, _as_fairseq, before="bos", after="eos"),
    "AlbertTokenizer": TokenizerClass(
        _BERT_STYLE | _tokens(unk="<unk>", pad="<pad>") | {"do_lower_case": True},
        before="cls",
        after="sep",
        strips_accents=True,
    ),
    "DebertaV2Tokenizer": TokenizerClass(
        _BERT_STYLE | _tokens(unk="[UNK]", pad="[PAD]"), before="cls", after="sep"
    ),
}
_CLASS_OF_MODEL_TYPE = {
    "t5": "T5Tokenizer",
    "mt5": "T5Tokenizer",
    "llama": "LlamaTokenizer",
    "mistral": "LlamaTokenizer",
    "gemma": "GemmaTokenizer",
    "gemma2": "GemmaTokenizer",
    "xlm-roberta": "XLMRobertaTokenizer",
    "albert": "AlbertTokenizer",
    "deberta-v2": "DebertaV2Tokenizer",
}
_RENUMBERING_MODEL_TYPES = ("camembert", "m2m_100", "marian", "mbart", "pegasus", "plbart", "xglm")
"""Their classes give other ids than the file's, in ways that are not written down here."""


def class_of(name: str, config: TokenizerConfig) -> TokenizerClass:
    if not config.tokenizer_class and config.model_type in _RENUMBERING_MODEL_TYPES:
        raise unsupported(name, config.model_type)
    wanted = config.tokenizer_class or _CLASS_OF_MODEL_TYPE.get(config.model_type, "")
    if not wanted or config.is_generic:
        return TokenizerClass()
    if wanted not in _CLASSES:
        raise unsupported(name, wanted)
    return _CLASSES[wanted]
