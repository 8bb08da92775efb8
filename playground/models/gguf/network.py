"""The worker's side: a GGUF file's network in llama.cpp, and its key-value cache."""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from playground.models.gguf.outputs import Outputs, Shape
from playground.models.gguf.sequences import Plan
from playground.models.passes import most_logit_rows
from playground.problems import Problem
from playground.resources.gguf.files import Files, refused
from playground.runtime.cache import MB
from playground.runtime.memory import usable_memory
from playground.tokens.formats.gguf import binding

MOST_TOKENS_A_PASS = 512
_MOST_CELLS = 16_384
"""Every step looks at each cell's owner, so a larger cache would slow them all."""
_FEWEST_SEQUENCES, _RECURRENT_SEQUENCES = 64, 16
"""A sequence costs a row of logits, and a recurrent one tens of megabytes of state."""
_PLAIN_OUTPUT = {
    *("llama", "mistral3", "smollm3", "qwen2", "qwen2moe", "qwen3", "qwen3moe", "qwen35", "qwen35moe"),
    *("gemma", "gemma3", "phi3", "olmo2", "gpt2", "gpt-oss"),
}
"""Architectures whose logits are the output matrix times the final state, unless the file caps them.

For others, such as LFM2, llama.cpp gives either the state or the logits.
"""
_TOKENS_A_READING = 3
"""Reading the weights once takes about as long as computing so many tokens."""
_ABORTED = 2


class Restarted(Exception):
    """This process is new, so it lacks the keys and values that the plan counts on."""


