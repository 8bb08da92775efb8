"""Find a model's files: in a folder, in the Hugging Face cache, or else by download."""

import errno
import io
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx2
import huggingface_hub as hf
from huggingface_hub import errors
from tqdm import tqdm

from playground.problems import Problem

Progress = Callable[[int, int], None]
"""Called with the bytes downloaded so far and the size of the file."""

_WEIGHTS = "model.safetensors"
_SHARD_INDEX = "model.safetensors.index.json"


def stored(name: str, filename: str) -> Path | None:
    """The file, if it can be had without a network."""
    try:
        if (folder := Path(name).expanduser()).is_dir():
            return folder / filename if (folder / filename).is_file() else None
        cached = hf.try_to_load_from_cache(name, filename)
    except (OSError, ValueError, RuntimeError):
        return None
    return Path(cached) if isinstance(cached, str) else None


def fetch(name: str, filename: str, progress: Progress | None = None) -> Path:
    """The file `filename` of the folder or hub repository `name`."""
    if path := stored(name, filename):
        return path
    missing = Problem("file_missing", f"{name} has no {filename}", name=name, file=filename)
    try:
        if Path(name).expanduser().is_dir():
            raise missing
        # Asked once, this fails at once without a network. The download itself would retry for half a minute.
        hf.get_hf_file_metadata(hf.hf_hub_url(name, filename))
        return Path(hf.hf_hub_download(name, filename, tqdm_class=progress and _reporter(progress)))
    except Problem:
        raise
    except errors.RemoteEntryNotFoundError:
        raise missing from None
    except Exception as error:  # The hub client lets its HTTP library's own errors through.
        raise _explain(name, error) from error


def fetch_tokenizer(name: str) -> Path:
    """`name` may also be the path of the file itself."""
    file = os.path.expanduser(name)  # noqa: PTH111 - unlike Path's, these two never raise on an odd name
    return Path(file) if os.path.isfile(file) else fetch(name, "tokenizer.json")  # noqa: PTH113


def fetch_model(name: str, progress: Progress | None = None) -> Path:
    """The folder with a model's configuration, tokenizer and safetensors weights."""
    folder = fetch(name, "config.json").parent
    fetch(name, "tokenizer.json")
    for candidate in sorted((_WEIGHTS, _SHARD_INDEX), key=lambda file: not stored(name, file)):
        try:
            path = fetch(name, candidate, progress)
        except Problem as problem:
            if problem.code != "file_missing":
                raise
            continue
        if candidate == _SHARD_INDEX:
            for shard in sorted(set(json.loads(path.read_bytes())["weight_map"].values())):
                fetch(name, shard, progress)
        return folder
    raise Problem("no_safetensors", f"{name} has no safetensors weights; pickles are never loaded", name=name)


def has_weights(name: str) -> bool:
    return bool(stored(name, _WEIGHTS) or stored(name, _SHARD_INDEX))


def _explain(name: str, error: BaseException) -> Problem:
    status = getattr(getattr(error, "response", None), "status_code", None)
    code = getattr(error, "errno", None)
    if isinstance(error, errors.GatedRepoError) or status == 403:
        return Problem("hub_refused", f"the hub refuses access to {name}", name=name)
    if isinstance(error, errors.HFValidationError) or status in (401, 404) or code == errno.ENAMETOOLONG:
        return Problem("not_found", f"{name!r} is neither a folder nor a repository on the hub", name=name)
    if code in (errno.ENOSPC, errno.EACCES, errno.EROFS):
        return Problem("cannot_save", f"{name} cannot be saved: {error}", name=name)
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | errors.OfflineModeIsEnabled):
        return Problem("offline", f"{name} is not downloaded and the hub cannot be reached", name=name)
    return Problem("download_broke", f"the download of {name} broke off: {error}", name=name)


def _reporter(progress: Progress) -> Any:
    """The hub client reports progress only to a tqdm class."""

    class Reporter(tqdm):  # type: ignore[misc]
        def __init__(self, *, total: int | None = None, initial: int = 0, **_: object) -> None:
            super().__init__(total=total, initial=initial, file=io.StringIO())

        def update(self, n: int = 1) -> None:
            self.n += n
            progress(self.n, self.total or 0)

    return Reporter
