"""What the route, the four questions and the lessons on Generate say is what the page shows."""

import re

import pytest

from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from tests.figures import number, percentages
from tests.lessons import GPT2, NGRAM, SMOL, open_step

INSTRUCT = f"{SMOL}-Instruct"
DEFAULTS = pytest.mark.parametrize(("model", "language"), [(SMOL, "en"), (NGRAM, "ja"), (NGRAM, "en")])
TRANSFORMERS = pytest.mark.parametrize("model", [SMOL, GPT2])


@pytest.fixture(scope="module")
def chatting():
    return Host(Settings(models=(INSTRUCT,)))


def pressed(visitor, times):
    for _ in range(times):
        visitor.act("step")
    return visitor


def played(visitor):
    while not visitor.flags["ended"] and len(visitor.scene["chosen"]) < 20:
        visitor.act("step")
    return visitor


@DEFAULTS
def test_the_route_shows_the_loop(host, model, language):
    def step(place):
        return open_step(host, "writing", place, language, model=model)

    first = step(1)
    assert number(first.facts["tokens"]) + 1 == number(first.act("step").facts["tokens"])
    read = step(2).facts
    assert len(read["ids"].split()) == number(read["tokens"]) or read["ids"].endswith("…")
    predict = step(3)
    assert predict.scene["guess_first"] and number(predict.facts["top_probability"]) < 100
    draw = step(4)
    assert draw.facts["final_size"] == "5"
    assert len({tuple(draw.edit(seed=seed, chosen=[]).act("step").scene["chosen"]) for seed in range(12)}) > 1
    hot = step(5)
    assert number(hot.facts["top_probability"]) < number(hot.edit(temperature=1).facts["top_probability"])
    assert hot.edit(temperature=0).facts["final_size"] == "1"
    assert pressed(step(7), 2).facts["written"] != "…"


@pytest.mark.parametrize(
    ("model", "language", "used", "prompt"),
    [
        (SMOL, "ja", SMOL, "Once upon a time"),
        (NGRAM, "ja", NGRAM, "むかしむかし、ある村に一人の"),
        (NGRAM, "en", "built-in/english-ngram", "Once upon a time"),
    ],
)
def test_the_route_gives_a_model_a_language_that_it_writes(host, model, language, used, prompt):
    scene = open_step(host, "writing", 1, language, model=model).scene
    assert (scene["model"], scene["prompt"]) == (used, prompt)


@DEFAULTS
def test_temperature_changes_the_gaps_and_not_the_order(host, model, language):
    plain, cold, hot, greedy = (open_step(host, "temperature", n, language, model=model) for n in range(1, 5))
    tops = [number(visitor.facts["top_probability"]) for visitor in (hot, plain, cold, greedy)]
    assert tops == sorted(set(tops)) and tops[-1] == 100
    assert len({visitor.facts["top_token"] for visitor in (plain, cold, hot, greedy)}) == 1


@DEFAULTS
def test_a_base_model_does_not_answer_and_stop(host, model, language):
    assert not pressed(open_step(host, "chat", 1, language, model=model), 4).flags["ended"]


def test_a_chat_is_a_script_that_the_model_continues_to_the_end_of_its_turn(chatting):
    for lesson, place in (("chat", 2), ("writing", 6)):
        facts = open_step(chatting, lesson, place, "ja").facts
        assert (facts["own_tokens"], facts["wrapping_tokens"]) == ("7", "30")
    reply = played(open_step(chatting, "chat", 3))
    assert "Tokyo" in reply.facts["written"] and reply.flags["ended"]
    remembering = open_step(chatting, "chat", 4)
    assert number(remembering.facts["own_tokens"]) > 15
    assert "Momo" in pressed(remembering, 10).facts["written"]


@TRANSFORMERS
def test_paris_needs_a_word_far_back_and_follows_the_building(host, model):
    guess, eiffel, colosseum = (open_step(host, "why", n, model=model).facts for n in (1, 2, 3))
    assert guess["top_token"] == eiffel["why_token"] == "Paris"
    before, after = percentages(eiffel["why_finding"])
    assert after < before / 10 and eiffel["why_word"] in ("Eiffel", "city")
    assert colosseum["top_token"] != "Paris"


@pytest.mark.parametrize(
    ("language", "word", "model"), [("en", " Eiffel", "built-in/english-ngram"), ("ja", "ギター", NGRAM)]
)
def test_an_ngram_does_not_see_a_word_far_back(host, language, word, model):
    visitor = open_step(host, "why", 4, language, model=SMOL)
    assert word in visitor.scene["prompt"]
    whole = dict(visitor.facts)
    without = visitor.edit(prompt=visitor.scene["prompt"].replace(word, "")).facts
    assert visitor.scene["model"] == model
    assert (without["why_token"], without["why_probability"]) == (
        whole["why_token"],
        whole["why_probability"],
    )


@TRANSFORMERS
def test_an_invented_winner_gets_a_year_and_kyoto_can_be_drawn_and_is_not_taken_back(host, model):
    assert re.match(
        r"(18|19|20)\d\d", pressed(open_step(host, "making-up", 1, model=model), 5).facts["written"]
    )
    kyoto = open_step(host, "making-up", 2, model=model).facts
    assert number(kyoto["word_probability"]) > 1 and kyoto["final_size"] == kyoto["vocabulary"]
    assert "Tokyo" not in pressed(open_step(host, "making-up", 3, model=model), 5).facts["written"]


@pytest.mark.parametrize(
    ("lesson", "japanese", "english"), [("why", "小説", "Eiffel"), ("making-up", "湯川", "Curie")]
)
def test_a_japanese_page_gets_a_japanese_scene_unless_its_model_writes_none(host, lesson, japanese, english):
    assert japanese in open_step(host, lesson, 1, "ja").scene["prompt"]
    assert english in open_step(host, lesson, 1, "ja", model=SMOL).scene["prompt"]


def test_strawberry_is_one_id_until_it_is_spelled_out(host, chatting, tokenizer):
    def pieces(place):
        visitor = open_step(host, "strawberry", place)
        ids = tokenizer(GPT2).tokenize(visitor.scene["text"]).ids
        assert number(visitor.facts["tokens_1"]) == len(ids)
        return [(token_id, tokenizer(GPT2).vocabulary.decode([token_id])) for token_id in ids]

    assert (41236, " strawberry") in pieces(1)
    assert "r" not in [text.strip().lower() for _, text in pieces(2)]
    assert [token_id for token_id, text in pieces(3) if "r" in text] == [374] * 3
    assert "strawberry" in open_step(chatting, "strawberry", 4).text("prompt")
