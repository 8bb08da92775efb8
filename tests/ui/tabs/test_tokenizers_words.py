"""Compare's row of words, and what Why this split says of a word that is unknown."""

import re

import numpy as np

from playground.analysis.word_fit import word_fit
from tests.texts import BERT

BYTES, CHARACTERS, SPACES = "built-in/bytes", "built-in/characters", "built-in/spaces"


def cards(visitor):
    return re.findall(r'data-length="(\d+)"><span class="glyph">(.*?)</span></span>', visitor.html["words"])


def test_a_token_may_cut_one_word_and_straddle_another():
    words = np.array([[0, 1], [1, 2], [2, 4], [5, 6]])  # 雨 が 降る 、 猫
    tokens = np.array([[0, 0], [0, 2], [2, 3], [3, 5], [5, 6], [5, 6]])  # [CLS] 雨が 降 る、 and two of 猫
    assert word_fit(tokens, words) == (2, 1)


def test_a_japanese_text_gets_a_row_of_words_and_each_tokenizer_its_counts(visit):
    visitor = visit("tokenizers", text="明日、雨が降る<b>", tokenizers=[CHARACTERS, BYTES, SPACES])
    assert [text for _, text in cards(visitor)] == ["明日", "、", "雨", "が", "降る", "&lt;", "b", "&gt;"]
    counts = [re.findall(r"\d+", visitor.text(f"fit-{lane}")) for lane in range(4)]
    assert counts == [["2", "7", "0"], ["4", "7", "0"], ["0", "7", "1"], []]
    visitor.edit(text="It will rain. 我喜欢雨")
    assert visitor.text("words") == visitor.text("fit-0") == ""


def test_the_row_shows_the_page_and_counts_the_whole_text(visit):
    visitor = visit("tokenizers", text="東京に行く。" * 100, tokenizers=[CHARACTERS], page=2)
    assert sum(int(length) for length, _ in cards(visitor)) == 100 and cards(visitor)[0][1] == "に"
    assert "Cuts 200 of 300 words" in visitor.text("fit-0")


def test_an_unknown_word_is_not_said_to_be_kept(visit):
    visitor = visit("tokenizers", view="why", tokenizer=BERT, word="ﾊﾟﾝ🍣")
    assert "does not know “ﾊﾟﾝ🍣”" in visitor.text("split") and "keeps" not in visitor.text("split")
    assert "2 tokens. One of them is the unknown token" in visitor.edit(word="a 🍣").text("split")
