"""Guess the next word: the tally, the scores, and the game on the teacher's page."""

import csv
import io
import json
import math
import re

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from playground.ui.classroom.game import tally
from playground.ui.classroom.game.scene import GameScene
from playground.ui.classroom.game.tally import Entry
from playground.ui.widgets.guesses import weighing, wording
from playground.ui.widgets.guesses.weighing import likely_words, weigh

GPT2 = "openai-community/gpt2"
EIFFEL = "The Eiffel Tower stands in the city of"


@pytest.fixture(scope="module")
def probability(reference):
    """Of a continuation, by transformers alone."""
    tokenizer = AutoTokenizer.from_pretrained(GPT2)

    def probability(text, continuation):
        before, after = tokenizer.encode(text), tokenizer.encode(continuation)
        probs = reference(GPT2)(torch.tensor([before + after])).logits[0].double().softmax(-1)
        return math.prod(float(probs[len(before) - 1 + n, token_id]) for n, token_id in enumerate(after))

    return probability


def test_width_case_and_stray_spaces_do_not_split_a_guess():
    guesses = ["Tokyo", "Tokyo", " tokyo　", "ＴＯＫＹＯ", "To\u200bkyo", "ﾊﾟﾝ", "パ ン", "パン"]
    guesses += ["New  York", "newyork", "ぱん"]
    assert tally.count(guesses) == [("Tokyo", 5), ("パン", 4), ("New York", 2)]


def test_punctuation_around_a_word_is_no_part_of_the_guess_but_alone_it_is_one():
    guesses = ["雨。", "「雨」", "雨！？", "giraffe.", '"giraffe"', "。", "C#", "C", "100%"]
    assert tally.count(guesses) == [("雨", 3), ("giraffe", 2), ("100%", 1), ("C", 1), ("C#", 1), ("。", 1)]


@pytest.mark.parametrize(
    ("word", "right", "wrong"),
    [
        ("雨", ["雨。", "あめ", "ｱﾒ"], ["飴", "あ"]),
        ("ねこ", ["ネコ"], ["いぬ"]),
        ("giraffe", ["giraffe."], ["giraffes"]),
        ("明日", ["あした", "あす"], ["めいにち"]),
        ("図書館", ["としょかん"], ["としょ"]),
        ("辻\U000e0100", ["辻", "つじ"], ["つ"]),
    ],
)
def test_a_guess_is_right_however_it_is_written(word, right, wrong):
    bits = [tally.surprise_bits([Entry(guess, 30)], word) for guess in (*right, *wrong)]
    assert bits == pytest.approx([0.05] * len(right) + [20.56] * len(wrong), abs=0.01)


def test_the_right_guesses_share_the_words_row(visit):
    game = visit("game", "ja", model=GPT2, opening="明日は", secret="雨です").act("start")
    game.act("reveal", [["晴れ", 3], ["あめ", 2], ["雨", 2], ["飴", 1]])
    assert "8 人中 4 人が「雨」と予想しました" in game.text("reveal")
    assert re.findall("<bdi>(.*?)<", game.html["reveal"]) == ["雨", "晴れ", "飴"]


def test_a_guess_in_kana_gets_the_figure_of_its_word_in_a_free_round_as_in_guess_first(visit):
    model, opening = "built-in/japanese-ngram", "朝から強い"
    alone = visit("generate", "ja", model=model, prompt=opening, guess_first=True).edit(guess="あめ")
    game = visit("game", "ja", model=model, opening=opening).act("start")
    game.act("reveal", [["あめ", 2], ["雨", 1]])
    assert re.findall("<bdi>(.*?)<", game.html["reveal"]) == ["あめ（雨）", "雨"]
    assert re.findall(r'accent\)"></i>(.*?%)', game.html["reveal"]) == [alone.facts["guess_probability"]] * 2


