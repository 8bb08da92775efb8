"""GGUF files, written on the spot: from a transformers folder, or with random weights."""

import hashlib
import json
import math
from importlib.util import find_spec

import numpy as np
import pytest

needs_llama_cpp = pytest.mark.skipif(
    not (find_spec("llama_cpp") and find_spec("gguf")),
    reason="GGUF tests need llama.cpp: pip install -r benchmarks/requirements.txt (it compiles)",
)
SMALL = {"layers": 2, "width": 64, "inner": 128, "heads": 2, "key_heads": 1, "head": 32, "vocabulary": 320}
FOUR_BILLION = {
    **{"layers": 36, "width": 2560, "inner": 9728, "heads": 32, "key_heads": 8, "head": 128},
    "vocabulary": 151_936,
}
"""Qwen3-4B's shape."""
WORDS = ["▁", *"abcdefghijklmnopqrstuvwxyz", "▁a", "at", "▁c", "▁cat", "猫", "<b>", "</s>"]
_NORMAL, _UNKNOWN, _CONTROL, _USER_DEFINED, _UNUSED, _BYTE = range(1, 7)


def convert(folder, path, dtype, *, with_tokenizer=True, **options):
    """A Llama or Qwen3 checkpoint with matrices of `dtype`. The tokenizer must be SmolLM2's."""
    import gguf
    from safetensors.torch import load_file

    config = json.loads((folder / "config.json").read_text())
    family, layers = config["model_type"], config["num_hidden_layers"]
    head = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
    writer = gguf.GGUFWriter(path, family, **options)
    sizes = [config[key] for key in ("hidden_size", "intermediate_size", "num_attention_heads")]
    _add_shape(writer, layers, *sizes, config["num_key_value_heads"], head, config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config.get("rope_parameters", config)["rope_theta"])
    writer.add_file_type({"float32": 0, "float16": 1}[dtype])
    if with_tokenizer:
        _add_smol_tokenizer(writer, folder, config)
    else:
        writer.add_tokenizer_model("no_vocab")

    architecture = {"llama": gguf.MODEL_ARCH.LLAMA, "qwen3": gguf.MODEL_ARCH.QWEN3}[family]
    names = gguf.get_tensor_name_map(architecture, layers)
    for name, tensor in load_file(folder / "model.safetensors").items():
        if family == "llama" and name.endswith(("q_proj.weight", "k_proj.weight")):
            # Its Llama rotates neighbouring entries together, where transformers pairs a head's two halves.
            tensor = tensor.unflatten(0, (-1, 2, head // 2)).transpose(1, 2).flatten(0, 2)
        array = tensor.float().numpy().astype(dtype if tensor.dim() == 2 else "float32", copy=False)
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), array)
    return _finish(writer)


