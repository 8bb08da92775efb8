"""A scene in a link's fragment: `<format>.<base64url of zlib of JSON>`.

Format 1 is `{"tab": ..., "scene": {...}}` with every field spelled out, so that a later change of a
default cannot change an old link. A change of a field's name or meaning needs a new format here,
and a migration from the old.

Two more keys may be there: `lesson`, the lesson bar's scene, and `left_behind`, which is true if the
sender's scene had an upload or a trained model.
"""

import base64
import json
import re
import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote

import pydantic_core

from playground.problems import Problem
from playground.runtime.cache import MB
from playground.ui.host import limits
from playground.ui.host.bounds import check_json

FORMAT = 1
_FRAGMENT = re.compile(r"v(\d{1,6})\.([\w-]*)", re.ASCII)
_FEED = 16


class Linked(NamedTuple):
    tab: str
    fields: dict[str, Any]
    whole: bool
    lesson: Any = None
    left_behind: bool = False


def encode(
    tab: str, fields: Mapping[str, Any], *, lesson: Mapping[str, Any] | None = None, left_behind: bool = False
) -> str:
    # Texts go first, so that a link which loses its end keeps what is hardest to set again.
    ordered = dict(sorted(fields.items(), key=lambda item: not (isinstance(item[1], str) and item[1])))
    parts = {"tab": tab, "left_behind": left_behind, "scene": ordered, "lesson": lesson}
    present = {key: part for key, part in parts.items() if part or key == "scene"}
    data = json.dumps(present, ensure_ascii=False, separators=(",", ":")).encode()
    fragment = f"v{FORMAT}.{base64.urlsafe_b64encode(zlib.compress(data, 9)).decode().rstrip('=')}"
    if len(fragment) > limits.LINK_CHARACTERS:
        raise Problem("link_too_long", "the scene is too large for a link", limit=limits.LINK_CHARACTERS)
    return fragment


def decode(fragment: str) -> Linked:
    """As much as the fragment still holds. Mail and chat add line breaks and closing punctuation."""
    match = _FRAGMENT.match("".join(unquote(fragment[: 2 * limits.LINK_CHARACTERS]).split()))
    if match and int(match[1]) != FORMAT:
        raise Problem("link_from_future", f"the link has the unknown format {match[1]}", format=int(match[1]))
    data, whole = _inflate(match[2] if match else "")
    check_json(data)
    with suppress(ValueError, TypeError, KeyError):
        parsed = pydantic_core.from_json(data.decode(errors="ignore"), allow_partial=True)
        fields = list(dict(parsed.get("scene", {}) if isinstance(parsed, dict) else {}).items())
        if not whole and fields and not isinstance(fields[-1][1], str):
            fields.pop()  # A number or list that was cut short would read as another.
        tab, lesson = str(parsed["tab"]), parsed.get("lesson") if whole else None
        return Linked(tab, dict(fields), whole, lesson, parsed.get("left_behind") is True)
    raise Problem("link_unreadable", "the link is too damaged to read")


def _inflate(text: str) -> tuple[bytes, bool]:
    """A little at a time, because zlib gives nothing back from a call that meets damage."""
    packed = base64.urlsafe_b64decode(text[: len(text) - (len(text) % 4 == 1)] + "===")
    inflater, data = zlib.decompressobj(), bytearray()
    with suppress(zlib.error):
        for start in range(0, len(packed), _FEED):
            data += inflater.decompress(packed[start : start + _FEED])
            if len(data) > limits.REQUEST_BYTES:
                limit = limits.REQUEST_BYTES // MB
                raise Problem("request_too_large", f"the link holds more than {limit} MB", limit=limit)
            if inflater.eof:
                break
    return bytes(data).partition(b"\0")[0], inflater.eof  # Only damage gives a zero byte.
