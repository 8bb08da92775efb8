"""What the worker tells the server: the network's shape once, and each pass's rows through shared memory."""

import mmap
import weakref
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Shape(NamedTuple):
    window: int
    outputs: int
    width: int
    """Of the final hidden state, or 0 if it is not given."""
    sequences: int
    rows: int
    """The most rows of logits in one pass."""
    capacity: int
    reach: int
    recurrent: bool
    nbytes: int
    device: str
    file_type: str
    metadata: dict[str, str]


class Outputs:
    """A file that both processes map. Through a pipe, a row of logits would cost a millisecond."""

    def __init__(self, shape: Shape, path: Path) -> None:
        layout = np.dtype(
            [
                ("logits", np.float32, (shape.rows, shape.outputs)),
                ("hidden", np.float32, (shape.rows, shape.width)),
                ("oldest", np.int32, (shape.sequences,)),
                ("interrupted", np.int32),
            ]
        )
        with path.open("r+b") as file:
            if not path.stat().st_size:
                file.write(bytes(layout.itemsize))  # Written out, so that a full disk shows now.
                file.flush()
            self._map = mmap.mmap(file.fileno(), layout.itemsize)
        fields = np.ndarray((), layout, self._map)
        self.path = path
        self.logits, self.hidden, self.oldest = fields["logits"], fields["hidden"], fields["oldest"]
        weakref.finalize(self, _remove, path)  # In both processes, since either may be killed.

    @property
    def interrupted(self) -> bool:
        return bool(self._map[-1])

    @interrupted.setter
    def interrupted(self, value: bool) -> None:
        self._map[-1] = value


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
