"""Greedy, beam search and batches of samples, against transformers' `generate` and against stepping."""

from dataclasses import replace
from itertools import islice

import pytest
import torch

import playground as pg
from tests.standins import PADDED_ROWS, save_tiny_llama


def generated(network, run, tokens, **settings):
    ids = torch.tensor([run.ids])
    output = network.generate(
        ids, attention_mask=torch.ones_like(ids), max_new_tokens=tokens, do_sample=False, **settings
    )
    return tuple(output[0, len(run.ids) :].tolist())


@pytest.fixture(scope="module")
def terse(tmp_path_factory, reference):
    """A tiny model with so many end tokens that beams keep finishing early, and no padded rows."""
    folder = tmp_path_factory.mktemp("terse")
    rows = pg.load_model(save_tiny_llama(folder)).tokenizer.vocab_size
    save_tiny_llama(folder := folder / "terse", vocab_size=rows, eos_token_id=list(range(2, rows, 12)))
    return pg.load_model(folder), reference(folder)


@pytest.mark.parametrize("penalty", [1.0, 1.5])
def test_greedy_gives_the_ids_of_generate(gpt2, reference, penalty):
    expected = generated(
        reference(gpt2.name), gpt2.start("The capital of Japan is"), 20, repetition_penalty=penalty
    )
    assert gpt2.greedy("The capital of Japan is", tokens=20, repetition_penalty=penalty).ids == expected


def test_beam_search_gives_the_ids_of_generate_and_beats_greedy(gpt2, reference):
    prompt = "I enjoy walking with my cute dog"
    found = gpt2.beam_search(prompt, width=4, tokens=12)
    assert found.ids == generated(reference(gpt2.name), gpt2.start(prompt), 12, num_beams=4)
    assert found.mean_surprisal < gpt2.greedy(prompt, tokens=12).mean_surprisal


@pytest.mark.parametrize(
    ("width", "penalty", "length_penalty"), [(2, 1.0, 1.0), (3, 1.4, 1.0), (5, 1.0, 0.0), (4, 1.0, 0.7)]
)
def test_beams_that_end_early_are_ranked_as_generate_ranks_them(terse, width, penalty, length_penalty):
    model, network = terse
    settings, lengths = {"repetition_penalty": penalty, "length_penalty": length_penalty}, set()
    for prompt in ["a red hat", "日本の首都は", "猫が", "ok", "The", "犬", "東京", "z"]:
        ids = model.beam_search(prompt, width=width, tokens=14, **settings).ids
        assert ids == generated(network, model.start(prompt), 14, num_beams=width, **settings)
        lengths.add(len(ids))
    assert min(lengths) < 14


def test_each_sample_is_what_stepping_gives_with_its_seed(terse):
    model, _ = terse
    sampler = pg.Sampler(temperature=1.5, top_p=0.9, repetition_penalty=1.2, final_temperature=0.5)
    samples = model.sample("a red", sampler, count=8, tokens=12, seed=40)
    for seed, sample in enumerate(samples, 40):
        run = model.start("a red", seed=seed)
        while len(run.chosen) < 12 and not run.ended:
            run = run.step(sampler)
        assert (sample.run.seed, sample.ids, sample.text) == (seed, run.chosen, run.text)
    assert len({len(sample.ids) for sample in samples}) > 1


def test_surprisal_is_the_models_own_whatever_the_sampler(tiny, tiny_folder, reference):
    (sample,) = tiny.sample("猫が", pg.Sampler(temperature=2, top_k=5), tokens=6, seed=1)
    log_p = (
        reference(tiny_folder)(torch.tensor([sample.run.ids])).logits[0, -7:-1, :-PADDED_ROWS].log_softmax(1)
    )
    expected = -log_p[range(6), sample.ids].mean() / torch.tensor(2).log()
    assert sample.mean_surprisal == pytest.approx(float(expected), abs=1e-4)


def test_all_strategies_share_one_batch_a_step(tiny, monkeypatch):
    batches, predict = [], tiny.predictor.next_logits
    monkeypatch.setattr(
        tiny.predictor, "next_logits", lambda contexts: batches.append(len(contexts)) or predict(contexts)
    )
    steps = list(pg.decode(tiny.start("a"), [pg.BeamSearch(3), *(pg.Sample(seed=n) for n in range(4))], 5))
    assert len(steps) == len(batches) == 5
    assert (batches[0], batches[-1]) == (1, 7)


def test_decoding_resumes_from_what_it_last_yielded(tiny):
    start, strategies = tiny.start("a"), [pg.BeamSearch(3), pg.Sample(seed=3)]
    *_, halfway = islice(pg.decode(start, strategies, 8), 4)
    *_, resumed = pg.decode(start, halfway, 8)
    *_, whole = pg.decode(start, strategies, 8)
    assert [s.best.chosen for s in resumed] == [s.best.chosen for s in whole]


def test_more_samples_than_fit_a_batch_and_a_window_are_all_written(tiny):
    samples = tiny.sample("a", pg.Sampler(top_k=2), count=24, tokens=70, seed=0)
    assert all(len(sample.ids) == 70 or sample.run.ended for sample in samples)
    assert samples[-1].ids == tiny.sample("a", pg.Sampler(top_k=2), tokens=70, seed=23)[0].ids


def test_repetition_and_variety_follow_their_definitions(tiny):
    def written(*ids):
        return pg.Continuation(tiny.start("a").choose(*ids), (1.0,) * len(ids))

    assert [written(5, 6, 5, 6, 5, 6).repetition, written(5, 6, 7, 5).repetition, written(5).repetition] == [
        0.5,
        0,
        0,
    ]
    assert pg.variety([written(5, 6), written(5, 6)]) == 0
    assert pg.variety([written(5), written(6)]) == 1
    assert pg.variety([written(5, 6), written(5, 7)]) == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("method", "name"), [("greedy", "tokens"), ("beam_search", "width"), ("sample", "count")]
)
def test_a_bad_argument_is_named(tiny, method, name):
    with pytest.raises(ValueError, match=name):
        getattr(tiny, method)("a", **{name: 0})


def test_strategies_wait_their_turn_when_the_key_value_cache_is_full(tiny, monkeypatch):
    start = tiny.start("a red")  # Three ids, with BOS.
    monkeypatch.setattr(tiny.predictor, "cache_tokens", 3 + 2 * 5)
    first = next(pg.decode(start, [pg.Sample(seed=seed) for seed in range(4)], tokens=5))
    assert [len(state.best.chosen) for state in first] == [1, 1, 0, 0]


def test_beam_search_shares_the_samplers_penalties(gpt2):
    start, penalties = gpt2.start("1 1 1 1 1 1"), pg.Sampler(presence_penalty=2, frequency_penalty=2)
    strategies = [pg.BeamSearch(1), pg.BeamSearch(1, penalties), pg.Sample(replace(penalties, temperature=0))]
    *_, (plain, penalised, greedy) = pg.decode(start, strategies, 8)
    assert plain.best.chosen != penalised.best.chosen == greedy.best.chosen
