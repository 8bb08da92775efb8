"""Merge a peft adapter into its base network, which then runs as any other does."""

import re
import warnings
from pathlib import Path
from typing import Any

import peft
import torch
from peft.tuners.tuners_utils import BaseTunerLayer
from safetensors import safe_open

from playground.models.transformer.probe import Disagreement, Probe, ReadsAhead
from playground.problems import Problem
from playground.resources.tuned import ADAPTER_WEIGHTS

_EMBEDDINGS = re.compile(r"\.(embed_tokens|wte|embed_in|word_embeddings|lm_head)(\.base_layer)?\.weight$")


class Adapter:
    def __init__(self, name: str, folder: Path) -> None:
        self.name, self.folder = name, folder
        config = self._config = peft.PeftConfig.from_pretrained(str(folder))
        # The first two add inputs rather than change weights. X-LoRA would fetch further adapters itself.
        if config.is_prompt_learning or config.is_adaption_prompt or config.peft_type == peft.PeftType.XLORA:
            raise self._not_mergeable()

    @property
    def is_causal(self) -> bool:
        return self._config.task_type in (None, peft.TaskType.CAUSAL_LM)

    @property
    def vocab_size(self) -> int | None:
        """An adapter that was trained with added tokens holds the whole of the resized embeddings."""
        with safe_open(self.folder / ADAPTER_WEIGHTS, "pt") as file:
            keys = filter(_EMBEDDINGS.search, file.keys())
            return next((file.get_slice(key).get_shape()[0] for key in keys), None)

    def merge_into(self, network: Any) -> Any:
        """`network` is in float32, since rounding the sums to half width would change the probabilities."""
        if rows := self.vocab_size:
            network.resize_token_embeddings(rows, mean_resizing=False)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "(?s).*(tie_word_embeddings|tied)")  # `_untie` sees to that.
            tuned = peft.PeftModel.from_pretrained(
                network, self.folder, config=self._config, torch_device="cpu", strict_adapter_check="error"
            )
            try:
                unmerged = Probe(tuned)
                _untie(network)
                merged = tuned.merge_and_unload()
                unmerged.check_network(merged)
            except (Disagreement, ReadsAhead, NotImplementedError):
                raise self._not_mergeable() from None
        return merged

    def _not_mergeable(self) -> Problem:
        kind = peft.PeftType(self._config.peft_type).value
        message = f"{self.name} is an adapter ({kind}) that cannot be merged into its base's weights"
        return Problem("not_mergeable", message, name=self.name, kind=kind)


def _untie(network: Any) -> None:
    """The embeddings and the output layer may share one matrix. A change to one must not reach the other."""
    for layer in (network.get_input_embeddings(), network.get_output_embeddings()):
        if isinstance(layer, BaseTunerLayer):
            inner: Any = layer.get_base_layer()
            inner.weight = torch.nn.Parameter(inner.weight.clone())
