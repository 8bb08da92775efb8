"""Find a model's files: in a folder, in the Hugging Face cache, or else by download.

All files of a repository come from one commit, the one that the cache already holds. Files of two
commits would lie in two folders, and might not fit each other.
"""

import contextlib
import errno
import io
import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import httpx2
import huggingface_hub as hf
from huggingface_hub import constants, errors
from huggingface_hub.file_download import repo_folder_name
from tqdm import tqdm

from playground.problems import Problem
from playground.resources.catalogue import BUILT_IN
from playground.runtime.work import Progress

T = TypeVar("T")

TEMPORARY = ("hub_busy", "offline", "download_broke")
"""The codes of the problems that may be gone at a later try."""

_WEIGHTS = "model.safetensors"
_SHARD_INDEX = "model.safetensors.index.json"
_SETTINGS = (
    "generation_config.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "chat_template.jinja",
)
_BUSY_STATUSES = (408, 429, 500, 502, 503, 504)
_RETRY_SECONDS = (1.0, 2.0, 4.0)
_BRIEF_SECONDS = 2.0
"""How long to wait for the hub when what is stored can run without it."""


def is_folder(name: str) -> bool:
    return os.path.isdir(os.path.expanduser(name))  # noqa: PTH111, PTH112 - these never raise on an odd name


def stored(name: str, filename: str) -> Path | None:
    """The file, if it can be had without a network."""
    try:
        if (folder := Path(name).expanduser()).is_dir():
            return folder / filename if (folder / filename).is_file() else None
        cached = hf.try_to_load_from_cache(name, filename)
    except (OSError, ValueError, RuntimeError):
        return None
    return Path(cached) if isinstance(cached, str) else None


def has_weights(name: str) -> bool:
    return bool(stored(name, _WEIGHTS) or stored(name, _SHARD_INDEX))


def fetch(name: str, filename: str, progress: Progress | None = None) -> Path:
    """The file `filename` of the folder or hub repository `name`."""
    return stored(name, filename) or _download(name, [filename], progress)[0]


def fetch_first(name: str, filenames: Sequence[str], progress: Progress | None = None) -> Path:
    """The first of `filenames` that `name` has. One that is stored wins, so that no network is needed."""
    problems = []
    for filename in sorted(filenames, key=lambda filename: not stored(name, filename)):
        try:
            return fetch(name, filename, progress)
        except Problem as problem:
            # A mirror of the hub may answer alike for a missing file and a missing repository.
            if problem.code not in ("file_missing", "not_found"):
                raise
            problems.append(problem)
    raise problems[0]


def fetch_optional(name: str, filenames: Sequence[str], *, insist: bool) -> None:
    """Store those of `filenames` that the repository has. Call it after one of its files is stored.

    The hub is asked only once about each. Unless `insist`, a hub that is slow or fails is passed over.
    """
    if is_folder(name) or not (commit := _stored_commit(name)):
        return
    for filename in filenames:
        if hf.try_to_load_from_cache(name, filename):  # It is stored, or known not to exist.
            continue
        try:
            if not insist:
                with _explained(name, filename):
                    _size(name, filename, commit, _BRIEF_SECONDS)
            fetch(name, filename)
        except Problem as problem:
            if problem.code == "file_missing":
                _record_absence(name, filename)
            elif insist:
                raise
            else:
                return


def fetch_model(name: str, progress: Progress | None = None) -> Path:
    """The folder with a model's configuration, settings and safetensors weights."""
    folder = fetch(name, "config.json").parent
    fetch_optional(name, _SETTINGS, insist=not has_weights(name))
    _fetch_weights(name, progress)
    # The folder changes only if the stored commit was deleted from the hub.
    return folder if stored(name, "config.json") == folder / "config.json" else fetch_model(name, progress)


def _fetch_weights(name: str, progress: Progress | None) -> None:
    """They are one file, or shards with an index that lists them."""
    if not stored(name, _SHARD_INDEX) or stored(name, _WEIGHTS):
        with _unless_missing():
            fetch(name, _WEIGHTS, progress)
            return
    with _unless_missing():
        fetch(name, _SHARD_INDEX)
    if not (index := stored(name, _SHARD_INDEX)):
        message = f"{name} has no safetensors weights; pickles are never loaded"
        raise Problem("no_safetensors", message, name=name)
    shards = sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
    if missing := [shard for shard in shards if not stored(name, shard)]:
        _download(name, missing, progress)


