"""Awkward texts, and one tokenizer of each kind to try them on."""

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
WORK = """雨の日
作者名

-------------------------------------------------------
【テキスト中に現れる記号について】

《》：ルビ
（例）傘《かさ》
-------------------------------------------------------

［＃５字下げ］一［＃「一」は中見出し］
［＃ここから２字下げ］
　朝から｜雨傘《あまがさ》をさす［＃「さす」に傍点］。※［＃「てへん＋劣」、第3水準1-84-77］る。
※［＃「言＋墟のつくり」、第4水準2-88-74］と※［＃「口＋七」、U+20B9F、12-3］と※［＃「謎」、12-3］。


底本：「架空全集」架空書房
入力：誰か
"""
