"""Ollama's store, which is only read.

manifests/registry.ollama.ai/library/qwen3/4b     JSON that lists the layers of `qwen3:4b`
blobs/sha256-3e4c…                                a layer: the GGUF file, its settings, and so on
"""

import json
import os
from contextlib import suppress
from pathlib import Path

from playground.problems import Problem

_DEFAULT_SOURCE = ("registry.ollama.ai/", "library/")
_LAYER = "application/vnd.ollama.image."
_LINUX_SERVICE = Path("/usr/share/ollama/.ollama/models")


def sizes() -> dict[str, int]:
    """The bytes of each GGUF model, by the name that `ollama list` gives it."""
    found = {}
    for name, manifest in _manifests().items():
        with suppress(OSError, ValueError, LookupError, TypeError):  # A cloud model has no weights here.
            found[name] = _layers(manifest)["model"].stat().st_size
    return found


def layers(name: str) -> dict[str, Path]:
    """By kind, such as "model", "params" and "system". As in Ollama, case does not matter."""
    wanted = _shortest(name if ":" in name.rpartition("/")[2] else f"{name}:latest").lower()
    if not (stored := next((own for own in sizes() if own.lower() == wanted), None)):
        message = f"Ollama has no GGUF model {name!r} here; run `ollama pull {name}`, or set OLLAMA_MODELS"
        raise Problem("not_in_ollama", message, name=name)
    return _layers(_manifests()[stored])


def _manifests() -> dict[str, Path]:
    chosen = os.environ.get("OLLAMA_MODELS", "").strip().strip("\"'")
    found = {}
    for store in [Path(chosen)] if chosen else [_LINUX_SERVICE, Path.home() / ".ollama" / "models"]:
        with suppress(OSError):  # The service's store may be closed to this user.
            for path in sorted(store.glob("manifests/*/*/*/*")):
                found[_shortest(f"{'/'.join(path.parts[-4:-1])}:{path.name}")] = path
    return found


def _shortest(name: str) -> str:
    for part in _DEFAULT_SOURCE:
        name = name.removeprefix(part)
    return name


def _layers(manifest: Path) -> dict[str, Path]:
    blobs = manifest.parents[4] / "blobs"
    return {
        layer["mediaType"].removeprefix(_LAYER): blobs / layer["digest"].replace(":", "-")
        for layer in json.loads(manifest.read_bytes())["layers"]
    }
