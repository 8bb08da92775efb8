"""Text files as people have them: any common encoding and any line ends give the same text."""

import os
import re
from pathlib import Path

from charset_normalizer import from_bytes

from playground.problems import Problem
from playground.resources import aozora
from playground.runtime.cache import MB

MOST_BYTES = 64 * MB
# Left to choose among all encodings, the library takes short Japanese for Chinese or Korean.
_ENCODINGS = ["utf_8", "utf_16", "cp932", "euc_jp", "cp1252"]
_ANY_MESS = 10.0
"""By default the library refuses text that is thick with brackets, as ruby and dialogue are."""


def decode_text(data: bytes, name: str) -> str:
    """The text of the file `name`, with no BOM and with `\\n` for every line end."""
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=_ANY_MESS, preemptive_behaviour=False)
    # Other encodings are all but never valid UTF-8, while the library thinks little of emoji.
    match = min(matches, key=lambda found: "utf_8" not in found.could_be_from_charset, default=None)
    if match is None or "\0" in str(match):
        message = f"{name} is not text in UTF-8, UTF-16, Shift_JIS or EUC-JP"
        raise Problem("binary_file", message, file=name)
    text = re.sub("\r\n?", "\n", str(match).removeprefix("\ufeff"))
    if not text.strip():
        raise Problem("empty_file", f"{name} is empty", file=name)
    return text


def read_text(path: str | os.PathLike[str], *, strip_aozora: bool = False) -> str:
    """Read a text file. `strip_aozora` leaves out Aozora Bunko's ruby, notes, header and footer."""
    text = decode_text(read_bytes(path), os.fspath(path))
    return aozora.work_alone(text) if strip_aozora else text


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise Problem("unreadable_file", f"{path} cannot be read: {error.strerror}", file=path) from error
    if len(data) > MOST_BYTES:
        limit = MOST_BYTES // MB
        raise Problem("file_too_large", f"{path} is larger than {limit} MB", file=path, limit=limit)
    return data
