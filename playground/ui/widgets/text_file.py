"""A text that the visitor has uploaded. Its controls are the macros of `text_file.html`."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field

from playground.problems import Problem, check_whole
from playground.resources import aozora
from playground.resources.files import ENCODINGS, Decoded, decode_text, readings
from playground.runtime.store import Item
from playground.ui.framework.cache import cached
from playground.ui.framework.page import Page
from playground.ui.framework.scene import Name, Scene, Text, Work
from playground.ui.host import limits


class FileScene(Scene):
    file: Annotated[Name, Work.FILE] = ""
    """An upload, which takes the text's place. A lesson cannot set one."""
    encoding: Name = ""
    """Of the file. Empty is the library's guess."""
    strip_aozora: bool = False
    """Leave out ruby, notes, header and footer, if the file has them."""

    @property
    def file_fields(self) -> set[str]:
        """What is on show of the file, in a view that reads it."""
        return {"file", "encoding", "strip_aozora"} if self.file else set()

    @property
    def has_work(self) -> bool:
        return bool(self.file)

    def follows(self, changed: Mapping[str, Any]) -> dict[str, Any]:
        return {"encoding": ""} if "file" in changed else {}


class ReadingScene(FileScene):
    """A typed text, or a file in its place, shown a page at a time."""

    text: Text = ""
    """As typed."""
    page: int = Field(1, ge=1, le=limits.TEXT_CHARACTERS)
    """Of a long text."""

    @property
    def reading_fields(self) -> set[str]:
        return {"page"} | (self.file_fields or {"text"})

    def follows(self, changed: Mapping[str, Any]) -> dict[str, Any]:
        follows = super().follows(changed)
        if "text" in changed:
            follows["file"] = ""
        if changed.keys() & {"file", "encoding", "strip_aozora"}:
            follows["page"] = 1
        return follows

    def turned(self, by: object, pages: int) -> Self:
        return self.but(page=max(1, min(min(self.page, pages) + check_whole("page", by, -1, 1), pages)))


def chosen_text(page: Page, scene: ReadingScene) -> str:
    uploaded = uploaded_text(page, scene)
    return scene.text if uploaded is None else uploaded


def uploaded_text(page: Page, scene: FileScene) -> str | None:
    """The text of the scene's file, if it has one. The slot `source` shows which file that is."""
    if not scene.file:
        page.clear("source")
        return None
    title = page.library.title(scene.file)
    about: dict[str, object] = {"name": title, "encodings": ENCODINGS}
    try:
        upload = page.library.own(scene.file, "file")
        about["lines"] = {} if scene.encoding else readings(upload.value)
        (whole, used), stripped = _read(upload, title, scene.encoding)
        text = stripped if scene.strip_aozora and stripped is not None else whole
        about |= {
            "size": len(text),
            "guess": "" if scene.encoding else used,
            "is_aozora": stripped is not None,
        }
        if len(text) > limits.TEXT_CHARACTERS:
            raise _too_long(title, limits.TEXT_CHARACTERS)
        return text
    except Problem as problem:
        about["is_in_doubt"] = problem.code == "doubtful_encoding"
        raise
    finally:  # Also for a file that is refused, so that it can be removed.
        page.render("source", "text_file.file", **about)


def decoded(upload: Item, limit: int, encoding: str = "") -> Decoded:
    """An upload as text. One that cannot be within `limit` characters is refused unread."""
    if upload.nbytes > 4 * limit + 4:  # No character takes more than four bytes.
        raise _too_long(upload.title, limit)
    return decode_text(upload.value, upload.title, encoding or None)


@cached(lambda texts: 8 * len(texts[0].text))
def _read(upload: Item, title: str, encoding: str) -> tuple[Decoded, str | None]:
    """The whole text and, if it is from Aozora Bunko, the work alone. A refusal names `title`."""
    whole = decoded(upload, limits.TEXT_CHARACTERS, encoding)
    return whole, aozora.work_alone(whole.text) if aozora.has_markup(whole.text) else None


def _too_long(title: str, limit: int) -> Problem:
    return Problem("file_too_long", f"{title} has more than {limit:,} characters", file=title, limit=limit)
