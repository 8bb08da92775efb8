"""Choose the fastest way to run a network that gives the untouched network's probabilities.

Each way is tried on a probe, and gives way to the next if it is missing, raises or disagrees.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

from playground.models.predictor import ExecutionPath
from playground.models.transformer import llama
from playground.models.transformer.attention import Pool, Shape
from playground.models.transformer.cached import CachedPasses, UncachedPasses, has_only_attention
from playground.models.transformer.loading import Checkpoint
from playground.models.transformer.network import WithPool, called_linears, pack
from playground.models.transformer.pooled import PooledNetwork, PooledPasses
from playground.models.transformer.probe import Probe
from playground.models.transformer.weights import Form, Packer, Plain, forms_for
from playground.runtime.cores import usable_cores
from playground.runtime.engine import ENGINE

_log = logging.getLogger(__name__)
TorchPasses = PooledPasses | UncachedPasses


@dataclass(frozen=True)
class Running:
    """A network that is ready to answer."""

    passes: TorchPasses
    path: ExecutionPath
    embeddings: Tensor
    nbytes: int


def default_device() -> str:
    """Never MPS: torch can crash the process there, and a crash cannot fall back to the CPU."""
    return "cuda" if torch.cuda.is_available() else "cpu"


def fastest_exact(checkpoint: Checkpoint, window: int, budget: int, device: str | None) -> Running:
    """`budget` is in bytes, for keys and values."""

    def on_gpu(device: str) -> Running | None:
        try:
            torch.ones(1, device=device).cpu()  # A broken driver shows before any weights are read.
            return _Search(checkpoint, window, budget, device).fastest()
        except Exception as error:
            _log.warning("%s: using the CPU, since %s failed: %s", checkpoint.name, device, str(error))
            return None

    ENGINE.call(_limit_threads)
    # Only the engine's thread may touch a GPU, so other models wait while one is loaded onto it.
    device = device or ENGINE.call(default_device)
    if device != "cpu" and (running := ENGINE.call(partial(on_gpu, device))):
        return running
    return _Search(checkpoint, window, budget, "cpu").fastest()


def _limit_threads() -> None:
    """torch starts a thread for each of the host's cores, even in a container that may use only two."""
    if torch.get_num_threads() > usable_cores():
        torch.set_num_threads(usable_cores())


@dataclass(frozen=True)
class _Search:
    checkpoint: Checkpoint
    window: int
    budget: int
    device: str

    def fastest(self) -> Running:
        config = self.checkpoint.config
        is_llama = config.model_type in llama.FAMILY and config.hidden_act == "silu"
        return (is_llama and self._attends_to_all() and self._our_llama()) or self._transformers_network()

    def _our_llama(self) -> Running | None:
        network = self.checkpoint.load_as_stored()
        probe = Probe(network, self.window)
        for forms in self._choices_of_forms():
            with self._trying(f"our Llama with {forms[0].name} weights"):
                own = llama.Llama(network, packer := Packer(forms, self.device), self.window)
                probe.check(passes := self._pooled(own, probe))
                path = ExecutionPath("lean", packer.main_form, self.device)
                return Running(passes, path, own.embeddings, packer.nbytes + own.embeddings.nbytes)
        return None

    def _transformers_network(self) -> Running:
        network = self.checkpoint.load(torch.float32)
        with called_linears(network) as linears:
            probe = Probe(network, self.window)
        kind, passes = self._passes(network.to(self.device), probe)
        packer = self._pack(network, linears, lambda: probe.check(passes))
        for parameter in network.parameters():
            parameter.data = parameter.data.clone()  # So that the weights file need not stay mapped.
        nbytes = packer.nbytes + sum(parameter.nbytes for parameter in network.parameters())
        path = ExecutionPath(kind, packer.main_form, self.device)
        return Running(passes, path, network.get_input_embeddings().weight, nbytes)

    def _passes(self, network: Any, probe: Probe) -> tuple[str, TorchPasses]:
        passes: TorchPasses
        fits_pool = _has_uniform_layers(probe.cache, self.checkpoint.config) and self._attends_to_all()
        if fits_pool and network.is_backend_compatible():
            with self._trying("the pool") as undo:
                undo.callback(network.set_attn_implementation, network.config._attn_implementation)
                probe.check(passes := self._pooled(WithPool(network), probe))
                return "pooled", passes
        if probe.cache is not None and not self._rescales_positions():
            for can_crop in (True, False) if has_only_attention(probe.cache) else (False,):
                with self._trying("transformers' cache", logging.DEBUG):
                    probe.check(passes := CachedPasses(network, self.budget, can_crop=can_crop))
                    return "cached", passes
        passes = UncachedPasses(network)
        probe.check(passes)
        _log.warning("%s has no usable cache, so each step reads the whole text", self.checkpoint.name)
        return "uncached", passes

    def _pack(self, network: Any, linears: list[str], check: Callable[[], None]) -> Packer:
        for forms in self._choices_of_forms()[:-1]:  # The last is the form that the weights already have.
            with self._trying(f"{forms[0].name} weights") as undo:
                pack(network, linears, packer := Packer(forms, self.device), undo)
                check()
                return packer
        return Packer([Plain], self.device)

    def _pooled(self, network: PooledNetwork, probe: Probe) -> PooledPasses:
        _, key_heads, _, head_size = probe.cache.layers[0].keys.shape
        shape = Shape(
            len(probe.cache.layers), self.checkpoint.config.num_attention_heads, key_heads, head_size
        )
        new_pool = partial(Pool, shape, self.budget, self.window, self.device)
        return PooledPasses(network, new_pool, self.checkpoint.config.vocab_size)

    def _choices_of_forms(self) -> list[list[Form]]:
        forms = forms_for(self.device)
        return [forms[first:] for first in range(len(forms))]

    def _attends_to_all(self) -> bool:
        """A short probe cannot reveal attention that is local or capped, or positions rescaled by length."""
        config = self.checkpoint.config
        reach = [
            getattr(config, key, None) or self.window for key in ("sliding_window", "attention_chunk_size")
        ]
        capped = getattr(config, "attn_logit_softcapping", None)
        return min(reach) >= self.window and not capped and not self._rescales_positions()

    def _rescales_positions(self) -> bool:
        """LongRoPE rotates every position by other angles past some length, so cached keys would be wrong."""
        rope = getattr(self.checkpoint.config, "rope_parameters", None) or {}
        is_long = rope.get("rope_type") == "longrope" or "long_mscale" in rope
        return is_long and int(rope["original_max_position_embeddings"]) < self.window

    @contextmanager
    def _trying(self, what: str, level: int = logging.WARNING) -> Iterator[ExitStack]:
        """If the block fails, undo what it has registered, say why, and go on after it."""
        undo = ExitStack()
        try:
            yield undo
        except Exception as error:  # Any architecture, processor or version of torch may fail in its own way.
            undo.close()
            cause = f"{type(error).__name__}: {error}"[:200]
            _log.log(level, "%s: not using %s on %s (%s)", self.checkpoint.name, what, self.device, cause)


def _has_uniform_layers(cache: Any, config: Any) -> bool:
    """Whether every layer keeps keys and values, all of one shape, and nothing else."""
    if not (has_only_attention(cache) and all(layer.is_initialized for layer in cache.layers)):
        return False
    if len(cache.layers) > config.num_hidden_layers:  # Some layers run twice, and would overwrite their keys.
        return False
    return len({held.shape for layer in cache.layers for held in (layer.keys, layer.values)}) == 1
