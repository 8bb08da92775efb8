"""The sampler against textbook values and against transformers' own processors."""

import ctypes
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import playground as pg
from playground.sampling import ranking
from playground.sampling.calls import calls
from playground.sampling.draw import random_number
from playground.sampling.stages import Penalty

FIVE = np.log([0.5, 0.3, 0.1, 0.08, 0.02])


@pytest.mark.parametrize(
    ("probabilities", "p", "size"),
    [
        *((np.exp(FIVE), p, size) for p, size in [(0.9, 3), (0.5, 1), (0.7, 2), (0, 1), (1, 5)]),
        ([0.5, 0.25, 0.25], 0.75, 2),
        ([0.4, 0.35, 0.25], 0.6, 2),
    ],
)
def test_the_nucleus_is_the_smallest_set_that_reaches_p(probabilities, p, size):
    assert pg.Sampler(top_p=p).apply(np.log(probabilities)).nucleus_size == size


def test_the_chain_can_leave_fewer_than_either_cut_alone():
    d = pg.Sampler(top_k=2, top_p=0.6).apply(FIVE)
    assert (d.top_k_size, d.nucleus_size, d.final.tolist()) == (2, 2, [1, 0, 0, 0, 0])


def test_temperature_comes_before_top_p():
    assert pg.Sampler(temperature=0.5, top_p=0.7).apply(np.log([0.6, 0.3, 0.1])).final_size == 1


@pytest.mark.parametrize(
    ("temperature", "top", "entropy"), [(0.5, 0.6321, 1.5006), (1, 0.3961, 2.3989), (2, 0.2410, 3.0003)]
)
def test_temperature_flattens_the_textbook_logits(temperature, top, entropy):
    d = pg.Sampler(temperature=temperature).apply(np.linspace(2, -2.5, 10))
    assert (d.probs[0], d.entropy_bits) == pytest.approx((top, entropy), abs=5e-5)


@pytest.mark.parametrize(
    ("logits", "size", "top_three"),
    [([3, *np.linspace(0.5, -3.5, 9)], 3, 0.9383), (np.linspace(0.5, -0.4, 10), 9, 0.4100)],
)
def test_the_nucleus_follows_the_shape_while_top_k_does_not(logits, size, top_three):
    d = pg.Sampler(top_k=3, top_p=0.9).apply(logits)
    assert (d.top_k_size, d.nucleus_size) == (3, size)
    assert d.mass(3) == pytest.approx(top_three, abs=5e-5)


@pytest.mark.parametrize("sampler", [pg.Sampler(top_k=1), pg.Sampler(temperature=0)])
def test_a_tie_goes_to_the_lower_id(sampler):
    assert set(sampler.apply([2, 2, 0]).draws(200, seed=1)) == {0}


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=300), st.integers(1, 300))
def test_top_k_keeps_exactly_k_however_many_are_tied(logits, k):
    expected = sorted(range(len(logits)), key=lambda i: -logits[i])[:k]
    assert np.flatnonzero(pg.Sampler(top_k=k).apply(logits).final).tolist() == sorted(expected)


@pytest.mark.parametrize("temperature", [0, 1e-6, 1e-320])
def test_a_vanishing_temperature_is_greedy(temperature):
    d = pg.Sampler(temperature=temperature).apply([30, 29])
    assert (d.final.tolist(), d.entropy_bits) == ([1, 0], 0)


@pytest.mark.parametrize("temperature", [0, 0.001])
def test_rank_survives_underflow(temperature):
    d = pg.Sampler(temperature=temperature, top_k=2).apply([0, 10, 20, 30])
    assert d.order[: d.top_k_size].tolist() == [3, 2]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("temperature", -1),
        ("temperature", math.nan),
        ("top_p", 1.5),
        ("top_k", -2),
        ("top_k", None),
        ("min_p", 2),
        ("presence_penalty", 3),
        ("frequency_penalty", -2.5),
        ("order", "vllm"),
    ],
)
def test_a_bad_setting_is_named_with_its_value(name, value):
    with pytest.raises(ValueError, match=f"{name} .*{value}"):
        pg.Sampler(**{name: value})


@pytest.mark.parametrize("logits", [[], [[1, 2]], [1, math.nan], [math.inf, 0], [-math.inf], ["a"]])
def test_logits_that_make_no_distribution_are_refused(logits):
    with pytest.raises(ValueError, match="logits"):
        pg.Sampler().apply(logits)