def write_random(path, family="llama", shape=SMALL, *, quantised=False, keys=None, **options):
    """A "llama", a "qwen3", a "gemma3" with local attention or a partly recurrent "lfm2".

    Its tokenizer is SentencePiece BPE over `WORDS`. `keys` are more metadata. Returns the first file.
    """
    import gguf

    writer, generator = gguf.GGUFWriter(path, family, **options), np.random.default_rng(0)
    layers, width, inner, heads, key_heads, head, vocabulary = shape.values()
    by_layer = [key_heads * (layer % 2) for layer in range(layers)] if family == "lfm2" else key_heads
    _add_shape(writer, layers, width, inner, heads, by_layer, head, vocabulary)
    writer.add_context_length(4096)
    writer.add_layer_norm_rms_eps(1e-6)
    writer.add_file_type(2 if quantised else 0)
    _add_sentencepiece(writer, vocabulary)
    own = {"gemma3": {"gemma3.attention.sliding_window": 8}, "lfm2": {"lfm2.shortconv.l_cache": 3}}
    for key, value in (own.get(family, {}) | (keys or {})).items():
        {str: writer.add_string, int: writer.add_uint32, float: writer.add_float32}[type(value)](key, value)

    made = {}

    def matrix(name, rows, columns, gain=1.0):
        spread = gain / math.sqrt(columns)
        if not quantised:
            return writer.add_tensor(
                f"{name}.weight", generator.normal(0, spread, (rows, columns)).astype("f")
            )
        if (rows, columns) not in made:  # A block of Q4_0 is a float16 scale and 32 numbers from -8 to 7.
            blocks = made[rows, columns] = generator.integers(0, 256, (rows, columns // 32, 18), np.uint8)
            signs = generator.choice([-1, 1], (*blocks.shape[:2], 1))
            blocks[..., :2] = (signs * spread / 4.6).astype(np.float16).view(np.uint8)
        data = made[rows, columns].reshape(rows, -1)
        return writer.add_tensor(f"{name}.weight", data, raw_dtype=gguf.GGMLQuantizationType.Q4_0)

    def norms(size, *names):
        for name in names:
            writer.add_tensor(f"{name}.weight", np.ones(size, "f"))

    matrix("token_embd", vocabulary, width)
    if not quantised:  # Qwen3-4B ties it to the embeddings.
        matrix("output", vocabulary, width, gain=3)
    norms(width, "token_embd_norm" if family == "lfm2" else "output_norm")
    for layer in range(layers):
        at = f"blk.{layer}."
        norms(width, f"{at}attn_norm", f"{at}ffn_norm")
        matrices = {"ffn_gate": (inner, width), "ffn_up": (inner, width), "ffn_down": (width, inner)}
        if family == "lfm2" and layer % 2 == 0:
            matrices |= {"shortconv.in_proj": (3 * width, width), "shortconv.out_proj": (width, width)}
            matrices |= {"shortconv.conv": (width, 3)}
        else:
            matrices |= {"attn_q": (heads * head, width), "attn_output": (width, heads * head)}
            matrices |= {"attn_k": (key_heads * head, width), "attn_v": (key_heads * head, width)}
            if family != "llama":
                norms(head, f"{at}attn_q_norm", f"{at}attn_k_norm")
        if family == "gemma3":
            norms(width, f"{at}post_attention_norm", f"{at}post_ffw_norm")
        for name, size in matrices.items():
            matrix(at + name, *size)
    return _finish(writer)


def add_to_ollama(store, manifest, **layers):
    """As `ollama pull` would. `manifest` is host/namespace/model/tag, and each layer is bytes."""
    listed = []
    (store / "blobs").mkdir(parents=True, exist_ok=True)
    for kind, data in layers.items():
        digest = hashlib.sha256(data).hexdigest()
        (store / "blobs" / f"sha256-{digest}").write_bytes(data)
        media_type = f"application/vnd.ollama.image.{kind}"
        listed.append({"mediaType": media_type, "digest": f"sha256:{digest}", "size": len(data)})
    path = store / "manifests" / manifest
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"schemaVersion": 2, "layers": listed or None}))


def _add_shape(writer, layers, width, inner, heads, key_heads, head, vocabulary):
    writer.add_vocab_size(vocabulary)
    writer.add_block_count(layers)
    writer.add_embedding_length(width)
    writer.add_feed_forward_length(inner)
    writer.add_head_count(heads)
    writer.add_head_count_kv(key_heads)
    writer.add_key_length(head)
    writer.add_value_length(head)


def _add_smol_tokenizer(writer, folder, config):
    spec = json.loads((folder / "tokenizer.json").read_bytes())
    ids, special = spec["model"]["vocab"], {token["id"] for token in spec["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(ids, key=ids.get))
    writer.add_token_types([_CONTROL if n in special else _NORMAL for n in range(len(ids))])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in spec["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    if template := json.loads((folder / "tokenizer_config.json").read_bytes()).get("chat_template"):
        writer.add_chat_template(template)


def _add_sentencepiece(writer, size):
    """The last few ids have no token."""
    kinds = {"<unk>": _UNKNOWN, "<bos>": _CONTROL, "<eos>": _CONTROL}
    kinds |= {f"<0x{byte:02X}>": _BYTE for byte in range(256)}
    kinds |= {word: _USER_DEFINED if word.startswith("<") else _NORMAL for word in WORDS}
    kinds |= {f"▁w{n}": _NORMAL for n in range(size - len(kinds) - 8)}
    kinds |= {f"[PAD{n}]": _UNUSED for n in range(len(kinds), size)}
    writer.add_tokenizer_model("llama")
    writer.add_token_list(list(kinds))
    writer.add_token_types(list(kinds.values()))
    writer.add_token_scores([-float(n) for n in range(size)])


def _finish(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return writer.format_shard_names(writer.path)[0]
