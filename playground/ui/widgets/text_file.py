"""A text that the visitor has uploaded. Its controls are the macros of `text_file.html`."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field

from playground.problems import Problem, check_whole
from playground.resources import aozora
from playground.resources.files import decode_text
from playground.ui.framework.page import Page
from playground.ui.framework.scene import Name, Scene, Text
from playground.ui.host import limits


class FileScene(Scene):
    file: Name = ""
    strip_aozora: bool = False
    """Leave out ruby, notes, header and footer, if the file has them."""


class ReadingScene(FileScene):
    """A typed text, or a file in its place, shown a page at a time."""

    text: Text = ""
    page: int = Field(1, ge=1, le=limits.TEXT_CHARACTERS)

    def follows(self, changed: Mapping[str, Any]) -> dict[str, Any]:
        follows: dict[str, Any] = {}
        if "text" in changed:
            follows["file"] = ""
        if changed.keys() & {"file", "strip_aozora"}:
            follows["page"] = 1
        return follows

    def turned(self, by: object, pages: int) -> Self:
        return self.but(page=max(1, min(min(self.page, pages) + check_whole("page", by, -1, 1), pages)))


def chosen_text(page: Page, scene: ReadingScene) -> str:
    uploaded = uploaded_text(page, scene)
    return scene.text if uploaded is None else uploaded


def uploaded_text(page: Page, scene: FileScene) -> str | None:
    """The text of the scene's file, if it has one. The slot `source` shows which file that is."""
    about: dict[str, object] = {"name": scene.file and page.title(scene.file), "size": 0, "is_aozora": False}
    try:
        if not scene.file:
            return None
        whole, stripped = page.remember(
            ("file", page.own(scene.file, "file").name),  # Only its owner gets this far.
            lambda: _read(page, scene.file),
            lambda texts: 8 * len(texts[0]),
        )
        text = stripped if scene.strip_aozora and stripped is not None else whole
        about |= {"size": len(text), "is_aozora": stripped is not None}
        if len(text) > limits.TEXT_CHARACTERS:
            raise _too_long(page, scene.file, limits.TEXT_CHARACTERS)
        return text
    finally:  # A file that is refused needs its remove button most of all.
        page.part("source", about, lambda: page.render("source", "text_file.file", **about))


def decoded(page: Page, name: str, limit: int) -> str:
    """An upload as text. One that cannot be within `limit` characters is refused unread."""
    upload = page.own(name, "file")
    if upload.nbytes > 4 * limit + 4:  # No character takes more than four bytes.
        raise _too_long(page, name, limit)
    return decode_text(upload.value, upload.title).text


def _read(page: Page, name: str) -> tuple[str, str | None]:
    """The whole text and, if it is from Aozora Bunko, the work alone."""
    text = decoded(page, name, limits.TEXT_CHARACTERS)
    return text, aozora.work_alone(text) if aozora.has_markup(text) else None


def _too_long(page: Page, name: str, limit: int) -> Problem:
    title = page.title(name)
    return Problem("file_too_long", f"{title} has more than {limit:,} characters", file=title, limit=limit)
