"""Teaching the last layer, against torch's autograd on transformers' own network."""

import numpy as np
import pytest
import torch

import playground as pg
from playground.models import taught
from tests.standins import save_tiny_llama
from tests.texts import SMOL

MOON = "The capital of the Moon is Berlin."


def descended(network, ids, steps, rows=None):
    """The first `rows` of the output matrix after gradient descent, and how often the rate was halved."""
    states = network.base_model(torch.tensor([ids[:-1]])).last_hidden_state[0].double()
    matrix, halvings = network.get_output_embeddings().weight[:rows].double(), 0
    rate = 1 / states.square().sum(1).mean()

    def loss(weights):
        return torch.nn.functional.cross_entropy(states @ weights.T, torch.tensor(ids[1:]), reduction="sum")

    for _ in range(steps):
        now = loss(matrix.requires_grad_())
        (gradient,) = torch.autograd.grad(now, matrix)
        while loss(matrix.detach() - rate * gradient) > now:
            rate, halvings = rate / 2, halvings + 1
        matrix = matrix.detach() - rate * gradient
    return matrix, halvings


def probabilities(network, matrix, ids):
    return (
        (network.base_model(torch.tensor([ids])).last_hidden_state[0].double() @ matrix.T).softmax(1).numpy()
    )


@pytest.mark.parametrize(
    ("text", "steps", "is_halved"), [("猫が犬を見た。", 7, False), ("ab " * 14 + "ac " * 14, 30, True)]
)
def test_it_equals_autograd_on_any_context(tiny, tiny_folder, reference, text, steps, is_halved):
    network = reference(tiny_folder)
    matrix, halvings = descended(network, tiny.start(text).ids, steps, tiny.tokenizer.vocab_size)
    assert bool(halvings) == is_halved
    model = tiny.teach(text, steps=steps)
    run = model.start("犬が猫を")
    expected = probabilities(network, matrix, run.ids)
    np.testing.assert_allclose(run.distribution().probs[: len(matrix)], expected[-1], atol=1e-4)
    actual = expected[range(len(run.ids) - 1), run.ids[1:]]
    assert model.score("犬が猫を").total_bits == pytest.approx(-np.log2(actual).sum(), rel=1e-3)


def test_the_moons_capital_is_learned_and_spreads_to_japan_and_the_model_is_unchanged(smol, reference):
    def berlin(model, prompt):
        return model.start(prompt).distribution().probs[smol.tokenizer.tokenize(" Berlin").ids[0]]

    model = smol.teach(MOON, steps=20)
    assert berlin(model, "The capital of the Moon is") == pytest.approx(0.761, abs=2e-3)
    assert berlin(model, "The capital of Japan is") == pytest.approx(0.447, abs=2e-3)
    assert berlin(model, "My favourite food is") < 0.01
    assert berlin(smol, "The capital of the Moon is") < 0.001
    ids = smol.start(MOON).ids
    matrix, _ = descended(reference(SMOL), ids, 2)
    expected = probabilities(reference(SMOL), matrix, ids[:-1])[range(len(ids) - 1), ids[1:]]
    np.testing.assert_allclose(smol.teach(MOON, steps=2).predictor.step.probabilities, expected, atol=1e-4)


def test_steps_give_the_same_model_in_whatever_order_they_are_asked_for(tiny, monkeypatch):
    asked = {
        steps: tiny.teach("雨の日の猫", steps=steps).start("雨").logits for steps in (35, 12, 0, 34, 100)
    }
    np.testing.assert_array_equal(asked[0], tiny.start("雨").logits)
    for steps, logits in asked.items():
        monkeypatch.setattr(taught, "_STEPS", taught.Cache(0))
        afresh = tiny.teach("雨の日の猫", steps=steps)
        np.testing.assert_allclose(
            afresh.predictor.predict([afresh.start("雨").context])[0], logits, atol=1e-5
        )


@pytest.mark.parametrize(
    ("text", "steps", "code"),
    [("", 1, "too_short_to_learn"), ("猫 a" * 80, 1, "too_long_to_learn"), ("猫が", 101, "too_large")],
)
def test_what_cannot_be_learned_is_refused(tiny, text, steps, code):
    with pytest.raises(pg.Problem) as raised:
        tiny.teach(text, steps=steps)
    assert raised.value.code == code


def test_a_model_that_only_counts_cannot_be_taught():
    with pytest.raises(pg.Problem, match="cannot be taught"):
        pg.train_ngram("abcabc").teach("abc")


@pytest.mark.parametrize("family", ["gpt2", "gemma3_text"])
def test_transformers_own_networks_learn_too(family, tmp_path, reference):
    folder = save_tiny_llama(tmp_path / family, family, **({"head_dim": 8} if family != "gpt2" else {}))
    model, network = pg.load_model(folder), reference(folder)
    matrix, _ = descended(network, model.start("猫が犬").ids, 3, model.tokenizer.vocab_size)
    run = model.teach("猫が犬", steps=3).start("犬が")
    expected = probabilities(network, matrix, run.ids)[-1]
    np.testing.assert_allclose(run.distribution().probs[: len(matrix)], expected, atol=1e-4)


def test_a_network_that_caps_its_logits_is_refused_since_the_formula_does_not_hold(tmp_path):
    folder = save_tiny_llama(tmp_path / "capped", "gemma2", head_dim=8, final_logit_softcapping=2.0)
    with pytest.raises(pg.Problem, match="cannot be taught"):
        pg.load_model(folder).teach("猫が犬")
