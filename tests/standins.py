"""Random models, built on the spot: tiny ones, and one of llm-jp-3-150m's size and kind."""

from itertools import chain, islice, product

import regex
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, processors

from playground.corpus import corpus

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
LLM_JP_ROWS = 99_584
_SPECIALS = ["<unk>", "<s>", "</s>"]
_BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
_LETTERS = ["▁", *"abcdefghijklmnopqrstuvwxyz.<>/0"]


def unigram_tokenizer(words=WORDS, template="<s> $A </s>"):
    """Of the family that llm-jp uses: byte fallback and a leading ▁. By default, BOS before and EOS after."""
    pieces = [(piece, 0.0) for piece in _SPECIALS + _BYTES]
    pieces += [(word, -3.0) for word in words] + [(letter, -5.0) for letter in _LETTERS]
    tokenizer = Tokenizer(models.Unigram(pieces, unk_id=0, byte_fallback=True))
    tokenizer.add_special_tokens(_SPECIALS)
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.Prepend("▁"), normalizers.Replace(Regex(" "), "▁")]
    )
    tokenizer.decoder = decoders.Sequence(
        [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1, 0)]
    )
    tokenizer.post_processor = processors.TemplateProcessing(
        single=template, special_tokens=[("<s>", 1), ("</s>", 2)]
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


def llm_jp_tokenizer():
    """Its words are the built-in texts', and pairs of rare kanji fill it up. It adds BOS, and no EOS."""
    japanese, english = corpus("ja"), corpus("en").replace(" ", "▁")
    words = regex.findall(r"\p{Han}{2}|\p{Hiragana}{2}|[\p{Katakana}ー]+|▁[A-Za-z]+", japanese + english)
    characters = sorted(set(japanese + english) - {*_LETTERS, " ", "\n"})
    filler = map("".join, product(map(chr, range(0x3400, 0x3540)), repeat=2))
    room = LLM_JP_ROWS - PADDED_ROWS - len(_SPECIALS + _BYTES + _LETTERS)
    pieces = islice(dict.fromkeys(chain(WORDS, words, characters, filler)), room)
    return unigram_tokenizer(list(pieces), "<s> $A")


def save_llm_jp(folder):
    """152 million weights in bfloat16, with an output layer of its own that has ten rows too many."""
    import torch
    from safetensors.torch import save_file
    from transformers import LlamaConfig, LlamaForCausalLM

    config = LlamaConfig(
        vocab_size=LLM_JP_ROWS,
        hidden_size=512,
        intermediate_size=2048,
        num_hidden_layers=12,
        num_attention_heads=8,
        max_position_embeddings=4096,
        tie_word_embeddings=False,
        dtype="bfloat16",
    )
    with torch.device("meta"):  # transformers' own initialisation takes several times as long.
        shapes = {name: weight.shape for name, weight in LlamaForCausalLM(config).state_dict().items()}
    torch.manual_seed(0)

    def random(name, shape):
        spread = 0.2 if name == "lm_head.weight" else 0.03  # So that a few tokens are likely.
        return torch.ones(shape) if len(shape) == 1 else spread * torch.randn(shape)

    config.save_pretrained(folder)
    weights = {name: random(name, shape).bfloat16() for name, shape in shapes.items()}
    save_file(weights, folder / "model.safetensors")
    llm_jp_tokenizer().save(str(folder / "tokenizer.json"))
    return folder