def test_the_chain_agrees_with_the_processors_of_transformers():
    import torch
    import transformers as hf

    rng = np.random.default_rng(0)
    for _ in range(300):
        logits, history = rng.normal(0, rng.uniform(0.5, 4), 200), rng.integers(0, 200, 30).tolist()
        sampler = pg.Sampler(
            repetition_penalty=float(rng.choice([1, 0.8, 1.3, 2])),
            temperature=float(rng.uniform(0.2, 2)),
            top_k=int(rng.choice([1, 5, 50, 500])),
            top_p=float(rng.choice([1, rng.uniform()])),
            min_p=float(rng.choice([0, rng.uniform(0, 0.5)])),
        )
        processors = hf.LogitsProcessorList(
            [
                hf.RepetitionPenaltyLogitsProcessor(sampler.repetition_penalty),
                hf.TemperatureLogitsWarper(sampler.temperature),
                hf.TopKLogitsWarper(sampler.top_k),
                hf.TopPLogitsWarper(sampler.top_p),
                hf.MinPLogitsWarper(sampler.min_p),
            ]
        )
        expected = processors(torch.tensor([history]), torch.tensor(logits[None])).softmax(1)[0].numpy()
        final = sampler.apply(logits, history=history).final
        assert np.array_equal(final > 0, expected > 0)
        np.testing.assert_allclose(final, expected, atol=1e-12)


def test_presence_and_frequency_count_only_generated_tokens():
    sampler = pg.Sampler(presence_penalty=0.5, frequency_penalty=0.2)
    d = sampler.apply([3, 3, 3, 3], history=[0, 0, 1, 1, 1, 1, 2], position=4)
    assert d.logits.tolist() == pytest.approx([3, 3 - 0.5 - 3 * 0.2, 3 - 0.5 - 0.2, 3])
    assert d.order.tolist() == [0, 3, 2, 1]


def test_in_llama_cpps_order_the_cuts_see_a_temperature_of_1():
    d = pg.Sampler(temperature=0.5, top_p=0.7, order="llama.cpp").apply(np.log([0.6, 0.3, 0.1]))
    assert (d.nucleus_size, d.final.tolist()) == (2, pytest.approx([0.8, 0.2, 0]))


def test_a_stage_that_masks_needs_only_its_function_and_a_place_in_the_list(monkeypatch):
    def never_twice(z, history, _):
        z[list(history.generated)] = -np.inf

    stage = Penalty(never_twice, name="presence_penalty", off=0, allowed=(0, 1), usual=(0, 1))
    monkeypatch.setattr("playground.sampling.sampler.PENALTIES", (stage,))
    d = pg.Sampler(presence_penalty=1, top_k=2).apply(FIVE, history=[0, 2], position=2)
    assert (d.possible, d.final.tolist()) == (3, pytest.approx([0, 30 / 38, 0, 8 / 38, 0]))


def by_llama_cpp(llama, sampler, logits, history):
    """The chances that its own samplers leave, run as the copied call would run them."""
    penalties = sampler.repetition_penalty, sampler.frequency_penalty, sampler.presence_penalty
    stages = {
        "penalties": lambda: llama.llama_sampler_init_penalties(len(logits), len(history), *penalties),
        "top_k": lambda: llama.llama_sampler_init_top_k(sampler.top_k),
        "top_p": lambda: llama.llama_sampler_init_top_p(sampler.top_p, 0),
        "min_p": lambda: llama.llama_sampler_init_min_p(sampler.min_p, 0),
        "temperature": lambda: llama.llama_sampler_init_temp(sampler.temperature),
    }
    names = ["penalties", "top_k", "top_p", "min_p"]
    names.insert(4 if sampler.order == "llama.cpp" else 1, "temperature")
    assert f'--samplers "{";".join(names)}"' in calls(sampler)[1].code
    chain = llama.llama_sampler_chain_init(llama.llama_sampler_chain_default_params())
    for name in names:
        llama.llama_sampler_chain_add(chain, stages[name]())
    llama.llama_sampler_chain_add(chain, llama.llama_sampler_init_dist(0))
    for token_id in history:
        llama.llama_sampler_accept(chain, token_id)
    data = (llama.llama_token_data * len(logits))(*((n, z, 0) for n, z in enumerate(logits.tolist())))
    candidates = llama.llama_token_data_array(data, len(logits), -1, False)
    llama.llama_sampler_apply(chain, ctypes.byref(candidates))
    chances = np.zeros(len(logits))
    for token in candidates.data[: candidates.size]:
        chances[token.id] = token.p
    llama.llama_sampler_free(chain)
    return chances


@pytest.mark.parametrize("order", ["llama.cpp", "transformers"])
def test_the_chain_agrees_with_the_samplers_of_llama_cpp(order):
    llama, rng = pytest.importorskip("llama_cpp"), np.random.default_rng(0)
    for _ in range(300):
        logits = rng.normal(0, rng.uniform(0.5, 3), 200).astype(np.float32)
        history = rng.integers(0, 200, 100).tolist()
        sampler = pg.Sampler(
            order=order,
            repetition_penalty=float(rng.choice([1, 0.8, 1.3])),
            presence_penalty=float(rng.choice([0, rng.uniform(-2, 2)])),
            frequency_penalty=float(rng.choice([0, rng.uniform(-1, 2)])),
            temperature=float(rng.choice([0, 0.8, rng.uniform(0.5, 2)])),
            top_k=int(rng.choice([0, 1, 5, 40])),
            top_p=float(rng.choice([1, rng.uniform(0, 0.99)])),
            min_p=float(rng.choice([0, rng.uniform(0, 0.5)])),
        )
        expected = by_llama_cpp(llama, sampler, logits, history)
        final = sampler.apply(logits, history=history, position=len(history)).final
        assert np.array_equal(final > 0, expected > 0), sampler
        np.testing.assert_allclose(final, expected, atol=1e-5)


