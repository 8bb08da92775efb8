"""Find a model's files: in a folder, in the Hugging Face cache, or else by download.

All files of a repository come from one commit, the one that the cache already holds. Files of two
commits would lie in two folders, and might not fit each other. Only huggingface_hub writes to the cache.
"""

import contextlib
import errno
import hashlib
import io
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import httpx2
import huggingface_hub as hf
from huggingface_hub import constants, errors
from safetensors import SafetensorError, safe_open
from tqdm import tqdm

from playground.problems import Problem
from playground.runtime.work import Progress

BUILT_IN = "built-in/"
"""Starts the names of those that need no download."""
TEMPORARY = ("hub_busy", "offline", "download_broke")
"""The codes of the problems that may be gone at a later try."""

_WEIGHTS = "model.safetensors"
_SHARD_INDEX = "model.safetensors.index.json"
_PICKLES = ("pytorch_model.bin", "pytorch_model.bin.index.json")
WEIGHTS = (_WEIGHTS, _SHARD_INDEX, *_PICKLES)
"""A whole model has one of these."""
_CONVERT = (
    "import sys, transformers as t; "
    "t.AutoModelForCausalLM.from_pretrained(sys.argv[1]).save_pretrained(sys.argv[1])"
)
_SETTINGS = (
    "generation_config.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "chat_template.jinja",
)
_BUSY_STATUSES = (408, 429, 500, 502, 503, 504)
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


