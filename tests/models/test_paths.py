"""Which path each architecture takes, that each is exact, and that each gives way when it fails."""

import json
import platform
import shutil
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModelForImageTextToText

import playground as pg
from playground.cli.serve import parse
from playground.models.passes import Query
from playground.models.transformer import attention, cached, llama, paths, weights
from playground.runtime.engine import ENGINE
from playground.ui.host.host import Host
from tests.architectures import ARCHITECTURES, IDS, QWEN3_5, error
from tests.architectures import folder_of as folder_of
from tests.standins import PADDED_ROWS, save_tiny_llama

ON_X86 = platform.machine() in ("x86_64", "AMD64")
x86_only = pytest.mark.skipif(not ON_X86, reason="the packed forms are for x86")


def rows_read(model):
    """A list that gets the number of tokens in each pass of a network with transformers' cache."""
    rows = []
    embeddings = model.predictor._passes.network.get_input_embeddings()
    embeddings.register_forward_pre_hook(lambda _, inputs: rows.append(inputs[0].shape[1]))
    return rows


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_each_architecture_takes_its_path_and_is_exact(name, folder_of, reference):
    model, network = pg.load_model(folder_of(name), device="cpu"), reference(folder_of(name))
    assert model.path == (ARCHITECTURES[name][0], "half-width" if ON_X86 else "float32", "cpu")
    # A prompt, two steps, another choice after going back, an edit, more text, a full window, one token.
    for ids in (IDS[:30], IDS[:31], IDS[:32], (*IDS[:31], 9), (*IDS[:20], 9, 8), IDS[:45], IDS, IDS[:1]):
        assert error(model, network, ids) < 1e-4
    log_p = network(torch.tensor([IDS[:-1]]), use_cache=False).logits[0, :, :-PADDED_ROWS].log_softmax(1)
    surprisal = np.concatenate([scores.surprisal for scores in model.predictor.read(IDS, 1)])
    assert surprisal == pytest.approx(-log_p[range(63), IDS[1:]].numpy() / np.log(2), abs=2e-3)


def test_the_catalogues_models_take_the_fast_paths(smol, gpt2):
    packed = ("half-width", "oneDNN float32") if ON_X86 and smol.path.device == "cpu" else ("float32",) * 2
    assert (smol.path[:2], gpt2.path[:2]) == (("lean", packed[0]), ("pooled", packed[1]))


@pytest.mark.parametrize("name", ["gemma3", "lfm2", "qwen3_5"])
def test_with_transformers_cache_a_step_reads_one_token_for_each_of_several_visitors(name, folder_of):
    model = pg.load_model(folder_of(name))
    first, second, rows = IDS[:30], IDS[30:], rows_read(model)
    for ids in (first, second, (*first, 5), (*second, 5), (*first, 6), (*first, 5, 7)):
        model.predictor.predict([ids])
    assert rows == [30, 34, 1, 1, 1, 1]


@pytest.mark.parametrize("name", ["llama", "gemma3", "lfm2", "openai-gpt"])
def test_on_every_path_a_pass_gives_way_between_layers_and_leaves_no_trace(name, folder_of, reference):
    model = pg.load_model(folder_of(name))
    passes, answers = model.predictor._passes, iter([False, True])
    model.predictor.predict([IDS[:20]])
    query = Query(runner=passes, ids=IDS[:30], position=29)
    ENGINE.call(lambda: passes.advance([query], shared=False, interrupted=lambda: next(answers)))
    assert query.turns == 0
    assert error(model, reference(folder_of(name)), IDS[:31]) < 1e-4


def test_transformers_caches_stay_within_their_budget(folder_of, reference):
    model = pg.load_model(folder_of("gemma3"), cache_mb=1)
    for first in range(3, 70):
        model.predictor.predict([(first, *IDS[1:])])
    assert 2**19 < model.predictor.cached_bytes <= 2**20
    assert error(model, reference(folder_of("gemma3")), (3, *IDS[1:40])) < 1e-4


def test_models_load_at_once_while_another_predicts(folder_of, reference):
    folders = [folder_of(name) for name in ("llama", "gpt2", "qwen3")] * 2
    defaults = set()
    with ThreadPoolExecutor(len(folders)) as threads:
        loads = [threads.submit(pg.load_model, folder) for folder in folders]
        while wait(loads, timeout=0.001).not_done:
            defaults.add(ENGINE.call(torch.get_default_dtype))
    assert defaults == {torch.float32}
    for folder, load in zip(folders, loads, strict=True):
        assert error(load.result(), reference(folder), IDS) < 1e-4


