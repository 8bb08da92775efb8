"""A GGUF file as a predictor. Its logits are llama.cpp's own, over the whole vocabulary."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import attrgetter, call
from typing import Any

import numpy as np
import psutil
from numpy.typing import NDArray

from playground.models.batched import BatchedPredictor
from playground.models.chat_template import ChatTemplate
from playground.models.gguf.network import Network
from playground.models.gguf.passes import LlamaCppPasses
from playground.models.prediction import Context, Logits
from playground.models.predictor import ExecutionPath
from playground.problems import Problem
from playground.resources.gguf.files import fetch
from playground.runtime.cores import usable_cores
from playground.runtime.engine import in_parallel
from playground.runtime.work import Progress
from playground.tokens.formats.gguf import binding
from playground.tokens.formats.gguf.tokenizer import GgufTokenizer

_SETTINGS = {
    "temperature": ("temp", "temperature"),
    "top_k": ("top_k", "top_k"),
    "top_p": ("top_p", "top_p"),
    "min_p": ("min_p", "min_p"),
    "repetition_penalty": ("penalty_repeat", "repeat_penalty"),
}
"""What the file and Ollama call each of the sampler's settings."""


class Gguf(BatchedPredictor):
    def __init__(
        self, name: str, window: int, cache_bytes: int, device: str | None, progress: Progress | None
    ) -> None:
        """`cache_bytes` is for keys and values, which get room for two windows at least."""
        binding.check_installed(name)
        files = fetch(name, progress)
        network = partial(Network, name, files, window, cache_bytes, device, threads())
        loads: list[Callable[[], Any]] = [
            partial(binding.start_worker, name, network),
            partial(GgufTokenizer, name, files),
        ]
        worker, tokenizer = in_parallel(call, loads, len(loads))
        shape = worker.call(attrgetter("shape"))
        super().__init__(name, tokenizer, shape.window, shape.outputs)
        self._passes = LlamaCppPasses(name, worker, shape)
        self.revision, self.cache_tokens = files.revision, shape.capacity
        self.nbytes = shape.nbytes + tokenizer.nbytes
        self.path = ExecutionPath("llama.cpp", _short(shape.file_type), shape.device)
        self.quantisation = "" if self.path.weights in ("F32", "F16", "BF16") else self.path.weights

        self.end_ids, roles = tokenizer.end_ids, tokenizer.roles
        self.empty_id = roles.get("bos_token", roles.get("eos_token", 0))
        names = {role: tokenizer.vocabulary.pieces[token_id] for role, token_id in roles.items()}
        template = ChatTemplate.of(name, shape.metadata.get("tokenizer.chat_template"), names)
        self.chat_template = template and replace(template, system=files.system or template.system)
        given = {
            setting: files.settings.get(in_ollama, shape.metadata.get(f"general.sampling.{in_file}"))
            for setting, (in_file, in_ollama) in _SETTINGS.items()
        }
        self.recommended = {
            setting: int(value) if setting == "top_k" else float(value)
            for setting, value in given.items()
            if re.fullmatch(r"\d+" if setting == "top_k" else r"\d+\.?\d*", str(value))
        }

    def embeddings(self) -> NDArray[np.float32]:
        raise self._no_insides()

    def by_layer(self, context: Context) -> Logits:
        raise self._no_insides()

    def attention(self, context: Context) -> NDArray[np.floating]:
        raise self._no_insides()

    def _no_insides(self) -> Problem:
        message = f"llama.cpp gives only the output of {self.name}, not its layers, attention or embeddings"
        return Problem("no_insides", message, name=self.name)


def threads() -> int:
    """One a physical core: llama.cpp's threads wait for each other, so two on one core only slow it."""
    return min(usable_cores(), psutil.cpu_count(logical=False) or usable_cores())


def _short(file_type: str) -> str:
    """llama.cpp says "Q4_K - Medium" of a Q4_K_M file, and "all F32" of an F32 one."""
    name = file_type.removeprefix("(guessed) ").removeprefix("all ")
    return re.sub(r"_K - ([SML])\w+", r"_K_\1", name).split(" ")[0]
