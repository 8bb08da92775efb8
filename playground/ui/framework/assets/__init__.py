"""The style sheet and scripts, compressed once and cached by browsers for good."""

import gzip
import hashlib
from functools import cache
from importlib.metadata import version
from importlib.resources import files

import brotli
import lightningcss

from playground.ui.framework import theme
from playground.ui.framework.assets.bundle import bundle
from playground.ui.framework.charts import MONO, SANS
from playground.ui.framework.texts import UI

PLOTLY = "plotly.min.js"
STYLES = "playground.css"
SCRIPT = "playground.js"
_CASCADE = ("framework", "widgets", "lessons", "classroom", "tabs")
"""A later folder's rules win."""
BROWSERS = ["ios_saf 16.5", "safari 16.5", "firefox 128", "chrome 111"]
"""The oldest that the page supports."""


@cache
def styles() -> str:
    """`nested_styles` as the oldest browsers read it: Safari needs 17.2 for nesting as the sheets use it."""
    return lightningcss.process_stylesheet(nested_styles(), browsers_list=BROWSERS)


def nested_styles() -> str:
    """Every sheet, nested under a selector that outranks Gradio's and a notebook's own rules."""
    sheets = [sheet for name in _CASCADE for sheet in sorted((UI / name).rglob("*.css"))]
    rules = "\n".join(sheet.read_text("utf-8") for sheet in sheets)
    light, dark = theme.variables("light"), theme.variables("dark")
    tokens = f"--sans:{SANS};--mono:{MONO};{light};&[data-theme=dark]{{{dark}}}"
    return f":is(#playground,.token-playground){{{tokens}{rules}}}"


@cache
def source(name: str) -> bytes:
    if name == PLOTLY:
        return (files("plotly") / "package_data" / PLOTLY).read_bytes()
    if name == SCRIPT:
        return bundle("main.js", lambda module: (UI / module).read_text("utf-8")).encode()
    return styles().encode()


@cache
def compressed(name: str, encoding: str) -> bytes:
    data: bytes = (
        brotli.compress(source(name), quality=5) if encoding == "br" else gzip.compress(source(name), 6)
    )
    return data


@cache
def folder() -> str:
    """Where they are served. The name changes with the contents."""
    contents = source(STYLES) + source(SCRIPT) + version("plotly").encode()
    return f"play/static/{hashlib.blake2b(contents, digest_size=6).hexdigest()}"
