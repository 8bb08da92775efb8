"""What the teacher shows, drawn once for all the students whose pages look alike."""

from contextlib import AbstractContextManager, suppress
from typing import Any

from playground.ui.framework.charts import Display
from playground.ui.framework.library import Library
from playground.ui.framework.page import Interim, Page
from playground.ui.framework.patch import Asked, Patch, Screen
from playground.ui.framework.tab import Tab


class _SharedPage(Page):
    def spare_time(self) -> AbstractContextManager[None]:
        """Nothing is computed ahead: that is for someone who will click, and it tells the next token."""
        raise Interim


def render_whole(panel: Tab[Any], scene: dict[str, Any] | None, library: Library, display: Display) -> Patch:
    """One patch that draws `scene` on a page that shows nothing yet. It starts no long work."""
    page = _SharedPage(library.t, display, Screen({}), library, "class", None)
    with suppress(Interim):
        panel.answer(page, Asked(scene=scene))
    return page.screen.patch