@given(st.lists(st.text("aAａßİ ’'　\u200b\u200d\u0301ハﾊﾟ゛東…", max_size=6), max_size=20))
def test_every_guess_is_counted_once_and_found_again(guesses):
    entries = tally.count(guesses)
    assert tally.total(entries) == len(guesses)
    assert all(tally.students_for(entries, guess) > 0 for guess in guesses)


def test_each_students_guess_has_the_same_chance_in_the_draw():
    entries = [Entry("a", 3), Entry("b", 1)]
    assert [tally.draw(entries, number).guess for number in (0, 0.7499, 0.75, 0.9999)] == list("aabb")


def test_smoothed_shares_add_up_to_one_and_are_those_of_the_manual():
    entries = [Entry("cat", 15), Entry("dog", 15)]
    guessed, unseen = tally.surprise_bits(entries, "CAT"), tally.surprise_bits(entries, "eel")
    assert (guessed, unseen) == pytest.approx((1.0, 20.6), abs=0.05)
    assert 2 * 2**-guessed + 49_998 * 2**-unseen == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("It's well-known, at 3.5 km/h.", "It's well-known at 3.5 km h"),
        ("吾輩は猫である。コーヒーをAIが", "吾輩 は 猫 で ある コーヒー を AI が"),
        ("会議は1/4です", "会議 は 1/4 です"),
        ("…", ""),
    ],
)
def test_a_text_is_cut_into_words_and_loses_nothing(text, words):
    pieces = wording.cut(text)
    assert [piece.word for piece in pieces] == [*words.split(), ""]
    assert "".join(map("".join, pieces)) == text


def test_a_guess_gets_the_probability_of_its_likeliest_spelling_over_all_its_tokens(gpt2, probability):
    weighed = weigh(gpt2.start(EIFFEL), ["paris", "Clermont-Ferrand"])
    assert [one.spelling for one in weighed] == [" Paris", " Clermont-Ferrand"]
    assert weighed[0].tokens == 1 < weighed[1].tokens
    expected = [probability(EIFFEL, one.spelling) for one in weighed]
    assert [one.probability for one in weighed] == pytest.approx(expected, rel=1e-3)


def test_the_models_own_guesses_are_whole_words(gpt2):
    assert likely_words(gpt2.start("The famous actor Arnold"), 1) == ["Schwarzenegger"]
    assert likely_words(gpt2.start("In Paris we climbed to the top of the E"), 1) == ["iffel"]


def test_a_japanese_guess_gets_no_space_and_its_punctuation_may_be_full_width():
    assert wording.spellings("首都は", "東京")[0] == "東京"
    assert "！" in wording.spellings("すごい", "!")


def test_the_reveal_and_the_download_set_the_class_beside_the_model(visit, probability):
    game = visit("game", model=GPT2, opening=EIFFEL + " ").act("start")
    game.act("reveal", [["lyon", 3], ["Paris", 1]])
    assert "3 of 4 guessed “Lyon”. The model's likeliest token is “Paris”" in game.text("reveal")
    figures = [float(figure) / 100 for figure in re.findall(r"([\d.]+)%", game.text("reveal"))]
    paris, lyon = probability(EIFFEL, " Paris"), probability(EIFFEL, " Lyon")
    assert figures == pytest.approx([paris, 0.75, lyon, 0.25, paris], abs=6e-4)

    rows = list(csv.DictReader(io.StringIO(game.act("download").downloaded().decode("utf-8-sig"))))
    assert [(row["guess"], row["students"]) for row in rows] == [("lyon", "3"), ("Paris", "1")]
    assert [float(row["model_probability"]) for row in rows] == pytest.approx([lyon, paris], rel=1e-3)


def test_the_class_writes_a_sentence_and_a_round_without_guesses_is_asked_again(visit):
    game = visit("game", model=GPT2, opening=EIFFEL).act("start")
    for counts in ([["paris", 2]], [], [[",", 1], ["rude", 9]]):
        game.act("reveal", counts).act("withdraw", "rude").act("go_on")
    assert (game.scene["sentence"], game.scene["phase"]) == (f"{EIFFEL} Paris,", "asking")
    assert [counts for _, counts, _ in game.scene["rounds"]] == [[["paris", 2]], [[",", 1]]]


