"""What the untouched network says about a few tokens, and whether another way of running it agrees."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding, linear
from torch.overrides import TorchFunctionMode

from playground.models.passes import Passes, Query
from playground.models.prediction import Context

_MOST_ERROR_IN_PROBABILITY, _MOST_ERROR_IN_LOGITS = 1e-4, 2e-3
_LENGTH = 10


class Disagreement(Exception):
    """A path's figures are not those of the untouched network."""


class ReadsAhead(Exception):
    """What the network says after a token depends on later tokens, as BERT's does. Its scores would cheat."""


class Probe:
    """Two contexts that start alike, run by transformers in float32 on the CPU."""

    @torch.inference_mode()
    def __init__(self, network: Any, window: int = _LENGTH) -> None:
        size, length = network.config.get_text_config().vocab_size, min(_LENGTH, window)
        self._trunk = tuple((3 + 7 * n) % size for n in range(length))
        self._branch = (self._trunk[0], *reversed(self._trunk[1:]))
        self.cache: Any = None
        """The network's own, which shows what kinds of layer it has."""
        ids = torch.tensor([self._trunk, self._branch])
        with _InFloat32():
            try:
                output = network(input_ids=ids, use_cache=True)
                self.cache = output.cache
            except Exception:  # Some networks have no standard cache, or fail to make it.
                output = network(input_ids=ids, use_cache=False)
        self._logits = dict(zip((self._trunk, self._branch), output.logits, strict=True))
        in_trunk, in_branch = output.logits[:, 0]  # After the one token that they share.
        if not torch.allclose(in_trunk, in_branch, atol=_MOST_ERROR_IN_LOGITS, rtol=1e-5):
            raise ReadsAhead

    def check(self, passes: Passes) -> None:
        """Read a prompt, take a step, read on beside another context, then step in both at once."""
        trunk, branch, last = self._trunk, self._branch, len(self._trunk) - 1
        self._ask(passes, [(trunk, 0, last // 2)])
        self._ask(passes, [(trunk, last // 2, last // 2 + 1)])
        self._ask(passes, [(trunk, last // 2 + 1, last), (branch, last - 1, last)])
        self._ask(passes, [(trunk, last, last + 1), (branch, last, last + 1)])
        passes.clear()

    @torch.inference_mode()
    def check_network(self, network: Any) -> None:
        """Another float32 network of transformers'."""
        for ids, expected in self._logits.items():
            _compare(network(input_ids=torch.tensor([ids]), use_cache=False).logits[0], expected)

    def _ask(self, passes: Passes, spans: Sequence[tuple[Context, int, int]]) -> None:
        queries = [Query(runner=passes, ids=ids[:end], position=first) for ids, first, end in spans]
        while waiting := [query for query in queries if not query.result.done()]:
            passes.advance(waiting, shared=False, interrupted=lambda: False)
        for query, (ids, first, end) in zip(queries, spans, strict=True):
            _compare(torch.cat(query.answers).cpu(), self._logits[ids][first:end])


def _compare(logits: Tensor, expected: Tensor) -> None:
    error = float((logits.softmax(1) - expected.softmax(1)).abs().max())
    close = torch.allclose(logits, expected, atol=_MOST_ERROR_IN_LOGITS, rtol=1e-5)
    if not (close and error <= _MOST_ERROR_IN_PROBABILITY):
        in_logits = float((logits - expected).abs().max())
        raise Disagreement(f"probabilities are off by {error:.1g}, and logits by {in_logits:.1g}")


class _InFloat32(TorchFunctionMode):
    """Widens each weight as it is used, so that a float32 pass needs no float32 copy of the whole network."""

    def __torch_function__(
        self, function: Callable[..., Any], types: object, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if function is linear:
            args = [tensor if tensor is None else tensor.float() for tensor in args]
        result = function(*args, **(kwargs or {}))
        return result.float() if function is embedding else result
