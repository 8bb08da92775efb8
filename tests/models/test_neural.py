import math
import random
import threading

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cosine
from scipy.special import softmax
from scipy.stats import entropy

import playground as pg
from playground.embeddings import nearest, next_door, similarities
from playground.models.fixed_window import TrainingData
from playground.models.neural.training import Training
from playground.runtime import work

NOISE = "".join(random.Random(0).choices("abcdefgh", k=400))
"""Worth 3 bits a character, so a model can only memorise it."""


def training(text, held_out, tokenizer=None, **options):
    training_data = TrainingData.of(text, tokenizer)
    return Training(training_data, training_data.tokenizer.tokenize(held_out), **{"width": 32} | options)


@pytest.fixture(scope="module")
def on_noise():
    trained = training(NOISE[:300], NOISE[300:], dropout=0)
    trained.finish()
    return trained


def test_it_learns_what_can_be_predicted():
    model = pg.train_neural("猫が鳴く。犬が走る。\n" * 30, width=32)
    assert model.start("犬が").step(pg.Sampler(temperature=0)).text == "犬が走"
    assert model.score("猫が鳴く。犬が走る。").perplexity < 1.1


def test_on_noise_it_overfits_and_the_best_model_is_the_one_kept(on_noise):
    last = on_noise.points[-1]
    assert on_noise.overfits and last.training < 2 and last.held_out > 3.5
    kept = pg.Model(on_noise.best).score(NOISE[300:]).cross_entropy
    assert kept == pytest.approx(min(point.held_out for point in on_noise.points))


def test_stopping_and_resuming_changes_nothing_and_leaves_the_global_generator_alone(on_noise):
    state, again = torch.get_rng_state(), training(NOISE[:300], NOISE[300:], dropout=0)
    stopped = work.Work(stop=threading.Event())
    stopped.stop.set()
    while not again.done:
        with work.doing(stopped), pytest.raises(work.Stopped):
            again.advance()
        again.advance()
    assert again.points == on_noise.points
    assert torch.equal(state, torch.get_rng_state())


def test_another_seed_gives_another_model(on_noise):
    other = training(NOISE[:300], NOISE[300:], dropout=0, seed=1)
    other.advance()
    assert other.points[0] != on_noise.points[0]


def test_scoring_agrees_with_stepping_also_on_tokens_that_it_never_saw(tiny):
    trained = training("猫が犬の首都\n" * 20, "猫が", tiny.tokenizer)
    model, text = pg.Model(trained.finish()), "猫は鬱 a red hat"
    score = model.score(text)
    for index, token_id in enumerate(score.tokens.ids):
        p = softmax(model.start("").choose(*score.tokens.ids[:index]).logits)
        assert score.surprisal[index] == pytest.approx(-math.log2(p[token_id]), abs=1e-3)
        assert score.entropy[index] == pytest.approx(entropy(p, base=2), abs=1e-3)
    with pytest.raises(ValueError, match="no embedding"):
        similarities(model.predictor, score.tokens.ids[-1])


def test_neighbours_are_by_cosine_in_the_networks_own_table(tiny, tiny_folder, reference):
    table = reference(str(tiny_folder)).get_input_embeddings().weight.numpy()[: tiny.tokenizer.vocab_size]
    expected = np.array([1 - cosine(table[270], row) for row in table])
    cosines = similarities(tiny.predictor, 270)
    assert cosines == pytest.approx(expected, abs=1e-5)
    assert nearest(cosines, 270, 5) == np.argsort(-expected)[1:6].tolist()
    assert next_door(cosines, 270, 4) == [268, 269, 271, 272]
    assert next_door(cosines, 0, 2) == [1, 2]
