"""A Llama, Qwen2 or Qwen3 network, in full.

Each token becomes a vector, its state. Every layer adds two things to that state: what attention
gathers from the tokens before it, and what a feed-forward network makes of it alone. After the last
layer, one matrix turns the state into a logit for each token of the vocabulary.

transformers computes the same with several times as many operations. The weights and the rotary
tables are taken from its network. A row is one token; the rows of a pass may belong to many contexts,
which matters only to attention (`attention.py`).
"""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import silu

from playground.models.transformer.attention import Layout
from playground.models.transformer.weights import Linear, Packer

FAMILY = ("llama", "qwen2", "qwen3")


class Llama:
    def __init__(self, network: Any, packer: Packer, window: int) -> None:
        decoder = network.model
        self.embeddings = decoder.embed_tokens.weight.to(packer.device, copy=True)  # (vocabulary, width)
        self.rotations = rotations(decoder.rotary_emb, window).to(packer.device)
        self.layers = packer.each(lambda layer: Layer(layer, packer), decoder.layers)
        self.norm = RMSNorm(decoder.norm.weight, decoder.norm.variance_epsilon, packer)
        self.output = joined([network.lm_head], packer)

    def forward(
        self, ids: Tensor, positions: Tensor, layout: Layout, wanted: Tensor
    ) -> tuple[Tensor, Tensor]:
        """For the `wanted` rows, the next token's logits and the final states that they come from."""
        x, rotation = self.embeddings[ids].float(), self.rotations[positions]  # x: (rows, width)
        *earlier, last = self.layers
        for layer in earlier:
            x = layer.transform(layer.attend(x, rotation, layout))
        x = last.attend(x, rotation, layout)[wanted]  # From here on, no row affects another.
        states = self.norm(last.transform(x))  # (wanted, width)
        return self.output(states), states

    def by_layer(self, ids: Tensor, positions: Tensor, layout: Layout) -> Tensor:
        """The logit lens: what the last row would predict if each layer were the last."""
        x, rotation = self.embeddings[ids].float(), self.rotations[positions]
        states = []
        for layer in self.layers:
            x = layer.transform(layer.attend(x, rotation, layout))
            states.append(x[-1])
        return self.output(self.norm(torch.stack(states)))


class Layer:
    def __init__(self, source: Any, packer: Packer) -> None:
        self.attention = Attention(source.self_attn, packer)
        self.feed_forward = FeedForward(source.mlp, packer)
        self.attention_norm, self.feed_forward_norm = (
            RMSNorm(norm.weight, norm.variance_epsilon, packer)
            for norm in (source.input_layernorm, source.post_attention_layernorm)
        )

    def attend(self, x: Tensor, rotation: Tensor, layout: Layout) -> Tensor:
        return self.attention(self.attention_norm(x), rotation, layout).add_(x)

    def transform(self, x: Tensor) -> Tensor:
        return self.feed_forward(self.feed_forward_norm(x)).add_(x)


class Attention:
    """Each head of a token asks with a query, and averages the values of the tokens whose keys match it.

    Several query heads share one key head and its value head.
    """

    def __init__(self, source: Any, packer: Packer) -> None:
        self.layer, self.head_size, self.scale = source.layer_idx, source.head_dim, source.scaling
        self.heads, self.key_heads = source.config.num_attention_heads, source.config.num_key_value_heads

        # Entries i and i + half of a query or key are rotated together, so they are put side by side.
        # The product of a query and a key does not depend on the order of their entries.
        order = torch.arange((self.heads + 2 * self.key_heads) * self.head_size).view(-1, self.head_size)
        paired = torch.arange(self.head_size).view(2, -1).T.flatten()
        order[: -self.key_heads] = order[: -self.key_heads, paired]
        self.query_key_value = joined([source.q_proj, source.k_proj, source.v_proj], packer, order.flatten())
        self.output = joined([source.o_proj], packer)

        self.head_norm = None
        if hasattr(source, "q_norm"):  # Qwen3
            weights = [source.q_norm.weight] * self.heads + [source.k_norm.weight] * self.key_heads
            self.head_norm = RMSNorm(torch.stack(weights)[:, paired], source.q_norm.variance_epsilon, packer)

    def __call__(self, x: Tensor, rotation: Tensor, layout: Layout) -> Tensor:
        heads = self.query_key_value(x).view(x.shape[0], -1, self.head_size)  # queries, keys, values
        query_and_key = heads[:, : -self.key_heads]
        if self.head_norm:
            query_and_key.copy_(self.head_norm(query_and_key))
        query_and_key.view(torch.complex64).mul_(rotation)
        query, key_and_value = heads.split_with_sizes((self.heads, 2 * self.key_heads), 1)
        return self.output(layout.attend(self.layer, query, key_and_value, self.scale))


class FeedForward:
    """SwiGLU: widen the state twice, let one result gate the other, and narrow it again."""

    def __init__(self, source: Any, packer: Packer) -> None:
        self.gate_and_up = joined([source.gate_proj, source.up_proj], packer)
        self.down = joined([source.down_proj], packer)

    def __call__(self, x: Tensor) -> Tensor:
        gate, up = self.gate_and_up(x).chunk(2, 1)
        return self.down(silu(gate, inplace=True).mul_(up))


class RMSNorm:
    """weight * x / sqrt(mean(x²) + ε), which is weight * √n * x / sqrt(|x|² + nε) in fewer operations."""

    def __init__(self, weight: Tensor, epsilon: float, packer: Packer) -> None:
        n = weight.shape[-1]
        self.weight = packer.float32(weight) * math.sqrt(n)
        self.least_length = packer.float32(torch.tensor(math.sqrt(n * epsilon)))

    def __call__(self, x: Tensor) -> Tensor:
        length = torch.linalg.vector_norm(x, 2, -1, True).hypot_(self.least_length)
        return (x * self.weight).div_(length)


def rotations(source: Any, window: int) -> Tensor:
    """cos θ + i sin θ for each position and pair of entries: (window, 1, head size / 2).

    A pair, read as a complex number, turns by an angle that grows with the token's position, each pair at
    its own speed. The product of a query and a key then depends only on how far apart they are.
    """
    cos, sin = source(torch.empty(0), torch.arange(window)[:, None])
    return torch.complex(cos, sin).chunk(2, 2)[0].contiguous()


def joined(sources: list[Any], packer: Packer, order: Tensor | slice = slice(None)) -> Linear:
    """Linear layers that read the same input are one layer, with their outputs side by side in `order`."""
    weight = torch.cat([source.weight for source in sources]) if len(sources) > 1 else sources[0].weight
    if sources[0].bias is None:
        return packer.linear(weight[order], None)
    return packer.linear(weight[order], torch.cat([source.bias for source in sources])[order])
