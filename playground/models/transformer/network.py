"""transformers' own network, of any architecture: with the pool, with packed weights, or layer by layer."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface
from transformers.pytorch_utils import Conv1D

from playground.models.transformer.attention import Layout
from playground.models.transformer.weights import Linear, Packer

_POOL_ATTENTION = "token_playground"


class NoSuchView(Exception):
    """This architecture has no stack of layers, or no attention, to show."""


class WithPool:
    """transformers' network, with its attention replaced by the pool's."""

    def __init__(self, network: Any) -> None:
        self.network = network
        network.set_attn_implementation(_POOL_ATTENTION)

    def forward(
        self, ids: Tensor, positions: Tensor, layout: Layout, wanted: Tensor | int
    ) -> tuple[Tensor, Tensor]:
        inputs = {"input_ids": ids[None], "position_ids": positions[None], "layout": layout}
        return logits_and_states(
            self.network, partial(self.network, **inputs, use_cache=False, logits_to_keep=wanted)
        )

    def by_layer(self, ids: Tensor, positions: Tensor, layout: Layout) -> Tensor:
        return logit_lens(self.network, lambda: self.forward(ids, positions, layout, 0)[0])


def _attend(
    module: Any,
    query: Tensor,  # (1, heads, rows, head size)
    key: Tensor,  # (1, key heads, rows, head size)
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    layout: Layout,
    scaling: float | None = None,
    **others: object,
) -> tuple[Tensor, None]:
    if attention_mask is not None or any(others.get(name) is not None for name in ("softcap", "s_aux")):
        raise NotImplementedError("the pool's attention has no biases, caps or sinks")
    query, key_and_value = query[0].transpose(0, 1), torch.cat((key, value), 1)[0].transpose(0, 1)
    scale = query.shape[2] ** -0.5 if scaling is None else scaling
    return layout.attend(module.layer_idx, query, key_and_value, scale).view(1, *query.shape), None


AttentionInterface.register(_POOL_ATTENTION, _attend)


def logits_and_states(network: Any, forward: Callable[[], Any]) -> tuple[Tensor, Tensor]:
    """The logits of `forward`, and the final hidden states that the output layer made them from.

    Each has a row a position. The states have no columns if the network has no such layer, or if it caps or
    scales that layer's output, as Gemma 2 does.
    """
    calls: list[tuple[tuple[Tensor, ...], Tensor]] = []
    with ExitStack() as hooks:
        if (layer := network.get_output_embeddings()) is not None:
            hooks.enter_context(layer.register_forward_hook(lambda _, *call: calls.append(call)))
        logits = forward().logits
    states = next((inputs[0] for inputs, output in calls if output is logits), logits[..., :0])
    return logits.flatten(0, 1), states.flatten(0, 1)


def last_attention(network: Any, tokens: int, forward: Callable[..., Any]) -> Tensor:
    """The last row of each attention matrix that `forward` reports."""
    usual = network.config._attn_implementation
    network.set_attn_implementation("eager")  # The fused kinds never form the weights.
    try:
        reported = getattr(forward(output_attentions=True, logits_to_keep=1), "attentions", None) or ()
    finally:
        network.set_attn_implementation(usual)
    rows = [weights[0, :, -1] for weights in reported if weights is not None and weights.dim() == 4]
    if len({len(row) for row in rows}) != 1 or any(row.shape[1] > tokens for row in rows):
        raise NoSuchView
    # A sliding window reports only the tokens that it still sees.
    return torch.stack([torch.nn.functional.pad(row, (tokens - row.shape[1], 0)) for row in rows])


def logit_lens(network: Any, forward: Callable[[], Tensor]) -> Tensor:
    """The last position's state after each layer, through the final norm and the output layer.

    What follows the last layer differs between architectures: norms, projections, scales and caps. So the
    states of all layers are handed on in place of the last layer's rows, and `forward` itself does the rest.
    """
    layers = _layers(network)
    states: list[Tensor] = []

    def record(rows: Tensor) -> Tensor:
        states.append(rows[..., -1:, :].clone())
        return torch.cat(states, -2) if len(states) == len(layers) else rows

    try:
        with _editing_outputs(layers, record):
            logits = forward()
    except RuntimeError:  # This network cannot change its number of rows, so each layer takes a pass.
        by_layer = []
        for state in states:
            with _editing_outputs(layers[-1:], state.expand_as):
                by_layer.append(forward()[-1])
        logits = torch.stack(by_layer)
    if not len(states) == len(logits) == len(layers):
        raise NoSuchView
    return logits


@contextmanager
def _editing_outputs(layers: Iterable[torch.nn.Module], edit: Callable[[Tensor], Tensor]) -> Iterator[None]:
    def hook(layer: object, inputs: object, output: Any) -> object:
        return (edit(output[0]), *output[1:]) if isinstance(output, tuple | list) else edit(output)

    with ExitStack() as hooks:
        for layer in layers:
            hooks.enter_context(layer.register_forward_hook(hook))
        yield


def _layers(network: Any) -> torch.nn.ModuleList:
    count = getattr(network.config.get_text_config(decoder=True), "num_hidden_layers", None)
    # The text model's come before any others.
    modules = (*network.get_decoder().modules(), *network.modules())
    lists = [module for module in modules if isinstance(module, torch.nn.ModuleList)]
    # A layer has submodules. Some networks also have a list of as many bare norms or matrices.
    stacks = [stack for stack in lists if len(stack) == count and any(stack[0].children())]
    if not stacks:
        raise NoSuchView
    return stacks[0]


@contextmanager
def called_linears(network: Any) -> Iterator[list[str]]:
    """The names of the linear layers that are called inside. Mamba only reads the weights of some."""
    names: list[str] = []
    with ExitStack() as hooks:
        for name, module in network.named_modules():
            if type(module) in (torch.nn.Linear, Conv1D):
                hooks.enter_context(
                    module.register_forward_pre_hook(lambda *_, name=name: names.append(name))
                )
        yield names


def pack(network: Any, names: list[str], packer: Packer, undo: ExitStack) -> None:
    """Replace the linear layers `names`, in a way that closing `undo` takes back."""

    def packed(layer: Any) -> Linear:
        return packer.linear(layer.weight.T if isinstance(layer, Conv1D) else layer.weight, layer.bias)

    layers = {name: network.get_submodule(name) for name in names}
    for (name, layer), linear in zip(layers.items(), packer.each(packed, layers.values()), strict=True):
        network.set_submodule(name, _Packed(linear, packer.device))
        undo.callback(network.set_submodule, name, layer)


class _Packed(torch.nn.Module):
    def __init__(self, linear: Linear, device: str) -> None:
        super().__init__()
        self.linear = linear
        self.weight = torch.empty(0, device=device)  # Some architectures ask it for its dtype.

    def forward(self, x: Tensor) -> Tensor:
        return self.linear(x)