def test_mpt_runs_past_its_longest_text(folder_of):
    model = pg.load_model(folder_of("mpt"))
    assert model.predictor.window == 64
    assert model.start("x" * 100).step().chosen
    assert model.score("x" * 100).complete


@pytest.mark.parametrize(
    ("family", "changes"),
    [
        ("bert", {}),
        ("cpmant", {"dim_head": 8, "dim_ff": 32}),
        ("prophetnet", {"num_hidden_layers": ..., "num_decoder_layers": 2, "decoder_ffn_dim": 32}),
    ],
)
def test_a_network_that_sees_later_tokens_is_refused_since_its_scores_would_cheat(family, changes, tmp_path):
    with pytest.raises(pg.Problem, match="is not a next-token model"):
        pg.load_model(save_tiny_llama(tmp_path, family, **changes))


@pytest.mark.parametrize("name", ["gemma3", "openai-gpt"])
def test_a_network_that_fails_after_the_probe_gives_a_problem_with_the_cause(name, folder_of):
    model = pg.load_model(folder_of(name))
    model.predictor._passes.network.register_forward_pre_hook(missing)
    with pytest.raises(pg.Problem, match=r"the model failed on this text \(AttributeError"):
        model.score("a red hat")


def test_qwen3_5_as_published_runs_its_text_model(tmp_path):
    text = json.loads((save_tiny_llama(tmp_path, "qwen3_5_text", **QWEN3_5) / "config.json").read_text())
    vision = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2, "out_hidden_size": 32}
    config = AutoConfig.for_model("qwen3_5", text_config=text, vision_config=vision)
    network = AutoModelForImageTextToText.from_config(config).eval()
    network.save_pretrained(tmp_path)
    assert AutoConfig.from_pretrained(tmp_path).architectures == ["Qwen3_5ForConditionalGeneration"]
    assert error(pg.load_model(tmp_path), network, IDS[:20]) < 1e-4


def test_greedy_stops_where_generate_does_at_an_end_id_of_the_generation_config(tmp_path, tiny, reference):
    third = tiny.start("a").step(pg.Sampler(temperature=0)).step(pg.Sampler(temperature=0)).chosen[-1]
    folder = save_tiny_llama(tmp_path)
    (folder / "generation_config.json").write_text(json.dumps({"eos_token_id": [third, 7]}))
    model = pg.load_model(folder)
    assert model.predictor.end_ids == {2, third, 7}
    expected = reference(folder).generate(torch.tensor([model.start("a").ids]), max_new_tokens=9)
    assert list(model.greedy("a", tokens=9).run.ids) == expected[0].tolist()
    assert expected[0, -1] == third


def test_weights_are_read_as_stored_whatever_type_the_configuration_names(tmp_path, tiny_folder, reference):
    folder = shutil.copytree(tiny_folder, tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"dtype": "bfloat16"}))
    assert error(pg.load_model(folder), reference(tiny_folder), IDS) < 1e-4


def test_a_loaded_model_does_not_depend_on_its_files(tmp_path, folder_of, reference):
    for name in ("llama", "gpt2"):
        folder = shutil.copytree(folder_of(name), tmp_path / name)
        model = pg.load_model(folder)
        with (folder / "model.safetensors").open("r+b") as file:
            file.write(bytes((folder / "model.safetensors").stat().st_size))
        if sys.platform == "linux":  # A mapped file counts as memory.
            assert str(folder) not in Path("/proc/self/maps").read_text()
        assert error(model, reference(folder_of(name)), IDS) < 1e-4


@x86_only
def test_half_width_weights_lose_nothing_even_the_tiniest():
    matrix = torch.randn(64, 96, generator=torch.Generator().manual_seed(0)).bfloat16()
    matrix[3, 5], matrix[3, 6], matrix[60, 0], matrix[1, 1] = 1e-20, -3e-30, 1.5e-12, 900
    linear = weights.HalfWidth(matrix, None)
    assert torch.equal(linear(torch.eye(96)).T, matrix.float())


@x86_only
def test_a_matrix_that_half_width_would_round_stays_float32(tmp_path, folder_of, reference):
    folder = shutil.copytree(folder_of("qwen3"), tmp_path / "model")
    tensors = load_file(folder / "model.safetensors")
    tensors["model.layers.0.mlp.down_proj.weight"] = torch.randn(32, 64)
    save_file(tensors, folder / "model.safetensors")
    model = pg.load_model(folder, device="cpu")
    forms = [layer.feed_forward.down.name for layer in model.predictor._passes.network.layers]
    assert forms == ["oneDNN float32", "half-width"]
    assert error(model, reference(folder), IDS) < 1e-4


