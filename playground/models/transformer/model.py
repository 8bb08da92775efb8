"""A Hugging Face causal language model as a predictor."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from playground.models.predictor import Context, Logits, Predictor, TokenScores
from playground.models.transformer.chat_template import load_chat_template
from playground.models.transformer.loading import Checkpoint
from playground.models.transformer.logit_cache import LogitCache
from playground.models.transformer.passes import NoSuchView, Query
from playground.models.transformer.paths import fastest_exact
from playground.problems import Problem, check_whole
from playground.runtime.cache import MB
from playground.runtime.engine import ENGINE
from playground.runtime.memory import return_freed_memory
from playground.runtime.work import Progress
from playground.tokens.loading import load_tokenizer

_READ_AT_ONCE = 256


class Transformer(Predictor):
    def __init__(
        self, name: str, *, window: int, cache_mb: int, device: str | None, progress: Progress | None
    ) -> None:
        window, budget = check_whole("window", window, 4), check_whole("cache_mb", cache_mb, 1) * MB
        checkpoint = Checkpoint(name, progress)
        config = checkpoint.config
        self.name, self.revision = name, checkpoint.revision
        self.tokenizer = load_tokenizer(name)
        self.chat_template = load_chat_template(name, checkpoint.folder)
        self.window = min(window, checkpoint.longest or window)
        self.end_ids = frozenset(checkpoint.end_ids)
        starts = (getattr(config, "bos_token_id", None), *checkpoint.end_ids, 0)
        self.empty_id = next(start for start in starts if start is not None)

        vocabulary, self._rows = self.tokenizer.vocabulary, config.vocab_size
        if any(vocabulary.data[self._rows :]):
            message = f"{name}'s tokenizer has tokens that the model lacks"
            raise Problem("tokenizer_mismatch", message, name=name)
        tokenless = [i for i in range(self._rows) if i >= len(vocabulary) or not vocabulary.pieces[i]]
        self._tokenless = np.array(tokenless, np.int64)

        self._logit_budget = budget * 3 // 8
        with checkpoint.reading():
            running = ENGINE.load(lambda: fastest_exact(checkpoint, self.window, budget * 5 // 8, device))
        return_freed_memory()
        self._passes, self._embeddings, self.path = running.passes, running.embeddings, running.path
        self.nbytes = running.nbytes + self.tokenizer.nbytes
        self.cache_tokens = self._passes.capacity
        self.clear_caches()

    @property
    def cached_bytes(self) -> int:
        table = self._float32_embeddings
        copied = 0 if table is None or table is self._embeddings else table.nbytes
        return self._passes.cached_bytes + self._memory.nbytes + copied

    def clear_caches(self) -> None:
        self._passes.clear()
        self._memory = LogitCache(self._logit_budget)
        self._float32_embeddings: torch.Tensor | None = None

    def predict(self, contexts: Sequence[Context]) -> list[Logits]:
        found = {context: self._memory.get(context) for context in contexts}
        missing = [context for context, logits in found.items() if logits is None]
        if missing:
            queries = [self._query(context, len(context) - 1, self._logits) for context in missing]
            found.update(zip(missing, (answers[0] for answers in ENGINE.run(queries)), strict=True))
        return self._memory.keep(contexts, [logits for c in contexts if (logits := found[c]) is not None])

    def read(self, ids: Context, first: int) -> Iterator[TokenScores]:
        return self.read_each([(ids, first)])

    def read_each(self, windows: Iterable[tuple[Context, int]]) -> Iterator[TokenScores]:
        """Short windows share a pass, since a pass of a few tokens costs nearly as much as one of dozens."""
        batch: list[Query] = []
        for ids, first in windows:
            self._check(ids)
            for start in range(first, len(ids), _READ_AT_ONCE):
                end = min(start + _READ_AT_ONCE, len(ids))
                batch.append(self._query(ids[: end - 1], start - 1, partial(self._reading, ids)))
                if sum(len(query.ids) for query in batch) >= _READ_AT_ONCE:
                    yield from chain.from_iterable(ENGINE.run(batch))
                    batch = []
        if batch:
            yield from chain.from_iterable(ENGINE.run(batch))

    def knows(self, context: Context) -> bool:
        return self._memory.get(context) is not None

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
        last = self.predict([context])[0]
        if logits is not None:
            rows = np.stack([self._by_id(row) for row in logits])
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

    def _query(self, ids: Context, position: int, reduce: Any) -> Query:
        self._check_context(ids)
        return Query(runner=self._passes, ids=ids, position=position, reduce=reduce)

    def _check_context(self, ids: Context) -> None:
        self._check(ids)
        check_whole("context length", len(ids), 1, self.window)

    def _check(self, ids: Context) -> None:
        """One bad id would fail the whole batch that it joined."""
        for extreme in (min(ids, default=0), max(ids, default=0)):
            check_whole("token_id", extreme, 0, self._rows - 1)

    def _reading(self, ids: Context, logits: torch.Tensor, position: int) -> TokenScores:
        actual = torch.tensor(ids[position + 1 : position + 1 + len(logits)], device=logits.device)
        tokenless = torch.from_numpy(self._tokenless).to(logits.device)
        logits.index_fill_(1, tokenless, -1e30)  # Finite, so that p log p is 0 and not NaN.
        surprisal, entropy = [], []
        for block, tokens in zip(logits.split(16), actual.split(16), strict=True):  # Fits the CPU's cache.
            log_p = block.log_softmax(1)
            surprisal.append(log_p.gather(1, tokens[:, None])[:, 0])
            entropy.append(log_p.exp().mul_(log_p).sum(1))
        return TokenScores(
            *(torch.cat(nats).cpu().double().numpy() / -math.log(2) for nats in (surprisal, entropy))
        )

    def _logits(self, logits: torch.Tensor, position: int) -> Logits:
        return self._by_id(logits[0].cpu().numpy())

    def _by_id(self, logits: NDArray[np.float32]) -> NDArray[np.float32]:
        """A read-only copy, which does not keep its whole batch in memory. Ids with no token are at -inf."""
        row = np.empty(max(self._rows, self.tokenizer.vocab_size), np.float32)
        row[: self._rows] = logits
        row[self._rows :] = row[self._tokenless] = -np.inf
        row.flags.writeable = False
        return row
