"""From a name to the files of a GGUF model.

model.gguf                               a path; of a split model, any part's
owner/repo:Q4_K_M                        on the hub, as are `owner/repo/file.gguf` and its address
ollama:qwen3:4b                          in Ollama's store
lmstudio:publisher/model/file.gguf       in LM Studio's folder
"""

import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from playground.problems import Problem
from playground.resources import hub
from playground.resources.gguf import ollama
from playground.runtime.work import Progress

OLLAMA, LM_STUDIO = "ollama:", "lmstudio:"
_USUAL_QUANTISATION = "Q4_K_M"
_PART = re.compile(r"-(\d{5})-of-(\d{5})(?=\.gguf$)", re.IGNORECASE)
_ON_HUB = re.compile(
    r"(?:(?:https?://)?(?:www\.)?(?:huggingface|hf)\.co/)?(?P<repository>\w[\w.-]*/[\w.-]+)"
    r"(?::(?P<quantisation>[\w.-]+)|/(?:(?:blob|resolve)/main/)?(?P<file>[^?#]+\.gguf)|(?<=[-_.]gguf)"
    r"(?:/tree/main)?/?)(?:[?#].*)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Files:
    parts: list[Path]
    """One, unless the model is split."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Ollama's parameters, such as `temperature`."""
    system: str = ""
    """Ollama's system message."""

    @property
    def nbytes(self) -> int:
        return sum(part.stat().st_size for part in self.parts)

    @property
    def revision(self) -> str:
        return hub.revision(self.parts)


def is_gguf(name: str) -> bool:
    """Whether `name` means a GGUF model, be it there or not. The network is not asked."""
    if hub.is_folder(name):
        is_checkpoint = hub.stored(name, "config.json") or hub.stored(name, "adapter_config.json")
        return bool(_in_folder(name)) and not is_checkpoint
    if name.startswith((OLLAMA, LM_STUDIO)) or name.lower().endswith(".gguf"):
        return True
    return _starts_as_gguf(name) or bool(_ON_HUB.fullmatch(name))


def fetch(name: str, progress: Progress | None = None) -> Files:
    """Download them if need be."""
    if name.startswith(OLLAMA):
        return _from_ollama(name)
    path, on_hub = Path(os.path.expanduser(name)), _ON_HUB.fullmatch(name)  # noqa: PTH111 - it never raises
    if name.startswith(LM_STUDIO):
        path = _lm_studio_folder() / name.removeprefix(LM_STUDIO)
    elif hub.is_folder(name):
        path /= _choose(name, _in_folder(name), None)
    elif on_hub and not (os.path.exists(path) or hub.is_folder(str(path.parent))):  # noqa: PTH110 - nor this
        repository = on_hub["repository"]
        if on_hub["file"] or on_hub["quantisation"] or not repository.lower().endswith(".gguf"):
            file = on_hub["file"] or _choose(repository, hub.listing(repository), on_hub["quantisation"])
            return _checked(name, Files(hub.fetch_all(repository, _all_parts(file), progress)))
    return _checked(name, Files([Path(part) for part in _all_parts(str(path))]))


def on_this_computer() -> dict[str, int]:
    """The names of the models that Ollama and LM Studio have, each with its bytes."""
    found = {OLLAMA + name: size for name, size in ollama.sizes().items()}
    folder = _lm_studio_folder()
    for file in _models(path.relative_to(folder).as_posix() for path in folder.glob("*/*/*.gguf")):
        with suppress(OSError):  # A part has yet to be downloaded.
            found[LM_STUDIO + file] = Files([folder / part for part in _all_parts(file)]).nbytes
    return found


def _from_ollama(name: str) -> Files:
    layers = ollama.layers(name.removeprefix(OLLAMA))
    if "adapter" in layers:  # Without it, the figures would be the base model's.
        message = f"{name} is a base model with a separate adapter; merge the two into one GGUF file"
        raise Problem("gguf_adapter", message, name=name)
    try:
        settings = json.loads(layers["params"].read_bytes()) if "params" in layers else {}
        system = layers["system"].read_text("utf-8") if "system" in layers else ""
    except (OSError, ValueError) as error:
        raise refused(name, str(error)) from error
    return _checked(name, Files([layers["model"]], settings, system))


def refused(name: str, cause: str) -> Problem:
    """Ollama converts some models, such as Gemma 3 with its vision, in a way of its own."""
    message = f"llama.cpp cannot load {name}: {cause}"
    if name.startswith(OLLAMA):
        message += "; if only Ollama reads this file, name a GGUF copy on the hub, as owner/repo:Q4_K_M"
        return Problem("ollama_refused", message, name=name, cause=cause)
    return Problem("gguf_refused", message, name=name, cause=cause)


def _checked(name: str, files: Files) -> Files:
    for part in files.parts:
        if not os.path.isfile(part):  # noqa: PTH113 - it never raises
            raise Problem("gguf_missing", f"there is no file {part}", name=name, file=part.name)
        if not _starts_as_gguf(str(part)):
            raise refused(name, f"{part.name} is unreadable, or not in the GGUF format")
    return files


def _starts_as_gguf(path: str) -> bool:
    with suppress(OSError, ValueError, RuntimeError):
        if (file := Path(path).expanduser()).is_file():
            with file.open("rb") as opened:
                return opened.read(4) == b"GGUF"
    return False


def _in_folder(name: str) -> list[str]:
    return _models(path.name for path in Path(name).expanduser().glob("*.gguf"))


def _models(files: Iterable[str]) -> list[str]:
    """The first part of each. An `mmproj` file is a model's image encoder."""
    firsts = {_all_parts(file)[0] for file in files if file.lower().endswith(".gguf")}
    return sorted(file for file in firsts if "mmproj" not in Path(file).name.lower())


def _all_parts(file: str) -> list[str]:
    if not (part := _PART.search(file)):
        return [file]
    return [_PART.sub(f"-{n:05}-of-{part[2]}", file) for n in range(1, max(1, int(part[2])) + 1)]


def _choose(name: str, files: Iterable[str], quantisation: str | None) -> str:
    """The model of that quantisation. If none is named, the only model, or else the usual quantisation."""
    models, wanted = _models(files), quantisation or _USUAL_QUANTISATION
    if len(models) == 1 and not quantisation:
        return models[0]
    pattern = re.compile(rf"(?:^|[-_./]){re.escape(wanted)}(?:[-.]|$)", re.IGNORECASE)
    if matching := list(filter(pattern.search, models)):
        return min(matching, key=len)
    offered = ", ".join(Path(file).name for file in models) or "–"
    message = f"{name} has no GGUF file for {wanted}; it has: {offered}"
    raise Problem("no_quantisation", message, name=name, value=wanted, offered=offered)


def _lm_studio_folder() -> Path:
    home = Path.home() / ".lmstudio"
    with suppress(OSError, ValueError, LookupError, TypeError):
        return Path(json.loads((home / "settings.json").read_bytes())["downloadsFolder"])
    return home / "models"
