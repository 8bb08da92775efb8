"""Load a transformers network safely, in float32, on the best device."""

import ctypes
import json
import platform
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES
from transformers.pytorch_utils import Conv1D

from playground.problems import Problem
from playground.resources import hub


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def fetch_network(name: str, progress: hub.Progress | None) -> Path:
    """Look at the configuration first, so that a model of the wrong kind costs no download."""
    path = hub.fetch(name, "config.json")
    try:
        config = json.loads(path.read_bytes())
        causal = MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.get(config["model_type"])
    except (ValueError, KeyError, TypeError) as error:
        raise _broken(name, error) from error
    if causal is None or causal not in (config.get("architectures") or [causal]):
        message = f"{name} is not a next-token model that transformers can run without remote code"
        raise Problem("not_causal", message, name=name)
    return hub.fetch_model(name, progress)


def load_network(name: str, folder: Path, device: str) -> tuple[Any, int]:
    """The network, and the size of its weights."""
    transformers.utils.logging.disable_progress_bar()
    try:
        # Left to itself transformers keeps bfloat16, which ties most of the top hundred logits.
        loaded: Any = transformers.AutoModelForCausalLM.from_pretrained(
            folder,
            dtype=torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
        network, report = loaded
        if report["missing_keys"]:
            raise ValueError(f"it has no weights for {min(report['missing_keys'])}")
        network = network.to(device).eval().requires_grad_(False)
    except Exception as error:  # safetensors, torch and transformers each raise their own.
        raise _broken(name, error) from error
    nbytes = sum(parameter.nbytes for parameter in network.parameters())
    if device == "cpu":
        _pack_weights(network)
    return network, nbytes


def _pack_weights(network: Any) -> None:
    """On x86, lay each weight matrix out for oneDNN once. Still float32, and about twice as fast."""
    if (
        torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512")
        or not torch.backends.mkldnn.is_available()
    ):
        return
    for name, module in list(network.named_modules()):
        if type(module) in (torch.nn.Linear, Conv1D) and module is not network.get_output_embeddings():
            network.set_submodule(name, _PackedLinear(module))
            module.weight = None
            _return_freed_memory()
    # The output layer is usually the embedding table again. Copy it only once the mapped weights file,
    # which counts as memory, has been let go.
    for parameter in network.parameters():
        parameter.data = parameter.data.clone()
    if type(head := network.get_output_embeddings()) is torch.nn.Linear:
        network.set_output_embeddings(_PackedLinear(head))
    _return_freed_memory()


def _return_freed_memory() -> None:
    """glibc would otherwise sit on the unpacked weights, hundreds of megabytes, for good."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


class _PackedLinear(torch.nn.Module):
    """These two operators are private to torch; its own compiler emits them for frozen CPU models."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        weight = layer.weight.T.contiguous() if isinstance(layer, Conv1D) else layer.weight
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight.data, 32)
        self.bias = layer.bias
        self.weight = torch.empty(0)  # Some architectures ask it for its dtype.

    def forward(self, x: torch.Tensor) -> Any:
        return torch.ops.mkldnn._linear_pointwise.default(x, self.packed, self.bias, "none", [], "")


def _broken(name: str, error: Exception) -> Problem:
    return Problem("broken_model", f"{name} could not be loaded: {error}", name=name, cause=str(error)[:200])
