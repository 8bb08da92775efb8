"""Make a link to the scene on show, and open one."""

from contextlib import suppress
from typing import Any

import segno
from markupsafe import Markup

from playground.problems import Problem
from playground.ui.classroom import links
from playground.ui.framework.page import Page
from playground.ui.framework.scene import Name, Scene
from playground.ui.framework.tab import Tab
from playground.ui.host.lan import addresses_for_others
from playground.ui.lessons.format import TAB_NAMED
from playground.ui.lessons.panel import LessonScene, lesson_of, on_show_under
from playground.ui.lessons.portable import lacking_models, stored_items, without_stored_items

_SCANNABLE = 1273
"""Characters, in a QR code of version 25. A larger one holds more, but no phone reads it off a wall."""


class ShareScene(Scene):
    lesson: dict[str, Any] | None = None
    """The lesson bar's scene in the link that was opened last."""


class _Shared(Scene):
    tab: Name
    scene: dict[str, Any]
    address: Name
    chosen: Name = ""
    """Another of this machine's addresses."""
    lesson: LessonScene | None = None
    whole_lesson: bool = False


def make(page: Page, _: ShareScene, value: Any) -> ShareScene:
    shared = _Shared.checked(value)
    tab = _tab(shared.tab)
    shown = on_show_under(page.library, shared.lesson, tab.scene.checked(shared.scene))
    fields, left_behind = without_stored_items(tab.scene, shown), bool(stored_items(shown))
    guide = shared.lesson if shared.lesson and lesson_of(page.library, shared.lesson) else LessonScene()
    lesson = guide.on_show(whole=shared.whole_lesson)
    is_one_step = lesson != guide.on_show(whole=True)

    notes = ["private"] if left_behind else []
    notes += ["ending" if "finished" in lesson else "lesson"] if lesson and not is_one_step else []
    reachable = addresses_for_others(page.library.host, shared.address, shared.chosen)
    address, *others = reachable or [shared.address]
    notes += [] if reachable else ["local"]
    fragment = links.encode(shared.tab, fields, lesson=lesson, left_behind=left_behind)
    link = f"{address}#{fragment}"
    code = qr_code(link) if len(link) <= _SCANNABLE else ""
    notes += [] if code else ["no_code"]
    about = {"notes": notes, "others": others, "is_one_step": is_one_step, "whole": shared.whole_lesson}
    page.render("link", "share.link", link=link, code=code, **about)
    return ShareScene()


def qr_code(link: str) -> Markup:
    return Markup(segno.make_qr(link, error="l").svg_inline(omitsize=True, light="#fff"))


def restore(page: Page, _: ShareScene, fragment: Any) -> ShareScene:
    """Open all of a link that this server can, and say what it could not."""
    linked, notices = links.decode(str(fragment)), []
    kind = _tab(linked.tab).scene
    fields = kind.acceptable(linked.fields)
    scene = kind.checked(fields)
    if not linked.whole or len(fields) < len(linked.fields):
        notices.append(Problem("link_damaged", "the link is damaged"))
    if linked.left_behind:
        notices.append(Problem("link_left_behind", "an upload or a trained model stayed behind"))
    if lacking := lacking_models(page.library, scene):
        scene = scene.edited(dict.fromkeys(lacking, ""))
        name = ", ".join(dict.fromkeys(lacking.values()))
        notices.append(Problem("link_lacks_model", f"this host lacks {name}", name=name))
    lesson = _lesson(page, linked.lesson) if linked.lesson else None
    if linked.lesson and not lesson:
        notices.append(Problem("link_lacks_lesson", "this host lacks the link's lesson"))
    if notices:
        page.problem(*notices)
    page.open(linked.tab, {name: getattr(scene, name) for name in fields})
    return ShareScene(lesson=lesson)


def _lesson(page: Page, fields: Any) -> dict[str, Any] | None:
    """The lesson bar's scene, if this host can show that step."""
    with suppress(Problem):
        scene = LessonScene.checked(fields)
        if (lesson := lesson_of(page.library, scene)) and scene.step < len(lesson.step):
            return scene.model_dump()
    return None


def _tab(name: str) -> Tab[Any]:
    if name not in TAB_NAMED:
        raise Problem("link_unreadable", f"there is no tab {name!r}")
    return TAB_NAMED[name]


PANEL = Tab(
    name="share",
    scene=ShareScene,
    render=lambda page, scene: None,
    actions={"make": make, "restore": restore},
)