@pytest.mark.parametrize("order", ["llama.cpp", "transformers"])
def test_masked_logits_act_as_if_those_tokens_were_not_there(order):
    rng = np.random.default_rng(0)
    for _ in range(60):
        allowed = np.sort(rng.choice(3000, rng.choice([1, 2, 7, 60]), replace=False))
        few, masked = rng.normal(0, 2, len(allowed)), np.full(3000, -np.inf)
        masked[allowed] = few
        sampler = pg.Sampler(
            order=order,
            temperature=float(rng.choice([0, 0.7, 1, 50])),
            top_k=int(rng.choice([0, 5, 500])),
            top_p=float(rng.choice([1, 0.9])),
            min_p=float(rng.choice([0, 0.1])),
            repetition_penalty=1.3,
            presence_penalty=-0.5,
            frequency_penalty=0.2,
        )
        forbidden = int(np.flatnonzero(np.isinf(masked))[0])
        d = sampler.apply(masked, history=[forbidden, int(allowed[0])], position=2)
        alone = sampler.apply(few, history=[0], position=1)
        assert (d.possible, d.sets, d.left) == (len(allowed), alone.sets, alone.left)
        assert d.entropy_bits == pytest.approx(stats.entropy(alone.probs, base=2))
        np.testing.assert_allclose(d.final[allowed], alone.final)
        assert set(d.draws(50, seed=1)) <= set(allowed)


@pytest.mark.parametrize(
    "draw",
    [
        lambda d: d.draws(100_000, seed=7),
        lambda d: d.order[d.landing(np.array([random_number(7, n) for n in range(100_000)]))],
        lambda d: d.order[d.landing(np.array([random_number(n, 0) for n in range(100_000)]))],
    ],
    ids=["a tally", "along a run", "across neighbouring seeds"],
)
def test_a_hundred_thousand_draws_pass_a_chi_square_test(draw):
    # Squared at T = .5, and the top 4 renormalised.
    expected = np.array([1, 25, 0, 9, 0.64]) / 35.64
    d = pg.Sampler(temperature=0.5, top_k=4).apply(np.log([0.1, 0.5, 0.02, 0.3, 0.08]))
    counts = np.bincount(draw(d), minlength=5)
    assert counts[2] == 0
    assert stats.chisquare(counts[expected > 0], 100_000 * expected[expected > 0]).pvalue > 0.01


def test_the_extreme_random_numbers_draw_survivors():
    d = pg.Sampler(top_p=0.9).apply(FIVE)
    assert [d.draw(0), d.draw(math.nextafter(1, 0))] == [0, 2]


@pytest.mark.parametrize(("position", "temperature"), [(0, 2), (2, 1.25), (4, 0.5), (99, 0.5)])
def test_cooling_falls_in_a_line_and_then_stays(position, temperature):
    d = pg.Sampler(temperature=2, final_temperature=0.5, cooling_steps=4).apply([1, 0], position=position)
    assert d.probs[0] / d.probs[1] == pytest.approx(math.exp(1 / temperature))


@given(st.integers(0, 2**32), st.sampled_from([1, 3, 500, 10**9]))
def test_a_large_vocabulary_is_ranked_as_a_stable_sort_ranks_it(seed, levels):
    z = np.random.default_rng(seed).integers(-levels, levels, 3000).astype(float)
    z[::7], z[1::50] = -np.inf, -0.0
    expected = sorted(range(len(z)), key=lambda i: -z[i])
    assert ranking.ranking(z).tolist() == ranking.plain_ranking(z).tolist() == expected


@given(st.lists(st.floats(width=32, allow_nan=False), min_size=1, max_size=40), st.integers(0, 2**32))
def test_float32_logits_of_any_sign_and_size_are_ranked_as_a_stable_sort_ranks_them(values, seed):
    z = np.random.default_rng(seed).choice([*values, 0.0, -0.0, 1e-45, -1e-45], 2000).astype(np.float32)
    assert ranking.ranking(z.astype(float)).tolist() == sorted(range(len(z)), key=lambda i: -z[i])


def test_a_slider_does_not_sort_again_but_changed_logits_do(monkeypatch):
    logits, sorts, argsort = np.random.default_rng(0).normal(size=5000), [], np.argsort
    monkeypatch.setattr(np, "argsort", lambda z: sorts.append(1) or argsort(z))
    for sampler in (pg.Sampler(), pg.Sampler(temperature=0.5), pg.Sampler(top_k=3, top_p=0.5)):
        sampler.apply(logits)
    assert len(sorts) == 1
    logits[17] = 99
    assert pg.Sampler().apply(logits).order[0] == 17
