"""GPT-2's two files: `vocab.json` has the ids, and `merges.txt` the merges. The class says the rest."""

import json

import tokenizers
from tokenizers import Regex, decoders, models, normalizers, pre_tokenizers, processors

from playground.tokens.formats.config import TokenizerConfig, unsupported
from playground.tokens.tokenizer import FileTokenizer, Tokenizer, failing_as

_GPT2, _QWEN, _ROBERTA = "GPT2Tokenizer", "Qwen2Tokenizer", "RobertaTokenizer"
_CLASS_OF_MODEL_TYPE = {
    **dict.fromkeys(("", "gpt2", "gpt_neo", "gptj", "gpt_bigcode", "opt", "phi", "starcoder2"), _GPT2),
    **dict.fromkeys(("qwen2", "qwen2_moe", "qwen3", "qwen3_moe"), _QWEN),
    "roberta": _ROBERTA,
}
_END = "<|endoftext|>"
_DEFAULTS = {
    _GPT2: {"bos": _END, "eos": _END, "unk": _END},
    _QWEN: {"eos": _END, "unk": _END, "pad": _END},
    _ROBERTA: {"bos": "<s>", "eos": "</s>", "unk": "<unk>", "pad": "<pad>", "mask": "<mask>"},
}
_QWEN_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def read_vocab_and_merges(name: str, vocab: bytes, merges: bytes, config: TokenizerConfig) -> Tokenizer:
    class_name = config.tokenizer_class or _CLASS_OF_MODEL_TYPE.get(config.model_type, "")
    if class_name not in _DEFAULTS:
        raise unsupported(name, class_name or f"the tokenizer of {config.model_type}")
    with failing_as("damaged_tokenizer", name, "is no usable vocab.json and merges.txt"):
        ids = json.loads(vocab)
        if "Ġ" not in ids or "Ġ</w>" in ids:
            raise unsupported(name, "a BPE that is not GPT-2's")  # Such as CLIP's or XLM's.
        lines = merges.decode("utf-8-sig").splitlines()
        pairs = [line.split(" ") for line in lines if line and not line.startswith("#version")]
        backend = tokenizers.Tokenizer(models.BPE(ids, [(left, right) for left, right in pairs]))
        backend.decoder = decoders.ByteLevel()
        backend.pre_tokenizer = pre_tokenizers.ByteLevel(
            add_prefix_space=False, use_regex=class_name != _QWEN
        )
        if class_name == _QWEN:
            backend.normalizer = normalizers.NFC()
            words = pre_tokenizers.Split(Regex(_QWEN_WORDS), "isolated")
            backend.pre_tokenizer = pre_tokenizers.Sequence([words, backend.pre_tokenizer])
        defaults = {f"{role}_token": piece for role, piece in _DEFAULTS[class_name].items()}
        around = {"add_bos_token": class_name == _ROBERTA, "add_eos_token": class_name == _ROBERTA}
        config = config.with_defaults(**defaults, **around)
        added = {token.content: n for n, token in config.added_tokens(ids).items()}
        before, after = (
            [config.token(role)] if config.get(f"add_{role}_token") else [] for role in ("bos", "eos")
        )
        backend.post_processor = processors.TemplateProcessing(
            single=[*before, "$A", *after], special_tokens=list(added.items())
        )
        return FileTokenizer(name, backend.to_str(), config)
