"""A model's files, and transformers' network made from them. No code that comes from the hub is run."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
import transformers
from safetensors import safe_open
from transformers.models.auto import modeling_auto

from playground.models.chat_template import ChatTemplate
from playground.models.transformer.chat_template import load_chat_template
from playground.models.transformer.hub_kernels import without_hub_kernels
from playground.models.transformer.probe import ReadsAhead
from playground.problems import Problem
from playground.resources import hub, tuned
from playground.runtime.engine import ENGINE
from playground.runtime.work import Progress
from playground.tokens.formats import files
from playground.tokens.loading import download_tokenizer

if TYPE_CHECKING:
    from playground.models.transformer.adapters import Adapter

_HALF_TYPES = {"BF16": torch.bfloat16, "F16": torch.float16}
_LENGTH_LIMITS = ("max_position_embeddings", "max_seq_len", "max_target_positions")
"""What architectures call the most tokens that they can read."""
_COUNTS_FROM_PADDING = ("roberta", "camembert", "data2vec-text", "xmod")
"""These families number their positions from just after the padding id."""
_SAMPLING = ("temperature", "top_k", "top_p", "min_p", "repetition_penalty")
_COPY_TOKENIZER = (
    "import sys, transformers as t; t.AutoTokenizer.from_pretrained(sys.argv[1]).save_pretrained(sys.argv[2])"
)


class Checkpoint:
    def __init__(self, name: str, progress: Progress | None) -> None:
        self.name = name
        _check_kind(tuned.fetch_base_name(name) if tuned.is_adapter(name) else name)
        self._tokenizer_holder, self._tokenizer_folder = _fetch_tokenizer(name)
        self.folder, adapter = tuned.fetch_weights(name, progress)
        if (self.folder / tuned.ADAPTER_CONFIG).is_file():
            message = (
                f"{name} holds an adapter and whole weights, which may include it; keep them in two folders"
            )
            raise Problem("adapter_beside_weights", message, name=name)
        self._folders = [self.folder, adapter] if adapter else [self.folder]
        with self.reading():
            self._adapter = adapter and _open_adapter(name, adapter)
            self._whole_config = transformers.AutoConfig.from_pretrained(self.folder, trust_remote_code=False)
            self.config: Any = self._whole_config.get_text_config(decoder=True)
            if self._adapter:
                self.config.vocab_size = self._adapter.vocab_size or self.config.vocab_size
            paths = (folder / "generation_config.json" for folder in reversed(self._folders))
            self._generation: Any = next(
                (json.loads(path.read_bytes()) for path in paths if path.is_file()), {}
            )
            self.end_ids = self._end_ids()

    def chat_template(self) -> ChatTemplate | None:
        """It goes with the tokenizer, whose special tokens it names."""
        return load_chat_template(self._tokenizer_holder, self._tokenizer_folder)

    @property
    def recommended(self) -> dict[str, float]:
        """The sampling settings that its makers ship."""
        given = {name: self._generation.get(name) for name in _SAMPLING}
        return {
            name: value
            for name, value in given.items()
            if type(value) in (int, float) and math.isfinite(value)
        }

    @property
    def longest(self) -> int | None:
        """The most tokens that the network can read, if it has a limit."""
        limits = [limit for key in _LENGTH_LIMITS if (limit := getattr(self.config, key, None) or 0) > 0]
        skips = any(family in self.config.model_type for family in _COUNTS_FROM_PADDING)
        return min(limits) - (self.config.pad_token_id + 1 if skips else 0) if limits else None

    @property
    def revision(self) -> str:
        folders = [*self._folders, self._tokenizer_folder]
        return hub.revision(path for folder in folders for path in sorted(folder.iterdir()) if path.is_file())

    def load_as_stored(self) -> Any:
        """transformers' network with its weights mapped from the file, which is quick and copies nothing."""
        if (dtype := torch.float32 if self._adapter else self._stored_dtype()) is torch.float32:
            return self.load(dtype)
        _ = transformers.MODEL_FOR_CAUSAL_LM_MAPPING[type(self.config)]  # The import is the slow part.
        # Meanwhile transformers makes `dtype` the default of every thread, so no pass may be running.
        return ENGINE.call(lambda: self.load(dtype))

    def load(self, dtype: torch.dtype) -> Any:
        """transformers' network, on the CPU."""
        transformers.utils.logging.disable_progress_bar()
        with without_hub_kernels():
            loaded: Any = transformers.AutoModelForCausalLM.from_pretrained(
                self.folder,
                dtype=dtype,
                use_safetensors=True,
                trust_remote_code=False,
                attn_implementation=None,  # A configuration can name a kernel on the hub for these two.
                experts_implementation=None,
                output_loading_info=True,
            )
        network, report = loaded
        if report["missing_keys"]:
            raise ValueError(f"it has no weights for {min(report['missing_keys'])}")
        if self._adapter:
            network = self._adapter.merge_into(network)
        return network.eval().requires_grad_(False)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Whatever goes wrong inside is put down to the model's files."""
        try:
            yield
        except ReadsAhead:
            raise _not_causal(self.name) from None
        except Problem:
            raise
        except Exception as error:  # safetensors, torch and transformers each raise their own.
            raise _broken(self.name, error) from error

    def _stored_dtype(self) -> torch.dtype:
        """The narrowest type that holds every weight. The configuration's word for it can be wrong."""
        types: set[str] = set()
        for path in self.folder.glob("*.safetensors"):
            with safe_open(path, "pt") as file:
                types |= {file.get_slice(key).get_dtype() for key in file.keys()}  # noqa: SIM118 - not a dict
        return _HALF_TYPES.get(types.pop(), torch.float32) if len(types) == 1 else torch.float32

    def _end_ids(self) -> list[int]:
        """The configuration's own come first."""
        given = [getattr(config, "eos_token_id", None) for config in (self.config, self._whole_config)]
        given.append(self._generation.get("eos_token_id"))
        return [int(end) for ends in given if ends is not None for end in np.ravel(ends)]


