"""llama.cpp on the same weights, through the C interface of llama-cpp-python."""

import ctypes

import numpy as np


class LlamaCpp:
    """Keys and values have the weights' type. `flash` attention is quicker, and less exact."""

    def __init__(self, path, dtype, threads, *, flash):
        import llama_cpp

        self._api, self._dtype, self._threads, self._flash = llama_cpp, dtype, threads, flash
        self._silence = llama_cpp.llama_log_callback(lambda *_: None)
        llama_cpp.llama_log_set(self._silence, ctypes.c_void_p())
        llama_cpp.llama_backend_init()
        self._model = llama_cpp.llama_model_load_from_file(
            bytes(path), llama_cpp.llama_model_default_params()
        )
        self._size = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(self._model))
        self._batch = llama_cpp.llama_batch_init(2048, 0, 1)
        self._context, self._read = None, []

    def prepare(self, sequences, length):
        """Make room for so many contexts, of up to `length` tokens."""
        api = self._api
        if self._context:
            api.llama_free(self._context)
        options = api.llama_context_default_params()
        options.n_seq_max, options.n_ctx = sequences, sequences * length
        options.n_threads = options.n_threads_batch = self._threads
        options.type_k = options.type_v = api.GGML_TYPE_F32 if self._dtype == "float32" else api.GGML_TYPE_F16
        # Forty at once is quickest with one cache for all under flash attention, and else with one each.
        options.flash_attn_type, options.kv_unified = int(self._flash), self._flash
        self._context, self._read = api.llama_init_from_model(self._model, options), [()] * sequences

    def predict(self, contexts):
        """Each context continues the one that was in its place before, or else replaces it."""
        api, batch, row, last_rows = self._api, self._batch, 0, []
        for sequence, ids in enumerate(contexts):
            if ids[: len(self._read[sequence])] != self._read[sequence]:
                api.llama_memory_seq_rm(api.llama_get_memory(self._context), sequence, -1, -1)
                self._read[sequence] = ()
            for position in range(len(self._read[sequence]), len(ids)):
                batch.token[row], batch.pos[row] = ids[position], position
                batch.n_seq_id[row], batch.seq_id[row][0] = 1, sequence
                batch.logits[row] = position == len(ids) - 1
                row += 1
            self._read[sequence] = ids
            last_rows.append(row - 1)
        batch.n_tokens = row
        if status := api.llama_decode(self._context, batch):
            raise RuntimeError(f"llama_decode returned {status}")
        logits = (api.llama_get_logits_ith(self._context, row) for row in last_rows)
        return [np.ctypeslib.as_array(pointer, (self._size,)).copy() for pointer in logits]