def revision(paths: Iterable[Path]) -> str:
    """Changes when one of the files does."""
    stats = [(str(path.absolute()), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
    return hashlib.sha256(repr(stats).encode()).hexdigest()[:16]


def is_damage(error: BaseException) -> bool:
    return isinstance(error, Problem) and error.code in ("damaged_download", "damaged_file")


def listing(name: str, seconds: float = constants.HF_HUB_ETAG_TIMEOUT) -> dict[str, int]:
    """The names and sizes of the files of a folder or repository. The hub is asked only the first time."""
    if is_folder(name):
        return {
            path.name: path.stat().st_size for path in Path(name).expanduser().iterdir() if path.is_file()
        }
    if name.startswith(BUILT_IN):  # It is misspelt, and the hub must not supply another of that name.
        raise Problem("not_found", f"nothing built in is called {name!r}", name=name)
    if not _stored_listing(name):
        with _as_problem(name):
            # The client stores the listing along with any snapshot. Every repository has one of these.
            small = [".gitattributes", "config.json"]
            commit = _reach(name, seconds)
            hf.snapshot_download(name, revision=commit, allow_patterns=small, tqdm_class=_bar(lambda _: None))
            hf.get_cached_repo_tree(name)
    return _stored_listing(name)


def fetch(name: str, filename: str, progress: Progress | None = None) -> Path:
    """The file `filename` of the folder or hub repository `name`."""
    return fetch_all(name, [filename], progress)[0]


def fetch_all(name: str, filenames: Sequence[str], progress: Progress | None = None) -> list[Path]:
    """The files, each checked for having been cut short. Their progress is reported as one."""
    if missing := [filename for filename in filenames if not stored(name, filename)]:
        _download(name, missing, progress)
    return [_intact(name, filename) for filename in filenames]


def fetch_first(name: str, filenames: Sequence[str], progress: Progress | None = None) -> Path:
    """The first of `filenames` that `name` has. One that is stored wins, so that no network is needed."""
    return fetch(name, _first(name, filenames), progress)


def fetch_optional(name: str, filenames: Sequence[str], *, insist: bool = False) -> list[Path]:
    """Those of `filenames` that `name` has. Call it after one of its files is stored.

    Other programs fill the cache without a listing. If the hub then gives none either, what they stored
    is taken to be all, unless `insist`.
    """
    listed = _stored_listing(name)
    if not (listed or is_folder(name) or all(hf.try_to_load_from_cache(name, file) for file in filenames)):
        try:
            listed = listing(name) if insist else listing(name, _BRIEF_SECONDS)
        except Problem:
            if insist:
                raise
    return fetch_all(name, [file for file in filenames if file in listed or stored(name, file)])


def fetch_model(name: str, progress: Progress | None = None) -> Path:
    """The folder with a model's configuration, settings and safetensors weights, whole or in shards."""
    fetch(name, "config.json")
    fetch_optional(name, _SETTINGS, insist=not has_weights(name))
    weights = _first(name, [_WEIGHTS, _SHARD_INDEX])
    if not (has_weights(name) or weights in listing(name)) and listing(name).keys() & _PICKLES:
        raise pickled(name, f'python -c "{_CONVERT}" "{{0}}"')
    if weights == _WEIGHTS:
        return fetch(name, _WEIGHTS, progress).parent
    index = fetch(name, _SHARD_INDEX)
    fetch_all(name, sorted(set(json.loads(index.read_bytes())["weight_map"].values())), progress)
    return index.parent


def pickled(name: str, command: str) -> Problem:
    """`command` converts the weights in the folder `{0}`. A repository is first copied into one."""
    folder = Path(name).expanduser() if is_folder(name) else Path(name).name
    command = command.format(folder)
    if not is_folder(name):
        command = f'hf download {name} --local-dir "{folder}" && {command}'
    message = (
        f"{name} has no safetensors weights; pickles are never loaded, since they can run code. "
        f"If you trust it, convert it with this command, and open the folder {folder}:\n{command}"
    )
    return Problem("no_safetensors", message, name=name, folder=folder, command=command)


def _first(name: str, filenames: Sequence[str]) -> str:
    found = [file for file in filenames if stored(name, file)]
    return (found or [file for file in filenames if file in listing(name)] or filenames)[0]


def _download(name: str, filenames: Sequence[str], progress: Progress | None) -> None:
    sizes = listing(name)
    if absent := next((file for file in filenames if file not in sizes), None):
        raise Problem("file_missing", f"{name} has no {absent}", name=name, file=absent)
    total, finished, highest = sum(sizes[file] for file in filenames), 0, 0

    def report(count: int) -> None:
        # The Xet backend counts received and written bytes on two bars, and a retry counts from 0 again.
        nonlocal highest
        highest = max(highest, finished + min(count, sizes[file]))
        if progress:
            progress(highest, total)

    with _as_problem(name):
        commit = _reach(name)
        for file in filenames:
            hf.hf_hub_download(name, file, revision=commit, tqdm_class=_bar(report) if progress else None)
            finished += sizes[file]


def _reach(name: str, seconds: float = constants.HF_HUB_ETAG_TIMEOUT) -> str | None:
    """The stored commit, if any. Without a network this fails at once, where a download retries for long."""
    commit = None
    with contextlib.suppress(errors.RevisionResolutionError):
        commit = hf.resolve_revision(name, local_files_only=True).resolved
    hf.model_info(name, revision=commit, timeout=seconds)
    return commit


def _stored_listing(name: str) -> dict[str, int]:
    try:
        return {} if is_folder(name) else {file.path: file.size for file in hf.get_cached_repo_tree(name)}
    except (errors.CachedRepoTreeNotFoundError, OSError, ValueError):
        return {}


def _intact(name: str, filename: str) -> Path:
    path = stored(name, filename)
    if path and path.stat().st_size >= _stored_listing(name).get(filename, 0) and _ends_properly(path):
        return path
    if is_folder(name):
        message = f"{name} is damaged: its {filename} is incomplete; copy or save it again"
        raise Problem("damaged_file", message, name=name, file=filename)
    message = f"{name} is damaged: its {filename} is incomplete; {_remedy(name)}"
    raise Problem("damaged_download", message, name=name, file=filename)


def _ends_properly(path: Path) -> bool:
    """For files that no listing gives a size for."""
    try:
        if path.suffix == ".safetensors":
            safe_open(path, "numpy")
    except SafetensorError:
        return False
    return path.suffix != ".json" or path.read_bytes().rstrip().endswith(b"}")


def _remedy(name: str) -> str:
    return f"run `hf cache rm model/{name}`, and it is downloaded again"


@contextlib.contextmanager
def _as_problem(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub client lets its HTTP library's own errors through.
        wrapped = isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__
        raise _problem(name, wrapped or error) from error


def _problem(name: str, error: BaseException) -> Problem:
    response = error.response if isinstance(error, errors.HfHubHTTPError) else None
    status, code = response and response.status_code, getattr(error, "errno", None)
    if isinstance(error, errors.RevisionNotFoundError):
        message = f"the hub no longer has the stored version of {name}; {_remedy(name)}"
        return Problem("commit_deleted", message, name=name)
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


def _bar(report: Callable[[int], None]) -> Any:
    """The hub client reports progress only to a tqdm class. This one prints nothing."""

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *, total: int | None = None, initial: int = 0, **_: object) -> None:
            super().__init__(total=total, initial=initial, file=io.StringIO())

        def update(self, n: int = 1) -> None:
            self.n += n
            report(self.n)

    return Bar