@x86_only
@pytest.mark.parametrize("width", [32, 576])
def test_an_output_layer_packed_in_parts_is_the_same_product(width):
    random = torch.Generator().manual_seed(0)
    matrix, bias, x = (
        torch.randn(*shape, generator=random) for shape in ((17000, width), (17000,), (1, 3, width))
    )
    linear = weights.Packer(weights.forms_for("cpu"), "cpu").linear(matrix.bfloat16(), bias)
    torch.testing.assert_close(linear(x), x @ matrix.bfloat16().float().T + bias, atol=1e-3, rtol=0)


def missing(*_, **__):
    raise AttributeError("'_OpNamespace' object has no such attribute")


def slightly_off(function):
    return lambda *arguments: function(*arguments) * 1.01


HALF_MISSING = [(torch.ops.quantized, "linear_prepack_fp16", missing)]
HALF_RAISES = [(torch.ops.quantized.linear_dynamic_fp16, "_op", missing)]
HALF_WRONG = [(weights.HalfWidth, "__call__", slightly_off(weights.HalfWidth.__call__))]
ONEDNN_MISSING = [(torch.ops.mkldnn, "_reorder_linear_weight", missing)]
ONEDNN_WRONG = [(weights.OneDnn, "__call__", slightly_off(weights.OneDnn.__call__))]
LLAMA_RAISES = [(llama, "rotations", missing)]
LLAMA_WRONG = [(llama, "rotations", slightly_off(llama.rotations))]
POOL_WRONG = [(attention._Dense, "attend", slightly_off(attention._Dense.attend))]
STEPS_RAISE = [(torch.sparse, "sampled_addmm", missing)]
CACHE_RAISES = [(cached.CachedPasses, "_keep", missing)]


@x86_only
@pytest.mark.parametrize(
    ("name", "faults", "path"),
    [
        ("llama", HALF_MISSING, ("lean", "oneDNN float32")),
        ("llama", HALF_RAISES, ("lean", "oneDNN float32")),
        ("llama", HALF_WRONG, ("lean", "oneDNN float32")),
        ("llama", HALF_WRONG + ONEDNN_MISSING, ("lean", "float32")),
        ("llama", LLAMA_RAISES, ("pooled", "half-width")),
        ("llama", LLAMA_WRONG, ("pooled", "half-width")),
        ("llama", POOL_WRONG, ("cached", "half-width")),
        ("llama", STEPS_RAISE, ("cached", "half-width")),
        ("llama", POOL_WRONG + CACHE_RAISES, ("uncached", "half-width")),
        ("gpt2", HALF_WRONG, ("pooled", "oneDNN float32")),
        ("gemma3", HALF_MISSING + ONEDNN_WRONG, ("cached", "float32")),
    ],
)
def test_a_path_that_fails_gives_way_to_the_next_and_the_log_says_so(
    name, faults, path, folder_of, reference, monkeypatch, caplog
):
    for fault in faults:
        monkeypatch.setattr(*fault)
    model = pg.load_model(folder_of(name), device="cpu")
    assert model.path[:2] == path
    assert "not using" in caplog.text
    assert max(error(model, reference(folder_of(name)), IDS[:length]) for length in (30, 31)) < 1e-4


def test_on_arm_the_lean_path_runs_on_plain_weights_without_complaint(folder_of, monkeypatch, caplog):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "DEFAULT")
    assert pg.load_model(folder_of("qwen3"), device="cpu").path == ("lean", "float32", "cpu")
    assert "not using" not in caplog.text


@pytest.mark.parametrize("name", ["llama", "gpt2", "gemma3"])
def test_a_gpu_that_agrees_is_used_and_one_that_disagrees_is_not(
    name, folder_of, reference, monkeypatch, caplog
):
    monkeypatch.setattr(paths, "default_device", lambda: "cpu:0")  # Not "cpu", so it is treated as a GPU.
    assert pg.load_model(folder_of(name)).path == (ARCHITECTURES[name][0], "float32", "cpu:0")

    move = torch.Tensor.to

    def rounding(tensor, *to, **options):
        moved = move(tensor, *to, **options)
        return moved * 1.01 if to and str(to[0]) == "cpu:0" and moved.is_floating_point() else moved

    monkeypatch.setattr(torch.Tensor, "to", rounding)
    model = pg.load_model(folder_of(name))
    assert (model.path.network, model.path.device) == (ARCHITECTURES[name][0], "cpu")
    assert "using the CPU, since cpu:0 failed: probabilities are off" in caplog.text
    assert error(model, reference(folder_of(name)), IDS) < 1e-4


