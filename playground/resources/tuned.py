"""Tuned models that are not whole by themselves: a peft adapter, and a checkpoint with no tokenizer."""

import json
import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

from playground.problems import Problem
from playground.resources import hub
from playground.runtime.work import Progress

ADAPTER_CONFIG, ADAPTER_WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
_ADAPTER_PICKLE = "adapter_model.bin"
_IN_A_CACHE = re.compile(r"models--([\w.-]+?)--([\w.-]+)[/\\]snapshots[/\\]")
_CONVERT = "import sys, torch, safetensors.torch as s; s.save_file(torch.load(sys.argv[1]), sys.argv[2])"


def is_adapter(name: str) -> bool:
    """The hub is asked only if no weights are stored."""
    if hub.has_weights(name):
        return False
    return bool(hub.stored(name, ADAPTER_WEIGHTS)) or (
        ADAPTER_CONFIG in (files := hub.listing(name)) and not files.keys() & hub.WEIGHTS
    )


def stored_base(name: str) -> str:
    """The base of the adapter `name`, if it is one and is on this computer."""
    if not hub.stored(name, ADAPTER_CONFIG) or hub.has_weights(name):
        return ""
    return _found(_settings(name, ADAPTER_CONFIG).get("base_model_name_or_path"), name)


def fetch_base_name(name: str) -> str:
    """The folder or repository of the model that the adapter `name` changes."""
    hub.fetch(name, ADAPTER_CONFIG)
    if not (base := stored_base(name)):
        message = f"{name} does not name its base model; set base_model_name_or_path in its {ADAPTER_CONFIG}"
        raise Problem("unnamed_base", message, name=name)
    try:
        hub.fetch(base, "config.json")
    except Problem as problem:
        if problem.code not in ("not_found", "file_missing"):
            raise
        message = f"{base}, the base of {name}, is not found; correct it in {ADAPTER_CONFIG}"
        raise Problem("base_not_found", message, name=name, base=base) from None
    return base


def fetch_weights(name: str, progress: Progress | None = None) -> tuple[Path, Path | None]:
    """The folder of a whole model, and that of the adapter which `name` adds to it, if any."""
    if not is_adapter(name):
        return hub.fetch_model(name, progress), None
    base = fetch_base_name(name)
    if not hub.stored(name, ADAPTER_WEIGHTS) and _ADAPTER_PICKLE in hub.listing(name):
        arguments = f'"{{0}}/{_ADAPTER_PICKLE}" "{{0}}/{ADAPTER_WEIGHTS}"'
        raise hub.pickled(name, f'python -c "{_CONVERT}" {arguments}')
    adapter = hub.fetch(name, ADAPTER_WEIGHTS, progress).parent
    folder = hub.fetch_model(base, progress)
    # A folder in the hub's cache is named after its commit.
    revision = _settings(name, ADAPTER_CONFIG).get("revision") or "main"
    if not (revision == "main" or hub.is_folder(base) or folder.name.startswith(str(revision))):
        message = f"only the main branch of {base} can be loaded by name, not {revision}"
        raise Problem("not_main_branch", message, name=base, revision=revision)
    return folder, adapter


def origins(name: str) -> Iterator[str]:
    """Where else the tokenizer of `name` may be, the nearest first."""
    folder = Path(name).expanduser() if hub.is_folder(name) else None
    # A training script saves the tokenizer once, in the folder that holds the Trainer's checkpoints.
    if folder and re.fullmatch(r"checkpoint-\d+", folder.resolve().name):
        yield str(folder.resolve().parent)
    if is_adapter(name):
        yield (name := fetch_base_name(name))
    hub.fetch_optional(name, ["config.json"])
    if named := _found(_settings(name, "config.json").get("_name_or_path"), name):
        yield named


def _found(named: object, beside: str) -> str:
    """A model's name as it was typed where `beside` was trained, as a name that works here."""
    if not (isinstance(named, str) and named):
        return ""
    if hub.has_weights(named) or not hub.is_folder(beside):
        return named
    if cached := _IN_A_CACHE.search(named):
        return "/".join(cached.groups())
    path, own = PureWindowsPath(named), Path(beside).expanduser().resolve()  # It reads either slash.
    # A relative path starts in some folder above. Of another computer's path, only the end can still hold.
    nearby = (parent / (path.name if path.anchor else path.as_posix()) for parent in own.parents)
    folders = (folder.resolve() for folder in nearby if hub.has_weights(str(folder)))
    return next((str(folder) for folder in folders if folder != own), named)


def _settings(name: str, file: str) -> dict[str, Any]:
    """Empty for a file that is absent or damaged, which whoever needs the rest of it reports."""
    try:
        settings = json.loads(path.read_bytes()) if (path := hub.stored(name, file)) else {}
    except (OSError, ValueError):
        return {}
    return settings if isinstance(settings, dict) else {}