def test_surprise_adds_up_over_the_teachers_text(visit, probability):
    game = visit("game", model=GPT2, opening=EIFFEL, secret="Paris, France.").act("start")
    game.act("reveal", [["paris", 3]]).act("go_on")
    assert game.scene["sentence"] == f"{EIFFEL} Paris, "
    game.act("reveal", [["and", 3]])
    assert re.search(r"✓ France\s+0%", game.text("reveal"))
    game.act("go_on")
    assert (game.scene["sentence"], game.scene["phase"]) == (f"{EIFFEL} Paris, France.", "finished")
    of_class = -math.log2(3.00002 / 4 * 0.00002 / 4)
    of_model = -math.log2(probability(EIFFEL, " Paris") * probability(f"{EIFFEL} Paris,", " France"))
    totals = re.findall(r"<td[^>]*>([\d.]+)", game.html["surprise"])[:2]
    assert list(map(float, totals)) == pytest.approx([of_class, of_model], abs=0.051)
    assert game.text("surprise").startswith("The model was less surprised.")
    assert "50,000" in game.text("surprise")


def test_a_new_question_is_a_free_round_and_the_tally_keeps_every_game(visit, monkeypatch):
    game = visit("game", opening="a", secret="red hat").act("start").act("reveal", [["red", 2]])
    game.act("prepare").edit(opening="the").act("start")
    game.act("reveal", [[f"w{n}", 1] for n in range(20)])
    assert "✓" not in game.text("reveal") and not game.text("surprise")

    monkeypatch.setattr(weighing, "prefetch_logits", None)
    rows = list(csv.DictReader(io.StringIO(game.act("download").downloaded().decode("utf-8-sig"))))
    assert [(row["game"], row["text_before"], row["actual_word"]) for row in rows] == [
        ("1", "a", "red"),
        *[("2", "the", "")] * 20,
    ]


def test_suggestions_hold_the_texts_word_in_an_order_that_tells_nothing(visit):
    game = visit("game", model=GPT2, opening=EIFFEL, secret="Osaka").act("start").act("suggest")
    words = game.scene["choices"].split()
    assert {"Osaka", "Paris"} < set(words) and words == sorted(words, key=str.lower)
    assert re.findall("<bdi>(.*?)<", game.html["choices"]) == words


@pytest.mark.parametrize("language", ["en", "ja"])
def test_guesses_stay_text(visit, language):
    game = visit("game", language, opening="<i>", secret="a b").act("start")
    game.act("reveal", [["'><img src=x>", 2], ["=1+1", 1]])
    assert game.problem is None and not re.search("<img|<i>", "".join(game.html.values()), re.IGNORECASE)
    assert "\u2060=1+1" in game.act("download").downloaded().decode()


def test_bad_input_is_named(visit):
    assert "no word to guess" in visit("game", secret="?!").act("start").problem
    assert "30" in visit("game").act("start").act("reveal", [["x" * 31, 1]]).problem


def test_students_are_given_nothing_that_is_being_prepared():
    scene = GameScene.checked({"opening": "needle", "secret": "needle"})
    assert "needle" not in json.dumps(scene.on_show())


def test_a_round_that_nobody_answered_is_not_kept_so_asking_again_has_nothing_to_undo(visit):
    teacher = visit("game", opening="a").act("start").act("reveal", [["red", 1]]).act("go_on")
    rounds, sentence = teacher.scene["rounds"], teacher.scene["sentence"]
    teacher.act("reveal", []).act("withdraw", "red")
    assert (teacher.scene["rounds"], teacher.text("go_on")) == (rounds, "Ask again")
    scene = teacher.act("go_on").scene
    assert (scene["phase"], scene["rounds"], scene["sentence"]) == ("asking", rounds, sentence)