class Network:
    def __init__(
        self, name: str, files: Files, window: int, cache_bytes: int, device: str | None, threads: int
    ) -> None:
        self._api = api = binding.library()
        on_gpu = device != "cpu" and bool(api.llama_supports_gpu_offload())
        if not on_gpu or sys.platform == "darwin":  # A Mac's GPU has no memory of its own.
            _check_memory(name, files.nbytes + cache_bytes)
        options: dict[str, object] = {"n_gpu_layers": -1 if on_gpu else 0}
        if on_gpu and device and ":" in device:
            options |= {"split_mode": api.LLAMA_SPLIT_MODE_NONE, "main_gpu": int(device.partition(":")[2])}
        self._model = binding.load(name, files, **options)
        self.shape = shape = self._measure(name, window, cache_bytes, "gpu" if on_gpu else "cpu")

        settings = api.llama_context_default_params()
        settings.n_ctx, settings.n_seq_max, settings.n_outputs_max = (
            shape.capacity,
            shape.sequences,
            shape.rows,
        )
        settings.n_batch = settings.n_ubatch = MOST_TOKENS_A_PASS
        settings.n_threads = settings.n_threads_batch = threads
        settings.kv_unified = settings.swa_full = True
        settings.offload_kqv = settings.op_offload = on_gpu
        settings.pooling_type = api.LLAMA_POOLING_TYPE_NONE
        if not (context := api.llama_init_from_model(self._model, settings)):
            raise refused(name, binding.first_error())
        self._context, self._memory = context, api.llama_get_memory(context)
        if not (self._memory and api.llama_get_causal_attn(context)):
            raise _not_causal(name)
        self._batch = api.llama_batch_init(MOST_TOKENS_A_PASS, 0, 1)
        head = shape.outputs * max(1, shape.width)
        self._few_rows = _TOKENS_A_READING * api.llama_model_n_params(self._model) // head
        """Their logits cost less than a second `llama_decode`."""
        self._passes = 0
        self._outputs: Outputs | None = None
        self._is_interrupted = api.ggml_abort_callback(lambda _: self._outputs and self._outputs.interrupted)

    def run(self, plan: Plan, number: int, path: Path, interruptible: bool) -> bool:
        """Do pass `number`, and write its rows to the `Outputs` at `path`. False if it was interrupted."""
        api = self._api
        if number == 0:
            api.llama_memory_clear(self._memory, False)
        elif number != self._passes:
            raise Restarted
        self._passes = number + 1
        self._outputs = outputs = self._outputs or Outputs(self.shape, path)
        for source, target, length in plan.copies:
            api.llama_memory_seq_rm(self._memory, target, -1, -1)
            if length:
                api.llama_memory_seq_cp(self._memory, source, target, 0, length)
        # llama.cpp asks after every operation, which would cost a small model's step a twentieth.
        callback = self._is_interrupted if interruptible else api.ggml_abort_callback()
        api.llama_set_abort_callback(self._context, callback, None)

        rows = [
            (sequence, start + n, token_id, n >= len(ids) - wanted)
            for sequence, start, ids, wanted in plan.segments
            for n, token_id in enumerate(ids)
        ]
        unwanted = [row for row in rows if not row[3]]
        # Asked for final states, llama.cpp computes logits for every row. So a prompt goes first, without.
        is_costly = len(unwanted) > self._few_rows or len(rows) > self.shape.rows
        if len(unwanted) == len(rows) or (self.shape.width and is_costly):
            finished = self._decode(unwanted, None) and self._decode([row for row in rows if row[3]], outputs)
        else:
            finished = self._decode(rows, outputs)
        self._report_oldest(outputs)
        return finished

    def cut(self, lengths: Sequence[tuple[int, int]]) -> None:
        """Shorten each of these sequences."""
        for sequence, length in lengths:
            self._api.llama_memory_seq_rm(self._memory, sequence, length or -1, -1)

    def _decode(self, rows: Sequence[tuple[int, int, int, bool]], outputs: Outputs | None) -> bool:
        api, batch, shape = self._api, self._batch, self.shape
        if not rows:
            return True
        with_states = bool(outputs and shape.width)
        api.llama_set_embeddings(self._context, with_states)
        for n, (sequence, position, token_id, wanted) in enumerate(rows):
            batch.seq_id[n][0], batch.n_seq_id[n], batch.pos[n] = sequence, 1, position
            batch.token[n], batch.logits[n] = token_id, wanted or with_states
        batch.n_tokens = len(rows)
        if (status := api.llama_decode(self._context, batch)) == _ABORTED:
            return False
        if status:
            cause = f"llama_decode returned {status}: {binding.first_error()}"
            raise Problem("model_failed", f"the model failed: {cause}", cause=cause)
        for place, n in enumerate(n for n, row in enumerate(rows) if row[3]):
            assert outputs
            logits = api.llama_get_logits_ith(self._context, n)
            outputs.logits[place] = np.ctypeslib.as_array(logits, (shape.outputs,))
            if with_states:
                hidden = api.llama_get_embeddings_ith(self._context, n)
                outputs.hidden[place] = np.ctypeslib.as_array(hidden, (shape.width,))
        return True

    def _report_oldest(self, outputs: Outputs) -> None:
        """Under sliding-window attention, a pass may take the cells that have left any sequence's window."""
        if self.shape.reach:
            oldest = self._api.llama_memory_seq_pos_min
            outputs.oldest[:] = [oldest(self._memory, n) for n in range(self.shape.sequences)]

    def _measure(self, name: str, window: int, cache_bytes: int, device: str) -> Shape:
        api, model = self._api, self._model
        metadata = binding.metadata(model)
        family = metadata["general.architecture"]
        pools = metadata.get(f"{family}.pooling_type", "0") != "0"
        if pools or api.llama_model_has_encoder(model) or api.llama_model_is_diffusion(model):
            raise _not_causal(name)

        outputs, width = (
            api.llama_vocab_n_tokens(api.llama_model_get_vocab(model)),
            api.llama_model_n_embd(model),
        )
        head = int(
            metadata.get(f"{family}.attention.key_length") or width // max(1, api.llama_model_n_head(model))
        )
        # Keys and values, of two bytes each.
        cell_bytes = 4 * api.llama_model_n_layer(model) * max(1, api.llama_model_n_head_kv(model)) * head
        recurrent = bool(api.llama_model_is_recurrent(model) or api.llama_model_is_hybrid(model))
        affordable = min(cache_bytes // 4 // (4 * outputs), api.llama_max_parallel_sequences())
        sequences = _RECURRENT_SEQUENCES if recurrent else max(_FEWEST_SEQUENCES, affordable)
        rows = min(max(sequences, most_logit_rows(outputs)), MOST_TOKENS_A_PASS)
        window = min(window, api.llama_model_n_ctx_train(model) or window)
        capacity = max(2 * window, MOST_TOKENS_A_PASS, min(cache_bytes // cell_bytes, _MOST_CELLS))
        changes = (
            float(metadata.get(f"{family}.{key}", 0)) for key in ("final_logit_softcapping", "logit_scale")
        )
        return Shape(
            window=window,
            outputs=outputs,
            width=width if family in _PLAIN_OUTPUT and not any(changes) else 0,
            sequences=sequences,
            rows=rows,
            capacity=capacity,
            reach=1 if recurrent else api.llama_model_n_swa(model),
            recurrent=recurrent,
            nbytes=api.llama_model_size(model) + capacity * cell_bytes + 2 * rows * 4 * outputs,
            device=device,
            file_type=api.llama_ftype_name(api.llama_model_ftype(model)).decode(),
            metadata=metadata,
        )


def _check_memory(name: str, needed: int) -> None:
    """The weights are mapped from the file, so too many would not fail: each step would read the disk."""
    if needed > (memory := usable_memory()):
        size, limit = needed // MB, memory // MB
        message = f"{name} needs {size:,} MB of memory, and this computer has {limit:,} MB"
        raise Problem("too_large_for_memory", message, name=name, size=size, limit=limit)


def _not_causal(name: str) -> Problem:
    return Problem("not_causal", f"{name} does not predict the next token", name=name)
