"""What the teacher shows, rendered once for all the students whose pages look alike."""

from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from typing import Any

from playground.ui.classroom import game
from playground.ui.classroom.live.room import View
from playground.ui.framework.charts import Display
from playground.ui.framework.library import Library
from playground.ui.framework.page import Interim, Page
from playground.ui.framework.patch import Asked, Patch, Screen
from playground.ui.framework.tab import Tab
from playground.ui.lessons import panel as lesson_bar
from playground.ui.lessons.format import TAB_NAMED
from playground.ui.lessons.portable import stored_items


class _SharedPage(Page):
    def spare_time(self, *, eager: bool = False) -> AbstractContextManager[None]:
        """Nothing is computed ahead: that is for someone who will click, and it tells the next token."""
        raise Interim


def render_for_students(view: View, library: Library, display: Display) -> dict[str, Any]:
    """The items of news. They are rendered from the fields on show alone, so no other can be in them."""
    fields = lesson_bar.on_show_under(library, view.lesson, view.scene)
    library = replace(library, only=stored_items(fields))
    if view.tab == "game":
        patch = _render_whole(game.PANEL, fields, library, display)
        patch["scene"] = {"phase": fields.get("phase", "preparing")}  # The rounds hold unlisted guesses.
    else:  # What the teacher has uncovered is not covered again on the phones.
        uncovered = {"guess_first": False} if "guess_first" in fields else {}
        patch = _render_whole(TAB_NAMED[view.tab], fields | uncovered, library, display)
    guide = view.lesson.on_show() if view.lesson else {}
    if guide:
        guide["own_model"] = fields.get("model", "")
    bar = _render_whole(lesson_bar.PANEL, guide, library, display)
    return {"lesson": bar, "tab": {"name": view.tab, "patch": patch}}


def _render_whole(panel: Tab[Any], fields: dict[str, Any], library: Library, display: Display) -> Patch:
    """One patch that opens `panel` with `fields` on a page that shows nothing yet. It starts no long work."""
    page = _SharedPage(library.t, display, Screen({}), library, "class", None)
    with suppress(Interim):
        panel.answer(page, Asked(edits=fields))
    return page.screen.patch