@pytest.mark.skipif(torch.cuda.is_available(), reason="the GPU works")
def test_a_gpu_that_is_reported_but_fails_gives_way_to_the_cpu(tiny_folder, monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert pg.load_model(tiny_folder).path.device == "cpu"
    assert "using the CPU, since cuda failed" in caplog.text


@pytest.mark.skipif(torch.backends.mps.is_available() or torch.cuda.is_available(), reason="the GPU works")
def test_mps_is_tried_only_when_asked_for(tiny_folder, monkeypatch, caplog):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert (pg.load_model(tiny_folder).path.device, "mps" in caplog.text) == ("cpu", False)
    pg.load_model(tiny_folder, device="mps")
    assert "using the CPU, since mps failed" in caplog.text


@pytest.mark.parametrize("name", ["llama", "gpt2", "gemma3"])
def test_only_the_engines_thread_touches_a_gpu(name, folder_of, monkeypatch):
    """The device "cpu:0" stands in for one. Every tensor that reaches it is watched until it is freed."""
    folder, threads, freed = folder_of(name), set(), []

    def note():
        threads.add(threading.current_thread().name)

    def watching(function):
        def watched(*arguments, **options):
            result = function(*arguments, **options)
            if any(
                isinstance(a, str | torch.device) and str(a) == "cpu:0"
                for a in (*arguments, *options.values())
            ):
                note()
                weakref.finalize(result, note)
            return result

        return watched

    for owner, function in ((torch.Tensor, "to"), (torch, "empty"), (torch, "ones"), (torch, "tensor")):
        monkeypatch.setattr(owner, function, watching(getattr(owner, function)))
    model = pg.load_model(folder, device="cpu:0")
    run = model.start("a red hat").step()
    run.by_layer(), run.attention(), model.score("a red hat"), model.predictor.embeddings()
    assert model.predictor.release_caches()
    assert (model.path.device, len(run.step().chosen)) == ("cpu:0", 2)
    weakref.finalize(model.predictor._passes, lambda: freed.append(note()))
    del model, run
    ENGINE.call(int)
    assert (threads, bool(freed)) == ({"engine"}, True)


@x86_only
def test_without_fbgemm_as_on_windows_the_weights_are_onednn_without_complaint(
    folder_of, monkeypatch, caplog
):
    monkeypatch.setattr(torch._C, "_supported_qengines", lambda: [0])
    monkeypatch.setattr(torch.ops.quantized, "linear_prepack_fp16", missing)
    assert pg.load_model(folder_of("qwen3"), device="cpu").path == ("lean", "oneDNN float32", "cpu")
    assert "not using" not in caplog.text


def test_the_device_cpu_leaves_cuda_alone_even_where_torch_claims_to_have_it(folder_of, monkeypatch, caplog):
    folders = [folder_of(name) for name in ("llama", "gpt2", "gemma3")]
    touched = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "_lazy_init", lambda: touched.append("cuda"))
    host = Host(parse([f"--model={folder}" for folder in folders], {"TOKEN_PLAYGROUND_DEVICE": "cpu"})[0])
    for folder in folders:
        model = host.model(str(folder), trusted=True).result.result()
        assert (model.path.device, len(model.start("a").step().chosen)) == ("cpu", 1)
    assert (touched, "using the CPU" in caplog.text) == ([], False)


def test_an_unknown_device_is_named(capsys):
    with pytest.raises(SystemExit):
        parse(["--device", "gpu"], {})
    assert "--device must be cpu, cuda, cuda:N or mps" in capsys.readouterr().err


def test_loading_never_asks_the_hub_for_a_kernel(folder_of, tmp_path):
    """In a process of its own, since GPT-Neo asks when it is first imported."""
    folder = shutil.copytree(folder_of("llama"), tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"attn_implementation": "kernels-community/x"}))
    script = """
import sys, kernels
asked = []
kernels.get_kernel = lambda name, **_: asked.append(name)
import playground as pg
for folder in sys.argv[1:]:
    assert pg.load_model(folder).start("a").step().chosen
kernels.get_kernel("the user's own")
assert asked == ["the user's own"], asked
"""
    subprocess.run([sys.executable, "-c", script, folder_of("gpt_neo"), folder], check=True)
