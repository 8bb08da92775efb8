"""Guess first, with a typed guess."""

import pytest
import torch
from transformers import AutoTokenizer

import playground as pg
from playground.ui.widgets.guesses.weighing import likely_words, weigh_as_read
from tests.lessons import GPT2

EIFFEL = "The Eiffel Tower stands in the city of"


@pytest.fixture
def asked(visit):
    return visit("generate", model=GPT2, prompt=EIFFEL, guess_first=True)


@pytest.mark.parametrize(("typed", "word"), [(" ＰＡＲＩＳ。", "Paris"), ("lyon", "Lyon")])
def test_a_guess_gets_the_models_own_probability_and_rank_however_it_is_typed(asked, reference, typed, word):
    tokenizer = AutoTokenizer.from_pretrained(GPT2)
    probs = reference(GPT2)(torch.tensor([tokenizer.encode(EIFFEL)])).logits[0, -1].softmax(-1)
    [p] = probs[tokenizer.encode(f" {word}")]
    rank = int((probs > p).sum()) + 1
    place = f"its no.\u00a0{rank}." if rank > 1 else "its favourite too!"
    assert asked.edit(guess=typed).text("guess") == f"The model gave “{word}” {p:.1%}. That is {place}"
    hot = asked.edit(temperature=2).text("guess")
    assert f"{p:.1%}" in hot and "before your settings" in hot


def test_a_guess_is_text_and_a_long_one_is_refused_or_still_possible(asked):
    assert "<img" not in asked.edit(guess="<img src=x>").html["guess"]
    assert "<0.001%" in asked.edit(guess="𠮷鬱" * 15).text("guess")
    assert "30" in asked.edit(guess="x" * 31).problem


def test_a_guess_is_for_one_place_only(asked):
    assert not asked.edit(guess="Paris").act("step").text("guess")
    for edit in ({"prompt": "Once upon a"}, {"guess_first": False}):
        assert asked.edit(guess="Paris").text("guess") and not asked.edit(**edit).text("guess")


@pytest.mark.parametrize(("kana", "word"), [("みず", "水"), ("としょかん", "図書館"), ("タベ", "食べ")])
def test_a_reading_in_kana_counts_for_its_word_however_far_down_that_is(kana, word):
    likelier = "".join(f"冷たい{other}。" for other in "雨風雪手足石川海朝夜床壁空") * 9
    run = pg.train_ngram(f"{likelier}冷たい{word}。みんなでとしをたずねるかんタベ").start("冷たい")
    assert word not in likely_words(run, 12)
    assert weigh_as_read(run, [kana])[0].spelling == word
