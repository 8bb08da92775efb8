"""The settings as calls to other libraries."""

import shlex
from types import SimpleNamespace

import numpy as np
import pytest

import playground as pg
from playground.sampling.calls import calls

ALL = pg.Sampler(
    temperature=0.8,
    top_k=40,
    top_p=0.95,
    min_p=0.05,
    repetition_penalty=1.1,
    presence_penalty=0.5,
    frequency_penalty=0.2,
    order="llama.cpp",
    final_temperature=0.3,
)


def test_each_library_is_said_to_lack_what_it_lacks_and_only_if_that_is_set():
    assert {call.library: call.lacks for call in calls(ALL)} == {
        "transformers": ["presence_penalty", "frequency_penalty", "order", "final_temperature"],
        "llama.cpp": ["final_temperature", "generated_only"],
        "OpenAI": ["repetition_penalty", "top_k", "min_p", "order", "final_temperature"],
    }
    assert [call.lacks for call in calls(pg.Sampler(temperature=3, top_p=0.9))] == [[], [], ["hotter"]]


@pytest.mark.parametrize(
    "sampler",
    [
        pg.Sampler(),
        pg.Sampler(temperature=2, top_k=70.0, top_p=0.9, min_p=0.05, repetition_penalty=2),
        pg.Sampler(temperature=0, top_k=5),
    ],
)
def test_the_transformers_call_runs_and_gives_our_chances(tiny_folder, reference, sampler):
    import torch

    ids = [5, 6, 7]
    inputs = {"input_ids": torch.tensor([ids]), "max_new_tokens": 1, "return_dict_in_generate": True}
    inputs |= {"output_scores": True, "output_logits": True}
    written = eval(calls(sampler)[0].code, {"model": reference(str(tiny_folder)), "inputs": inputs})
    final = sampler.apply(written.logits[0][0].numpy(), history=ids).final
    assert final[written.sequences[0, -1]] > 0
    if sampler.temperature:
        np.testing.assert_allclose(final, written.scores[0][0].softmax(0), atol=1e-6)


def test_the_other_calls_spell_out_every_setting_that_their_library_has():
    _, llama_cpp, openai = calls(ALL)
    assert shlex.split(llama_cpp.code)[3:] == [
        *("--samplers", "penalties;top_k;top_p;min_p;temperature", "--temp", "0.8"),
        *("--top-k", "40", "--top-p", "0.95", "--min-p", "0.05", "--repeat-penalty", "1.1"),
        *("--presence-penalty", "0.5", "--frequency-penalty", "0.2", "--repeat-last-n", "4096"),
    ]
    client = SimpleNamespace(chat=SimpleNamespace(completions=SimpleNamespace(create=dict)))
    assert eval(openai.code, {"client": client, "model": "m", "messages": []}) == {
        "model": "m",
        "messages": [],
        "temperature": 0.8,
        "top_p": 0.95,
        "presence_penalty": 0.5,
        "frequency_penalty": 0.2,
    }