def _fetch_tokenizer(name: str) -> tuple[str, Path]:
    """The name and the folder of what holds the model's tokenizer."""
    try:
        download_tokenizer(name)
    except Problem as problem:
        if problem.code != "no_tokenizer" or not hub.is_folder(name):
            raise
        command = f'python -c "{_COPY_TOKENIZER}" BASE "{Path(name).expanduser()}"'
        message = (
            f"{name} has no tokenizer. Give it that of BASE, the model that it was tuned from:\n{command}"
        )
        raise Problem("model_without_tokenizer", message, name=name, command=command) from None
    holder, vocabulary = files.locate(name)
    hub.fetch_optional(holder, ["chat_template.jinja"])
    return holder, vocabulary.parent


def _open_adapter(name: str, folder: Path) -> "Adapter":
    from playground.models.transformer.adapters import Adapter  # Importing peft takes a second.

    if not (adapter := Adapter(name, folder)).is_causal:
        raise _not_causal(name)
    return adapter


def _check_kind(name: str) -> None:
    """Look at the configuration first, so that a model of the wrong kind costs no download."""
    path = hub.fetch(name, "config.json")
    try:
        config = json.loads(path.read_bytes())
        is_causal = _is_causal(config)
        if ".safetensors" not in config.get("transformers_weights", ".safetensors"):
            raise ValueError("its configuration names a pickle as its weights")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise _broken(name, error) from error
    if not is_causal:
        raise _not_causal(name)


def _is_causal(config: dict[str, Any]) -> bool:
    """transformers goes by `model_type`. `architectures` shows whether the weights were made for that job."""
    if not (causal := modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.get(kind := config["model_type"])):
        return False
    # A model that also sees images, as Qwen3.5 is published, has a text model that runs without them.
    fitting: set[object] = {causal, modeling_auto.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES.get(kind)}
    if not (kind in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES or config.get("is_encoder_decoder")):
        fitting.add(modeling_auto.MODEL_MAPPING_NAMES.get(kind))  # Saved without its head, as GPT2Model is.
    has_own_code = "auto_map" in config  # Its class of another name may compute something else.
    return any(
        saved in fitting or (saved.endswith("ForCausalLM") and not has_own_code)
        for saved in config.get("architectures") or [causal]
    )


def _not_causal(name: str) -> Problem:
    message = f"{name} is not a next-token model that transformers can run without remote code"
    return Problem("not_causal", message, name=name)


def _broken(name: str, error: Exception) -> Problem:
    return Problem("broken_model", f"{name} could not be loaded: {error}", name=name, cause=str(error)[:200])
