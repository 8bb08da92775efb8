"""The style sheet and scripts, compressed once and cached by browsers for good."""

import gzip
import hashlib
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from importlib.resources.abc import Traversable

import brotli

from playground.ui import theme
from playground.ui.charts import MONO, SANS

_STATIC = files("playground.ui") / "static"
PLOTLY = "plotly.min.js"
STYLES = "playground.css"
SCRIPTS = sorted(file.name for file in _STATIC.iterdir() if file.name.endswith(".js"))


def styles() -> str:
    """Every sheet, nested under a selector that outranks Gradio's and a notebook's own rules."""
    sheets = sorted((f for f in _STATIC.iterdir() if f.name.endswith(".css")), key=_base_first)
    rules = "\n".join(sheet.read_text("utf-8") for sheet in sheets)
    light, dark = theme.variables("light"), theme.variables("dark")
    tokens = f"--sans:{SANS};--mono:{MONO};{light};&[data-theme=dark]{{{dark}}}"
    return f":is(#playground,.token-playground){{{tokens}{rules}}}"


@cache
def source(name: str) -> bytes:
    if name == PLOTLY:
        return (files("plotly") / "package_data" / PLOTLY).read_bytes()
    return styles().encode() if name == STYLES else (_STATIC / name).read_bytes()


@cache
def compressed(name: str, encoding: str) -> bytes:
    data: bytes = (
        brotli.compress(source(name), quality=5) if encoding == "br" else gzip.compress(source(name), 6)
    )
    return data


@cache
def folder() -> str:
    """Where they are served. The name changes with the contents."""
    contents = b"".join(map(source, [STYLES, *SCRIPTS])) + version("plotly").encode()
    return f"play/static/{hashlib.blake2b(contents, digest_size=6).hexdigest()}"


def _base_first(sheet: Traversable) -> tuple[bool, str]:
    return sheet.name != "base.css", sheet.name
