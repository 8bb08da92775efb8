"""Tiny random models, built on the spot."""

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, processors

WORDS = [
    "▁a",
    "▁red",
    "▁hat",
    "▁ok",
    "▁...",
    "▁The",
    "日本",
    "首都",
    "東京",
    "の",
    "は",
    "東",
    "京",
    "猫",
    "犬",
    "が",
]
PADDED_ROWS = 10


def unigram_tokenizer():
    """Of the family that llm-jp-3 uses: byte fallback, a leading ▁, BOS before and EOS after."""
    specials = ["<unk>", "<s>", "</s>"]
    letters = ["▁", *"abcdefghijklmnopqrstuvwxyz.<>/0"]
    pieces = [(piece, 0.0) for piece in (*specials, *(f"<0x{byte:02X}>" for byte in range(256)))]
    pieces += [(word, -3.0) for word in WORDS] + [(letter, -5.0) for letter in letters]
    tokenizer = Tokenizer(models.Unigram(pieces, unk_id=0, byte_fallback=True))
    tokenizer.add_special_tokens(specials)
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.Prepend("▁"), normalizers.Replace(Regex(" "), "▁")]
    )
    tokenizer.decoder = decoders.Sequence(
        [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1, 0)]
    )
    tokenizer.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>", special_tokens=[("<s>", 1), ("</s>", 2)]
    )
    return tokenizer


def save_tiny_llama(folder, family="llama", **changes):
    """Two layers, a window of 64, grouped keys, and output rows that no token has. `...` unsets a key."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    tokenizer = unigram_tokenizer()
    shape = {
        "vocab_size": tokenizer.get_vocab_size() + PADDED_ROWS,
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "max_position_embeddings": 64,
        "initializer_range": 0.3,
        "bos_token_id": 1,
        "eos_token_id": 2,
    }
    torch.manual_seed(0)
    settings = {key: value for key, value in (shape | changes).items() if value is not ...}
    AutoModelForCausalLM.from_config(AutoConfig.for_model(family, **settings)).save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder
