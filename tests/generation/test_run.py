"""Runs, against transformers' own uncached forward pass."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

import playground as pg
from tests.standins import PADDED_ROWS, save_tiny_llama

GREEDY = pg.Sampler(temperature=0)


def fresh(network, ids, size=None):
    return network(torch.tensor([ids])).logits[0, -1, :size].double().softmax(0).numpy()


def byte_ids(data):
    return [3 + byte for byte in data]


def test_gpt2_after_the_capital_of_japan(gpt2):
    d = pg.Sampler(top_p=0.9).apply(gpt2.start("The capital of Japan is").logits)
    assert d.probs[[262, 11790]] == pytest.approx([0.0940, 0.0673], abs=1e-3)
    assert d.nucleus_size == pytest.approx(1115, abs=2)
    assert d.entropy_bits == pytest.approx(8.155, abs=1e-3)


def test_smollm2_after_the_capital_of_japan(smol):
    d = pg.Sampler(top_p=0.9).apply(smol.start("The capital of Japan is").logits)
    assert d.probs[19081] == pytest.approx(0.1828, abs=1e-3)
    assert d.nucleus_size == pytest.approx(280, abs=2)
    assert d.entropy_bits == pytest.approx(6.534, abs=1e-3)


@pytest.mark.parametrize("fixture", ["gpt2", "smol"])
def test_twenty_greedy_steps_are_those_of_generate(request, reference, fixture):
    model = request.getfixturevalue(fixture)
    run = model.start("日本の首都は Tokyo, and")
    expected = reference(model.name).generate(torch.tensor([run.ids]), do_sample=False, max_new_tokens=20)
    for _ in range(20):
        run = run.step(GREEDY)
    assert list(run.ids) == expected[0].tolist()
    assert np.abs(run.distribution().probs - fresh(reference(model.name), run.ids)).max() < 1e-4


MOVES = st.lists(
    st.one_of(
        st.sampled_from(["step", "step", "back"]), st.integers(0, 300), st.text("a 猫が🍣", max_size=30)
    ),
    max_size=25,
)


@given(moves=MOVES)
def test_any_mix_of_steps_backs_choices_and_edits_equals_a_fresh_computation(
    tiny, tiny_folder, reference, moves
):
    run, size = tiny.start("a red", seed=1), tiny.tokenizer.vocab_size
    for move in moves:
        if move == "step":
            run = run.step(pg.Sampler(top_k=9))
        elif move == "back":
            run = run.back() if run.chosen else run
        else:
            run = (
                run.choose(move) if isinstance(move, int) else tiny.start(run.prompt.text[:40] + move, seed=1)
            )
        ids = list(run.ids)
        while len(ids) > 64:
            del ids[1:17]
        assert np.abs(run.distribution().probs[:size] - fresh(reference(tiny_folder), ids, size)).max() < 1e-4


@pytest.mark.parametrize(
    ("family", "changes"),
    [
        ("qwen3", {"head_dim": 8}),
        ("gpt_neox", {}),
        ("mistral", {"sliding_window": 12}),
        ("gemma2", {"head_dim": 8}),
    ],
)
def test_other_architectures_agree_with_their_own_forward_pass(tmp_path, reference, family, changes):
    model = pg.load_model(save_tiny_llama(tmp_path, family, **changes))
    run, size = model.start("a red hat and more than twelve tokens", seed=0), model.tokenizer.vocab_size
    run = run.step().step().step()
    assert np.abs(run.distribution().probs[:size] - fresh(reference(tmp_path), run.ids, size)).max() < 1e-4


def test_a_prompt_gets_bos_before_it_and_nothing_after(tiny):
    assert tiny.start("猫").ids == (1, *tiny.tokenizer.tokenize("猫").ids)
    assert tiny.start("").ids == (1,)


def test_an_empty_prompt_gets_the_start_token_and_keeps_it_as_generate_does(gpt2, reference):
    run = gpt2.start("").step(GREEDY).step(GREEDY).step(GREEDY)
    assert list(run.ids) == reference(gpt2.name).generate(do_sample=False, max_new_tokens=3)[0].tolist()
    assert np.abs(run.distribution().probs - fresh(reference(gpt2.name), run.ids)).max() < 1e-4


def test_a_start_token_never_leaves_the_window(tiny, gpt2):
    assert tiny.start("猫" * 70).outside == range(1, 17)
    plain, started = (gpt2.start(" a" * 1025, start_token=switch) for switch in (False, True))
    assert (plain.prefix, plain.outside, plain.context) == ((), range(256), (257,) * 769)
    assert (started.prefix, started.outside) == ((50256,), range(1, 257))
    assert started.context == (50256, *plain.context)


def test_rows_that_have_no_token_are_masked(tiny):
    d = tiny.start("a").distribution()
    assert d.probs[-PADDED_ROWS:].tolist() == [0] * PADDED_ROWS
    assert d.possible == tiny.tokenizer.vocab_size
    with pytest.raises(ValueError, match="no token has the id"):
        tiny.start("a").choose(tiny.tokenizer.vocab_size)


@pytest.mark.parametrize("prompt", ["", "ok"])
def test_spaces_survive_stepping_with_a_space_marking_tokenizer(tiny, tiny_folder, prompt):
    library = Tokenizer.from_file(str(tiny_folder / "tokenizer.json"))
    run = tiny.start(prompt).choose(*map(library.token_to_id, ["▁a", "▁red", "▁hat", "▁..."]))
    assert run.text == library.decode(list(run.ids)) == f"{prompt} a red hat ...".strip()


def test_an_unfinished_character_is_pending_and_broken_bytes_are_escaped(tiny):
    run = tiny.start("a").choose(*byte_ids(b"\xe9\xac"))
    assert (run.text, run.pending) == ("a", b"\xe9\xac")
    assert run.choose(*byte_ids(b"\xb1")).text == "a鬱"
    assert run.choose(*byte_ids(b"x")).text == "a\\xe9\\xacx"


def test_the_draw_depends_only_on_seed_and_position(tiny):
    run = tiny.start("a", seed=7)
    assert run.step().step().back().step().chosen == run.step().step().chosen
    assert (
        run.choose(5).random_number
        == tiny.start("other", seed=7).choose(9).random_number
        != run.random_number
    )
    assert len({tiny.start("a", seed=seed).step().chosen for seed in range(20)}) > 5
    assert run.chosen == ()


def test_stepping_by_character_never_stops_inside_one(smol):
    run = smol.start("日本の首都は東").step_character(GREEDY)
    assert (run.text, len(run.chosen), run.pending) == ("日本の首都は東京", 2, b"")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda model: model.start("a\ud800"), "lone surrogate"),
        (lambda model: model.start(None), "must be a str"),
        (lambda model: model.start("a", seed=-1), "seed"),
        (lambda model: model.start("a").back(), "no generated token"),
        (lambda model: model.start("a").choose(1.5), "whole number"),
    ],
)
def test_bad_arguments_name_their_cause(tiny, call, cause):
    with pytest.raises(ValueError, match=cause):
        call(tiny)


def test_neither_the_package_nor_the_page_imports_torch_before_a_model_needs_it():
    script = """
import sys, playground
assert not {"torch", "gradio", "plotly"} & set(sys.modules)
import playground.ui.server
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
