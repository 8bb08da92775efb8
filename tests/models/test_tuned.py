"""Model folders as people really save them: adapters, checkpoints, and older layouts."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import peft
import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM

import playground as pg
from playground.resources import catalogue
from playground.ui.framework.texts import texts_in
from tests.standins import save_tiny_llama, unigram_tokenizer

TEXT = "a red hat 日本の首都は"
LORA = {"r": 4, "lora_alpha": 8, "target_modules": ["q_proj", "v_proj", "down_proj"]}


def network_of(folder):
    return AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)


def save_adapter(folder, base, config=None, rows=None):
    """Returns peft's own network, unmerged."""
    network = network_of(base)
    if rows:
        network.resize_token_embeddings(rows, mean_resizing=False)
    tuned = peft.get_peft_model(network, config or peft.LoraConfig(task_type="CAUSAL_LM", **LORA))
    torch.manual_seed(1)
    for weight in (weight for weight in tuned.parameters() if weight.requires_grad):
        weight.data += 0.05 * torch.randn_like(weight)
    tuned.save_pretrained(folder)
    return tuned.eval()


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def distance(model, network):
    """The largest difference between their probabilities."""
    run, size = model.start(TEXT), model.tokenizer.vocab_size
    with torch.inference_mode():
        expected = network(input_ids=torch.tensor([run.ids])).logits[0, -1, :size].softmax(0)
    return float((torch.tensor(run.logits[:size]).softmax(0) - expected).abs().max())


def run_advice(name, **replaced):
    """Run the command that the refusal of `name` ends with."""
    with pytest.raises(ValueError) as refusal:
        pg.load_model(name)
    command = str(refusal.value).splitlines()[-1]
    assert all(texts_in(each).problem(refusal.value).endswith(command) for each in ("en", "ja"))
    for word, value in replaced.items():
        command = command.replace(f" {word} ", f" {value} ")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(command, shell=True, check=True, env=os.environ | {"PATH": path}, capture_output=True)
    return str(refusal.value)


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """In bfloat16 and with tied embeddings, as most small models are published."""
    folder = save_tiny_llama(tmp_path_factory.mktemp("work") / "base", tie_word_embeddings=True)
    network_of(folder).bfloat16().save_pretrained(folder)
    return folder


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "config",
    [
        peft.LoraConfig(task_type="CAUSAL_LM", **LORA),
        peft.LoraConfig(use_dora=True, use_rslora=True, **LORA),
        peft.LoraConfig(target_modules=["lm_head"]),
        peft.LoraConfig(target_modules=["embed_tokens", "q_proj"]),
        peft.LoraConfig(modules_to_save=["lm_head"], **LORA),
        peft.LoraConfig(trainable_token_indices=[1, 260], **LORA),
        peft.IA3Config(task_type="CAUSAL_LM"),
    ],
    ids=["lora", "dora", "tied_output", "tied_input", "whole_output", "tokens", "ia3"],
)
def test_an_adapter_has_pefts_probabilities_on_the_fast_path(base, tmp_path, config):
    tuned = save_adapter(tmp_path, base, config)
    model = pg.load_model(tmp_path)
    assert distance(model, tuned) < 1e-4
    assert distance(model, network_of(base)) > 1e-3
    assert model.path.network == "lean"
    assert catalogue.base_of(str(tmp_path)) == str(base)


@pytest.mark.filterwarnings("ignore")
def test_an_adapter_brings_its_added_tokens_and_its_chat_template(base, tmp_path):
    tokenizer = unigram_tokenizer()
    tokenizer.add_special_tokens([f"<new{n}>" for n in range(20)])
    tuned = save_adapter(tmp_path, base, rows=tokenizer.get_vocab_size())
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "chat_template.jinja").write_text("{{ messages[0].content }}<new19>")
    model = pg.load_model(tmp_path)
    assert distance(model, tuned) < 1e-4
    run = model.chat([{"role": "user", "content": "a"}]).step()
    assert tokenizer.token_to_id("<new19>") in run.ids


def test_an_adapters_base_is_fetched_once(hub, tiny_folder, tmp_path):
    tuned = save_adapter(tmp_path / "lora", tiny_folder)
    edit(tmp_path / "lora/adapter_config.json", base_model_name_or_path="some/model")
    assert distance(pg.load_model(tmp_path / "lora"), tuned) < 1e-4
    hub.unplug()
    assert distance(pg.load_model(tmp_path / "lora"), tuned) < 1e-4
    edit(tmp_path / "lora/adapter_config.json", revision="step1000")
    with pytest.raises(ValueError, match="not step1000"):
        pg.load_model(tmp_path / "lora")


def test_an_adapter_on_the_hub_is_fetched(hub, tiny_folder, tmp_path):
    tuned = save_adapter(tmp_path / "lora", tiny_folder)
    hub.commits["1" * 40] = {path.name: path.read_bytes() for path in (tmp_path / "lora").iterdir()}
    hub.files[".gitattributes"] = b"\n"
    assert distance(pg.load_model("some/lora"), tuned) < 1e-4
    hub.unplug()
    assert distance(pg.load_model("some/lora"), tuned) < 1e-4


