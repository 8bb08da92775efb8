"""A model's files, and transformers' network made from them. No code that comes from the hub is run."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import safe_open
from transformers.models.auto import modeling_auto

from playground.models.transformer.hub_kernels import without_hub_kernels
from playground.models.transformer.probe import ReadsAhead
from playground.problems import Problem
from playground.resources import hub
from playground.runtime.engine import ENGINE
from playground.runtime.work import Progress
from playground.tokens.loading import download_tokenizer

_HALF_TYPES = {"BF16": torch.bfloat16, "F16": torch.float16}
_LENGTH_LIMITS = ("max_position_embeddings", "max_seq_len", "max_target_positions")
"""What architectures call the most tokens that they can read."""
_COUNTS_FROM_PADDING = ("roberta", "camembert", "data2vec-text", "xmod")
"""These families number their positions from just after the padding id."""


class Checkpoint:
    def __init__(self, name: str, progress: Progress | None) -> None:
        self.name = name
        _check_kind(name)
        download_tokenizer(name)
        self.folder = hub.fetch_model(name, progress)
        with self.reading():
            self._whole_config = transformers.AutoConfig.from_pretrained(self.folder, trust_remote_code=False)
            self.config: Any = self._whole_config.get_text_config(decoder=True)
            self.end_ids = self._end_ids()

    @property
    def longest(self) -> int | None:
        """The most tokens that the network can read, if it has a limit."""
        limits = [limit for key in _LENGTH_LIMITS if (limit := getattr(self.config, key, None) or 0) > 0]
        skips = any(family in self.config.model_type for family in _COUNTS_FROM_PADDING)
        return min(limits) - (self.config.pad_token_id + 1 if skips else 0) if limits else None

    @property
    def revision(self) -> str:
        """Changes when a file does."""
        stats = {path.name: path.stat() for path in sorted(self.folder.iterdir()) if path.is_file()}
        return repr([(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats.items()])

    def load_as_stored(self) -> Any:
        """transformers' network with its weights mapped from the file, which is quick and copies nothing."""
        if (dtype := self._stored_dtype()) is torch.float32:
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
        return network.eval().requires_grad_(False)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Whatever goes wrong inside is put down to the model's files."""
        try:
            yield
        except ReadsAhead:
            raise _not_causal(self.name) from None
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
        path = self.folder / "generation_config.json"
        generation = json.loads(path.read_bytes()) if path.is_file() else {}
        given = [getattr(config, "eos_token_id", None) for config in (self.config, self._whole_config)]
        given.append(generation.get("eos_token_id"))
        return [int(end) for ends in given if ends is not None for end in np.ravel(ends)]


def _check_kind(name: str) -> None:
    """Look at the configuration first, so that a model of the wrong kind costs no download."""
    path = hub.fetch(name, "config.json")
    try:
        config = json.loads(path.read_bytes())
        causal = modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.get(config["model_type"])
        # A model that also sees images, as Qwen3.5 is published, has a text model that runs without them.
        with_images = modeling_auto.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES.get(config["model_type"])
        is_causal = causal and {causal, with_images} & set(config.get("architectures") or [causal])
    except (ValueError, KeyError, TypeError) as error:
        raise _broken(name, error) from error
    if not is_causal:
        raise _not_causal(name)


def _not_causal(name: str) -> Problem:
    message = f"{name} is not a next-token model that transformers can run without remote code"
    return Problem("not_causal", message, name=name)


def _broken(name: str, error: Exception) -> Problem:
    return Problem("broken_model", f"{name} could not be loaded: {error}", name=name, cause=str(error)[:200])
