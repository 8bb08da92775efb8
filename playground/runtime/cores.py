"""How many cores this process may use. In a container, the system reports all of the host's."""

import os
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def usable_cores() -> int:
    """The least of the machine's cores, the process's affinity, and its cgroup's CPU quota."""
    import joblib  # It takes a tenth of a second, which most commands need not spend.

    return int(joblib.cpu_count())


def limit_library_threads() -> None:
    """Size the pools of `tokenizers` and of NumPy's BLAS, in a server and in its worker processes."""
    for variable in ("RAYON_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, str(usable_cores()))
    # NumPy's BLAS is called from many requests at once. Forty descents sharing its pool take five times as
    # long as each on its own thread, and the pool would compete with the engine's.
    for blas in ThreadpoolController().select(user_api="blas").lib_controllers:
        if "torch" not in blas.filepath:
            blas.set_num_threads(1)