@pytest.mark.parametrize("named", ["base", "./base", "/content/drive/base", r"C:\models\base"])
def test_a_base_is_found_above_an_adapter_that_has_moved(hub, base, tmp_path, named):
    tuned = save_adapter(folder := tmp_path / "out/checkpoint-10", base)
    shutil.copytree(base, tmp_path / "base")
    edit(folder / "adapter_config.json", base_model_name_or_path=named)
    assert distance(pg.load_model(folder), tuned) < 1e-4
    assert hub.asked == []


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"base_model_name_or_path": None}, "does not name its base"),
        ({"base_model_name_or_path": "/content/gone"}, "/content/gone, the base of .* is not found"),
        ({"task_type": "SEQ_CLS"}, "not a next-token model"),
        ({"target_modules": ["k_proj"]}, "could not be loaded"),
        ({"alora_invocation_tokens": [3, 10]}, "cannot be merged"),
    ],
)
def test_an_adapter_that_cannot_give_its_figures_is_refused_with_the_cause(base, tmp_path, changes, cause):
    save_adapter(tmp_path, base)
    edit(tmp_path / "adapter_config.json", **changes)
    with pytest.raises(ValueError, match=cause) as refusal:
        pg.load_model(tmp_path)
    assert tmp_path.parent.name in texts_in("ja").problem(refusal.value)


def test_a_tuned_prompt_is_refused(base, tmp_path):
    save_adapter(tmp_path, base, peft.PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=2))
    with pytest.raises(ValueError, match=r"\(PROMPT_TUNING\) that cannot be merged"):
        pg.load_model(tmp_path)


def test_an_adapter_is_not_added_to_weights_that_may_include_it(base, tmp_path):
    save_adapter(tmp_path, base).merge_and_unload().save_pretrained(tmp_path)
    shutil.copy(base / "tokenizer.json", tmp_path)
    with pytest.raises(ValueError, match="keep them in two folders"):
        pg.load_model(tmp_path)


def test_pickles_are_refused_with_a_command_that_converts_them(base, tmp_path):
    whole = shutil.copytree(base, tmp_path / "my model")
    tuned = save_adapter(adapter := tmp_path / "my lora", whole)
    for old, new in [
        (whole / "model", "pytorch_model.bin"),
        (adapter / "adapter_model", "adapter_model.bin"),
    ]:
        torch.save(load_file(old.with_suffix(".safetensors")), old.with_name(new))
        old.with_suffix(".safetensors").unlink()
        assert "pickles are never loaded" in run_advice(old.parent)
    assert distance(pg.load_model(adapter), tuned) < 1e-4


def test_a_configuration_cannot_name_a_pickle(base, tmp_path):
    folder = shutil.copytree(base, tmp_path / "model")
    torch.save(load_file(folder / "model.safetensors"), folder / "adapter_model.bin")
    edit(folder / "config.json", transformers_weights="adapter_model.bin")
    with pytest.raises(ValueError, match="names a pickle"):
        pg.load_model(folder)


@pytest.fixture
def checkpoint(base, tmp_path):
    return shutil.copytree(base, tmp_path / "out/checkpoint-500", ignore=lambda *_: ["tokenizer.json"])


def test_a_checkpoint_takes_the_tokenizer_of_the_model_that_it_names(hub, checkpoint):
    hub.commit({"chat_template.jinja": b"{{ messages[0].content }}"})
    edit(checkpoint / "config.json", _name_or_path="some/model")
    model = pg.load_model(checkpoint)
    assert list(model.start(TEXT).ids) == unigram_tokenizer().encode(TEXT).ids[:-1]
    assert model.can_chat


def test_a_checkpoint_takes_the_tokenizer_that_was_saved_above_it(base, checkpoint):
    shutil.copy(base / "tokenizer.json", checkpoint.parent)
    assert distance(pg.load_model(checkpoint), network_of(base)) < 1e-4


def test_a_checkpoint_that_names_no_model_here_gets_a_command_that_gives_it_a_tokenizer(checkpoint):
    edit(checkpoint / "config.json", _name_or_path="/content/gone")
    assert "has no tokenizer" in run_advice(checkpoint, BASE="openai-community/gpt2")
    assert list(pg.load_tokenizer(checkpoint).tokenize("Hello world").ids) == [15496, 995]


@pytest.mark.parametrize(("family", "saved_as"), [("gpt2", "GPT2Model"), ("llama", "LLaMAForCausalLM")])
def test_another_name_in_architectures_runs_as_in_transformers(tmp_path, family, saved_as):
    network = network_of(save_tiny_llama(tmp_path, family))
    if saved_as == "GPT2Model":
        network.transformer.save_pretrained(tmp_path)
    edit(tmp_path / "config.json", architectures=[saved_as])
    assert distance(pg.load_model(tmp_path), network) < 1e-4


@pytest.mark.parametrize(
    "config",
    [
        {"model_type": "bert", "architectures": ["BertModel"]},
        {"model_type": "marian", "architectures": ["MarianModel"], "is_encoder_decoder": True},
        {"model_type": "llama", "architectures": ["LlamaForSequenceClassification"]},
        {"model_type": "llama", "architectures": ["OwnForCausalLM"], "auto_map": {}},
    ],
)
def test_weights_for_another_job_are_still_refused(tmp_path, config):
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(ValueError, match="not a next-token model"):
        pg.load_model(tmp_path)


def test_a_models_recommended_settings_are_those_of_its_generation_config(base, tmp_path):
    folder = shutil.copytree(base, tmp_path / "model")
    assert pg.load_model(folder).predictor.recommended == {}
    edit(folder / "generation_config.json", do_sample=True, temperature=0.6, top_k=20, top_p=None)
    assert pg.load_model(folder).predictor.recommended == {"temperature": 0.6, "top_k": 20}
