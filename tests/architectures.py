"""Tiny random networks of many architectures, stored in bfloat16 as most are published."""

from functools import cache

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from playground.models.transformer.hub_kernels import without_hub_kernels
from tests.standins import save_tiny_llama

_LOCAL = {"sliding_window": 12, "head_dim": 8}
_EXPERTS = {"num_local_experts": 4, "num_experts_per_tok": 2}
_LONG_ROPE = {
    "rope_type": "longrope",
    "rope_theta": 1e4,
    "short_factor": [1.0] * 4,
    "long_factor": [3.0] * 4,
}
_MAMBA2 = {"mamba_n_heads": 8, "mamba_chunk_size": 8}
_BART = {"decoder_layers": 3, "decoder_attention_heads": 4, "decoder_ffn_dim": 32, "is_decoder": True}
QWEN3_5 = {
    "layer_types": ["linear_attention", "full_attention"],
    "head_dim": 8,
    "linear_key_head_dim": 8,
    "linear_value_head_dim": 8,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 4,
}
ARCHITECTURES = {
    # name: (the path that it takes, its family, changes to the tiny configuration)
    "llama": ("lean", "llama", {"tie_word_embeddings": True}),
    "llama with biases": ("lean", "llama", {"attention_bias": True, "mlp_bias": True}),
    "llama with yarn": ("lean", "llama", {"rope_parameters": {"rope_type": "yarn", "factor": 4.0}}),
    "qwen2": ("lean", "qwen2", {}),
    "qwen3": ("lean", "qwen3", {"head_dim": 16}),
    "llama with gelu": ("pooled", "llama", {"hidden_act": "gelu"}),
    "gpt2": ("pooled", "gpt2", {}),
    "gpt_neox": ("pooled", "gpt_neox", {}),
    "mistral with a wide window": ("pooled", "mistral", {}),
    "mistral": ("cached", "mistral", _LOCAL),
    "qwen2 with a window": ("cached", "qwen2", _LOCAL | {"use_sliding_window": True, "max_window_layers": 1}),
    "gemma2": ("cached", "gemma2", _LOCAL),
    "gemma3": ("cached", "gemma3_text", _LOCAL),
    "gpt_oss": ("cached", "gpt_oss", _LOCAL | _EXPERTS),
    "gpt_neox_japanese": ("cached", "gpt_neox_japanese", {}),
    "gpt_neo": ("cached", "gpt_neo", {"attention_types": [[["global", "local"], 1]], "window_size": 12}),
    "mpt": ("cached", "mpt", {"max_seq_len": 64, "max_position_embeddings": None}),
    "phi3 with longrope": (
        "uncached",
        "phi3",
        {"pad_token_id": 0, "original_max_position_embeddings": 31, "rope_parameters": _LONG_ROPE},
    ),
    "lfm2": ("cached", "lfm2", {"layer_types": ["conv", "full_attention"]}),
    "qwen3_5": ("cached", "qwen3_5_text", QWEN3_5),
    "mamba": ("uncached", "mamba", {}),
    "falcon_mamba": ("uncached", "falcon_mamba", {}),
    "jamba": ("uncached", "jamba", {"attn_layer_period": 2, "attn_layer_offset": 1, "num_experts": 2}),
    "rwkv": ("uncached", "rwkv", {"context_length": 64}),
    "recurrent_gemma": ("uncached", "recurrent_gemma", {"num_hidden_layers": 3, "attention_window_size": 12}),
    "bamba": ("uncached", "bamba", _MAMBA2 | {"attn_layer_indices": [1]}),
    "bamba with no attention": ("uncached", "bamba", _MAMBA2),
    "bart with a deeper decoder": ("uncached", "bart", _BART),
    "dory": ("cached", "dory", {"num_hidden_layers": 3, "n_input_layers": 1, "n_output_layers": 1}),
    "xlm": ("uncached", "xlm", {"causal": True}),
    "openai-gpt": ("uncached", "openai-gpt", {}),
}
IDS = (1, *np.random.default_rng(0).integers(3, 300, 63).tolist())


@pytest.fixture(scope="session")
def folder_of(tmp_path_factory):
    """`folder_of(name)` is the folder of one of `ARCHITECTURES`."""

    @cache
    def save(name):
        _, family, changes = ARCHITECTURES[name]
        folder = tmp_path_factory.mktemp(family)
        with without_hub_kernels():
            save_tiny_llama(folder, family, **changes)
            network = AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(folder))
        with torch.no_grad():  # Norms start at 1 and biases at 0, which would hide a mistake in using them.
            for parameter in network.parameters():
                if parameter.dim() == 1:
                    parameter += 0.1 * torch.randn_like(parameter)
        network.bfloat16().save_pretrained(folder)
        return folder

    return save


@torch.inference_mode()
def error(model, network, ids):
    """The largest difference in probability after `ids`, from transformers' uncached pass."""
    size = model.tokenizer.vocab_size
    expected = network(torch.tensor([ids]), use_cache=False).logits[0, -1, :size].softmax(0)
    return float((torch.tensor(model.predictor.predict([ids])[0][:size]).softmax(0) - expected).abs().max())
