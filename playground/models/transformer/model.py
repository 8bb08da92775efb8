"""A Hugging Face causal language model as a predictor."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from playground.models.predictor import Context, Logits, Predictor, TokenScores
from playground.models.transformer.loading import best_device, fetch_network, load_network
from playground.models.transformer.passes import PlainPasses, PooledPasses, Query
from playground.problems import Problem, check_whole
from playground.resources.hub import Progress
from playground.runtime import work
from playground.runtime.cache import MB, Cache
from playground.runtime.engine import ENGINE, Runner, beside_the_engine
from playground.runtime.work import Urgency
from playground.tokens.tokenizer import FileTokenizer

_READ_AT_ONCE = 256


class Transformer(Predictor):
    def __init__(
        self, name: str, *, window: int, cache_mb: int, device: str | None, progress: Progress | None
    ) -> None:
        window, budget = check_whole("window", window, 4), check_whole("cache_mb", cache_mb, 1) * MB
        folder = fetch_network(name, progress)
        self.name = name
        self.tokenizer = FileTokenizer(name, (folder / "tokenizer.json").read_bytes())
        self.device = device or best_device()
        self._network, self.nbytes = beside_the_engine(lambda: load_network(name, folder, self.device))
        network = self._network

        config = network.config.get_text_config()
        self.window = min(window, getattr(config, "max_position_embeddings", None) or window)
        ends = [int(end) for end in np.ravel(config.eos_token_id if config.eos_token_id is not None else [])]
        self.end_ids = frozenset(ends)
        self.empty_id = next(i for i in (getattr(config, "bos_token_id", None), *ends, 0) if i is not None)

        vocabulary, self._rows = self.tokenizer.vocabulary, config.vocab_size
        if any(vocabulary.data[self._rows :]):
            raise Problem(
                "tokenizer_mismatch", f"{name}'s tokenizer has tokens that the model lacks", name=name
            )
        tokenless = [i for i in range(self._rows) if i >= len(vocabulary) or not vocabulary.pieces[i]]
        self._tokenless = torch.tensor(tokenless, dtype=torch.long, device=self.device)

        self._passes = ENGINE.call(lambda: _fastest_exact(network, self.window, budget * 5 // 8))
        if isinstance(self._passes, PooledPasses):
            self.cache_tokens = self._passes.tree.capacity
        self._memory = _LogitMemory(budget * 3 // 8)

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
        table: NDArray[np.float32] = self._network.get_input_embeddings().weight.cpu().numpy()
        return table[: self.tokenizer.vocab_size]

    def _query(self, ids: Context, position: int, reduce: Any) -> Query:
        self._check(ids)
        check_whole("context length", len(ids), 1, self.window)
        return Query(runner=self._passes, ids=ids, position=position, reduce=reduce)

    def _check(self, ids: Context) -> None:
        """One bad id would fail the whole batch that it joined."""
        for extreme in (min(ids, default=0), max(ids, default=0)):
            check_whole("token_id", extreme, 0, self._rows - 1)

    def _reading(self, ids: Context, logits: torch.Tensor, position: int) -> TokenScores:
        actual = torch.tensor(ids[position + 1 : position + 1 + len(logits)], device=self.device)
        logits.index_fill_(1, self._tokenless, -1e30)  # Finite, so that p log p is 0 and not NaN.
        surprisal, entropy = [], []
        for block, tokens in zip(logits.split(16), actual.split(16), strict=True):  # Fits the CPU's cache.
            log_p = block.log_softmax(1)
            surprisal.append(log_p.gather(1, tokens[:, None])[:, 0])
            entropy.append(log_p.exp().mul_(log_p).sum(1))
        return TokenScores(
            *(torch.cat(nats).cpu().double().numpy() / -math.log(2) for nats in (surprisal, entropy))
        )

    def _logits(self, logits: torch.Tensor, position: int) -> Logits:
        row = np.full(max(self._rows, self.tokenizer.vocab_size), -np.inf, np.float32)
        row[: self._rows] = logits[0].index_fill_(0, self._tokenless, -math.inf).cpu().numpy()
        row.flags.writeable = False
        return row


class _LogitMemory:
    """Three shelves, so that neither looking ahead nor a busy class pushes out what a slider needs."""

    def __init__(self, budget: int) -> None:
        self._on_screen: Cache[str | None, dict[Context, Logits]] = Cache(
            budget // 4, lambda shown: sum(logits.nbytes for logits in shown.values())
        )
        self._visited: Cache[Context, Logits] = Cache(budget * 5 // 8, lambda logits: logits.nbytes)
        self._explored: Cache[Context, Logits] = Cache(budget // 8, lambda logits: logits.nbytes)

    def get(self, context: Context) -> Logits | None:
        for shelf in (self._visited, self._on_screen.get(work.current().owner) or {}, self._explored):
            if (logits := shelf.get(context)) is not None:
                return logits
        return None

    def keep(self, contexts: Sequence[Context], logits: list[Logits]) -> list[Logits]:
        doing, pairs = work.current(), dict(zip(contexts, logits, strict=True))
        for context, row in pairs.items():
            (self._visited if doing.urgency is Urgency.NOW else self._explored).put(context, row)
        if doing.urgency is Urgency.NOW and 0 < len(pairs) <= 2:
            self._on_screen.put(doing.owner, pairs)
        return logits


@torch.inference_mode()
def _fastest_exact(network: Any, window: int, budget: int) -> Runner:
    """Use the pool only if it gives what the network's own attention gives."""
    config = network.config.get_text_config()
    probe = tuple(range(2, 10))[:window]
    plain = network(torch.tensor([probe], device=network.device), use_cache=True)

    # A short probe cannot reveal these: attention that is local or capped, or positions rescaled by length.
    limits = ("sliding_window", "attention_chunk_size", "original_max_position_embeddings")
    reach = min(getattr(config, key, None) or window for key in limits)
    if reach < window or getattr(config, "attn_logit_softcapping", None):
        return PlainPasses(network)

    own_attention = network.config._attn_implementation
    try:
        shapes = [(layer.keys.shape[1], layer.keys.shape[3]) for layer in plain.cache.layers]
        token_bytes = sum(2 * heads * size * 4 for heads, size in shapes)
        pooled = PooledPasses(network, shapes, max(budget // token_bytes, window + window // 2))
        for length in (len(probe) // 2, len(probe)):
            query = Query(runner=pooled, ids=probe[:length], position=length - 1, reduce=lambda z, _: z[0])
            pooled.advance([query], shared=False, interrupted=lambda: False)
            torch.testing.assert_close(query.answers[0], plain.logits[0, length - 1], atol=2e-3, rtol=1e-5)
    except Exception:  # Any architecture may fail here in its own way, and still run plainly.
        network.set_attn_implementation(own_attention)
        return PlainPasses(network)
    return pooled