def _download(name: str, filenames: Sequence[str], progress: Progress | None) -> list[Path]:
    """Download the files, and report their progress as one."""
    if is_folder(name):
        raise _missing(name, filenames[0])
    if name.startswith(BUILT_IN):  # It is misspelt, and the hub must not supply another of that name.
        raise Problem("not_found", f"nothing built in is called {name!r}", name=name)
    sizes = [_ask(name, filename, partial(_size, name, filename)) for filename in filenames]
    highest = 0
    paths: list[Path] = []

    def report(count: int) -> None:
        # The Xet backend counts received and written bytes on two bars, and a retry counts from 0 again.
        nonlocal highest
        before, size = sum(sizes[: len(paths)]), sizes[len(paths)]
        highest = max(highest, before + min(count, size))
        if progress:
            progress(highest, sum(sizes))

    def save(filename: str, commit: str | None) -> Path:
        return Path(hf.hf_hub_download(name, filename, revision=commit, tqdm_class=bar))

    bar = _reporter(report) if progress else None
    for filename in filenames:
        paths.append(_ask(name, filename, partial(save, filename)))
    return paths


def _size(
    name: str, filename: str, commit: str | None, seconds: float = constants.HF_HUB_ETAG_TIMEOUT
) -> int:
    """This fails at once without a network, where the download itself would retry for half a minute."""
    return hf.get_hf_file_metadata(hf.hf_hub_url(name, filename, revision=commit), timeout=seconds).size or 0


def _ask(name: str, filename: str, request: Callable[[str | None], T]) -> T:
    """Make a request at the stored commit, or else the newest. It is repeated while the hub is busy."""
    waits = list(_RETRY_SECONDS)
    with _explained(name, filename):
        while True:
            commit = _stored_commit(name)
            try:
                return request(commit)
            except errors.HfHubHTTPError as error:
                if commit and isinstance(error, errors.RevisionNotFoundError):
                    (_cache_folder(name) / "refs" / "main").unlink()
                elif waits and error.response.status_code in _BUSY_STATUSES:
                    time.sleep(waits.pop(0))
                else:
                    raise


def _cache_folder(name: str) -> Path:
    return Path(constants.HF_HUB_CACHE) / repo_folder_name(repo_id=name, repo_type="model")


def _stored_commit(name: str) -> str | None:
    try:
        return (_cache_folder(name) / "refs" / "main").read_text("ascii").strip()
    except (OSError, ValueError):
        return None


def _record_absence(name: str, filename: str) -> None:
    """Leave the mark by which the hub client's cache says that a commit lacks a file."""
    mark = _cache_folder(name) / ".no_exist" / str(_stored_commit(name)) / filename
    with contextlib.suppress(OSError):  # A read-only cache only means asking again next time.
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()


@contextlib.contextmanager
def _unless_missing() -> Iterator[None]:
    """Go on after the block if it finds that a file does not exist."""
    try:
        yield
    except Problem as problem:
        if problem.code != "file_missing":
            raise


@contextlib.contextmanager
def _explained(name: str, filename: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub client lets its HTTP library's own errors through.
        wrapped = isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__
        raise _explain(name, filename, wrapped or error) from error


def _explain(name: str, filename: str, error: BaseException) -> Problem:
    response = error.response if isinstance(error, errors.HfHubHTTPError) else None
    status, code = response and response.status_code, getattr(error, "errno", None)
    # A mirror sends a bare 404 for a missing file, where the hub itself says what is missing.
    bare_404 = response and status == 404 and "X-Error-Code" not in response.headers
    if isinstance(error, errors.RemoteEntryNotFoundError) or (bare_404 and _stored_commit(name)):
        return _missing(name, filename)
    if response and status == 401 and "Authorization" in response.request.headers:
        message = "the hub rejects the access token (HF_TOKEN, or `hf auth login`); renew or remove it"
        return Problem("bad_token", message, name=name)
    if isinstance(error, errors.GatedRepoError) or status == 403:
        return Problem("hub_refused", f"the hub refuses access to {name}", name=name)
    if isinstance(error, errors.HFValidationError) or status in (401, 404) or code == errno.ENAMETOOLONG:
        return Problem("not_found", f"{name!r} is neither a folder nor a repository on the hub", name=name)
    if status in _BUSY_STATUSES:
        return Problem("hub_busy", f"the hub is too busy to send {name} (HTTP {status})", name=name)
    if code in (errno.ENOSPC, errno.EACCES, errno.EROFS):
        return Problem("cannot_save", f"{name} cannot be saved: {error}", name=name)
    unreachable = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, errors.OfflineModeIsEnabled)
    if isinstance(error, unreachable):
        return Problem("offline", f"{name} is not downloaded and the hub cannot be reached", name=name)
    return Problem("download_broke", f"the download of {name} broke off: {error}", name=name)


def _missing(name: str, filename: str) -> Problem:
    return Problem("file_missing", f"{name} has no {filename}", name=name, file=filename)


def _reporter(report: Callable[[int], None]) -> Any:
    """The hub client reports progress only to a tqdm class."""

    class Reporter(tqdm):  # type: ignore[misc]
        def __init__(self, *, total: int | None = None, initial: int = 0, **_: object) -> None:
            super().__init__(total=total, initial=initial, file=io.StringIO())

        def update(self, n: int = 1) -> None:
            self.n += n
            report(self.n)

    return Reporter
