"""A Llama, Qwen2 or Qwen3 network, in full.

Each token becomes a vector, its state. Every layer adds two things to that state: what attention
gathers from the tokens before it, and what a feed-forward network makes of it alone. After the last
layer, one matrix turns the state into a logit for each token of the vocabulary.

transformers computes the same with several times as many operations. The weights and the rotary
tables are taken from its network. A row is one token; the rows of a pass may belong to many contexts,
which matters only to attention (`attention.py`).
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import rms_norm, silu

from playground.models.transformer.attention import Layout
from playground.models.transformer.weights import Packer

FAMILY = ("llama", "qwen2", "qwen3")
Angles = tuple[Tensor, Tensor]
"""The cosines and sines of each row's rotations: (rows, 1, head size)."""


class Lean:
    def __init__(self, network: Any, packer: Packer, window: int) -> None:
        decoder = network.model
        self.output = joined(packer, network.lm_head)
        self.embeddings = decoder.embed_tokens.weight.to(packer.device, copy=True)  # (vocabulary, width)
        self.rotary = Rotary(decoder.rotary_emb, packer, window)
        self.layers = [Layer(layer, packer) for layer in decoder.layers]
        self.norm = RMSNorm(decoder.norm, packer)

    def logits(self, ids: Tensor, positions: Tensor, layout: Layout, wanted: Tensor) -> Tensor:
        """The next token's logits after each of the `wanted` rows: (wanted, vocabulary)."""
        x, angles = self.embeddings[ids].float(), self.rotary.at(positions)  # x: (rows, width)
        for layer in self.layers:
            x = layer(x, angles, layout)
        return self.predict(x[wanted])

    def by_layer(self, ids: Tensor, positions: Tensor, layout: Layout) -> Tensor:
        """The logit lens: what the last row would predict if each layer were the last."""
        x, angles = self.embeddings[ids].float(), self.rotary.at(positions)
        states = []
        for layer in self.layers:
            x = layer(x, angles, layout)
            states.append(x[-1])
        return self.predict(torch.stack(states))

    def predict(self, states: Tensor) -> Tensor:
        logits: Tensor = self.output(self.norm(states))
        return logits


class Layer:
    def __init__(self, source: Any, packer: Packer) -> None:
        self.attention_norm = RMSNorm(source.input_layernorm, packer)
        self.attention = Attention(source.self_attn, packer)
        self.feed_forward_norm = RMSNorm(source.post_attention_layernorm, packer)
        self.feed_forward = FeedForward(source.mlp, packer)

    def __call__(self, x: Tensor, angles: Angles, layout: Layout) -> Tensor:
        x = x + self.attention(self.attention_norm(x), angles, layout)
        return x + self.feed_forward(self.feed_forward_norm(x))


class Attention:
    """Each head of a token asks with a query, and averages the values of the tokens whose keys match it.

    Several query heads share one key and value head.
    """

    def __init__(self, source: Any, packer: Packer) -> None:
        self.layer, self.head_size, self.scale = source.layer_idx, source.head_dim, source.scaling
        self.heads, self.key_heads = source.config.num_attention_heads, source.config.num_key_value_heads
        self.query_key_value = joined(packer, source.q_proj, source.k_proj, source.v_proj)
        self.output = joined(packer, source.o_proj)
        self.query_norm, self.key_norm = (  # Only Qwen3 has these.
            RMSNorm(getattr(source, name), packer) if hasattr(source, name) else None
            for name in ("q_norm", "k_norm")
        )

    def __call__(self, x: Tensor, angles: Angles, layout: Layout) -> Tensor:
        projected = self.query_key_value(x).view(len(x), -1, self.head_size)
        query, key, value = projected.split((self.heads, self.key_heads, self.key_heads), 1)
        if self.query_norm and self.key_norm:
            query, key = self.query_norm(query), self.key_norm(key)
        query, key = rotate(query, angles), rotate(key, angles)
        gathered = layout.attend(self.layer, query, key, value, self.scale)  # (rows, heads, head size)
        result: Tensor = self.output(gathered.flatten(1))
        return result


class FeedForward:
    """SwiGLU: widen the state twice, let one result gate the other, and narrow it again."""

    def __init__(self, source: Any, packer: Packer) -> None:
        self.gate_and_up = joined(packer, source.gate_proj, source.up_proj)
        self.down = joined(packer, source.down_proj)

    def __call__(self, x: Tensor) -> Tensor:
        gate, up = self.gate_and_up(x).chunk(2, 1)
        result: Tensor = self.down(silu(gate).mul_(up))
        return result


class RMSNorm:
    """Scale a vector to a root mean square of 1, then each of its entries by a learned weight."""

    def __init__(self, source: Any, packer: Packer) -> None:
        self.weight, self.epsilon = packer.float32(source.weight), source.variance_epsilon

    def __call__(self, x: Tensor) -> Tensor:
        return rms_norm(x, self.weight.shape, self.weight, self.epsilon)


class Rotary:
    """Positions enter as rotations: each pair of a query's or key's entries turns at a speed of its own.

    The product of a query and a key then depends on how far apart they are, not on where they are.
    """

    def __init__(self, source: Any, packer: Packer, window: int) -> None:
        cos, sin = (table[0] for table in source(torch.empty(0), torch.arange(window)[None]))
        first, second = sin.chunk(2, 1)
        self.cos, self.signed_sin = packer.float32(cos), packer.float32(torch.cat((-first, second), 1))

    def at(self, positions: Tensor) -> Angles:
        return self.cos[positions, None], self.signed_sin[positions, None]


def rotate(x: Tensor, angles: Angles) -> Tensor:
    """(a, b) becomes (a cos - b sin, b cos + a sin), for a in a head's first half and b in its second."""
    cos, signed_sin = angles
    return (x * cos).addcmul_(x.roll(x.shape[2] // 2, 2), signed_sin)


def joined(packer: Packer, *sources: Any) -> torch.nn.Module:
    """Linear layers that read the same input are one layer, with their outputs side by side."""
    weight = sources[0].weight if len(sources) == 1 else torch.cat([source.weight for source in sources])
    bias = None if sources[0].bias is None else torch.cat([source.bias for source in sources])
    return packer.linear(weight, bias)
