"""Awkward texts, and one tokenizer of each kind to try them on."""

import pytest
from hypothesis import strategies as st

from playground.tokens.built_in import BUILDERS

GPT2, SMOL = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"
BERT, MBERT = "google-bert/bert-base-uncased", "google-bert/bert-base-multilingual-cased"
XLMR, T5 = "FacebookAI/xlm-roberta-base", "google-t5/t5-small"
KINDS = (GPT2, SMOL, BERT, XLMR, T5, *BUILDERS)

_PIECES = [
    *" \n\t\r\0\x04\u3000\u200d\ufeff\ufffd\u3099\u0301▁#。",
    *("the", "Tokenizing", "ab", "東京", "が", "ｶﾞ", "㍻", "鬱", "𠮷", "한국", "क्षि", "กำ", "İ", "ﬁ"),
    *("👨‍👩‍👧", "🇯🇵", "</s>", "<0xE9>", "[UNK]"),
]
TEXTS = st.lists(st.sampled_from(_PIECES) | st.text(max_size=3), max_size=10).map("".join)


def load(tokenizer, name):
    """Through the `tokenizer` fixture. MeCab is an optional extra."""
    if "mecab" in name:
        pytest.importorskip("fugashi")
        pytest.importorskip("unidic_lite")
    return tokenizer(name)
