"""A Hugging Face causal language model as a predictor."""

import math
import weakref
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray

from playground.models.batched import BatchedPredictor
from playground.models.passes import Query
from playground.models.prediction import Context, TokenScores
from playground.models.transformer.loading import Checkpoint
from playground.models.transformer.network import NoSuchView
from playground.models.transformer.paths import TorchPasses, fastest_exact
from playground.problems import Problem
from playground.runtime.engine import ENGINE
from playground.runtime.memory import return_freed_memory
from playground.runtime.work import Progress
from playground.tokens.loading import load_tokenizer


class Transformer(BatchedPredictor):
    _passes: TorchPasses

    def __init__(
        self, name: str, window: int, cache_bytes: int, device: str | None, progress: Progress | None
    ) -> None:
        """`cache_bytes` is for keys and values."""
        checkpoint = Checkpoint(name, progress)
        config = checkpoint.config
        window = min(window, checkpoint.longest or window)
        super().__init__(name, load_tokenizer(name), window, config.vocab_size)
        self.revision = checkpoint.revision
        self.chat_template = checkpoint.chat_template()
        self.recommended = checkpoint.recommended
        self.end_ids = frozenset(checkpoint.end_ids)
        starts = (getattr(config, "bos_token_id", None), *checkpoint.end_ids, 0)
        self.empty_id = next(start for start in starts if start is not None)

        with checkpoint.reading():
            running = ENGINE.load(lambda: fastest_exact(checkpoint, window, cache_bytes, device))
        return_freed_memory()
        self._passes, self._embeddings, self.path = running.passes, running.embeddings, running.path
        self.nbytes = running.nbytes + self.tokenizer.nbytes
        self.cache_tokens = self._passes.capacity
        self._float32_embeddings: torch.Tensor | None = None
        if running.path.device != "cpu":
            weakref.finalize(self, ENGINE.release, vars(self)).atexit = False

    @property
    def cached_bytes(self) -> int:
        table = self._float32_embeddings
        copied = 0 if table is None or table is self._embeddings else table.nbytes
        return super().cached_bytes + copied

    def clear_caches(self) -> None:
        super().clear_caches()
        self._float32_embeddings = None

    def embeddings(self) -> NDArray[np.float32]:
        def widen() -> torch.Tensor:
            if (table := self._float32_embeddings) is None:
                table = self._float32_embeddings = self._embeddings.cpu().float()
            return table

        table: NDArray[np.float32] = ENGINE.call(widen).numpy()
        return table[: self.tokenizer.vocab_size]

    def by_layer(self, context: Context) -> NDArray[np.float32]:
        """The logit lens: (layers, vocabulary). The last row is `predict`'s."""
        logits = self._view(context, self._passes.by_layer)
        last = self.next_logits([context])[0]
        if logits is not None:
            rows = self._by_id(logits)
            # Passes of different sizes round differently. More than that means the lens misread the network.
            if np.allclose(rows[-1], last, atol=1e-2):
                rows[-1] = last
                return rows
        raise Problem("unusual_layers", f"{self.name}'s layers cannot be read one by one", name=self.name)

    def attention(self, context: Context) -> NDArray[np.float32]:
        """What the last position attends to: (layers that have attention, heads, tokens)."""
        if (weights := self._view(context, self._passes.attention)) is None:
            raise Problem(
                "unusual_attention", f"{self.name} has no attention weights to show", name=self.name
            )
        return weights

    def _view(self, context: Context, view: Callable[[Context], torch.Tensor]) -> NDArray[np.float32] | None:
        """The earlier tokens go through the queue, in chunks, so that the view itself is one step."""
        self._check_context(context)
        if before := context[:-1]:
            ENGINE.run([Query(runner=self._passes, ids=before, position=len(before))])
        try:
            return ENGINE.call(lambda: view(context).cpu().numpy())
        except NoSuchView:
            return None

    def _to_numpy(self, array: torch.Tensor) -> NDArray[np.float32]:
        return array.cpu().numpy()

    def _scores(self, logits: torch.Tensor, actual: Context) -> TokenScores:
        """`TokenScores.of`, on all cores or on the GPU."""
        targets = torch.tensor(actual, device=logits.device)
        tokenless = torch.from_numpy(self._tokenless).to(logits.device)
        logits.index_fill_(1, tokenless, -1e30)  # Finite, so that p log p is 0 and not NaN.
        surprisal, entropy = [], []
        for block, tokens in zip(logits.split(16), targets.split(16), strict=True):  # Fits the CPU's cache.
            log_p = block.log_softmax(1)
            surprisal.append(log_p.gather(1, tokens[:, None])[:, 0])
            entropy.append(log_p.exp().mul_(log_p).sum(1))
        return TokenScores(
            *(torch.cat(nats).cpu().double().numpy() / -math.log(2) for nats in (surprisal, entropy))
        )
