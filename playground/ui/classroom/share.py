"""Make a link to the scene on show, and open one."""

from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import segno
from markupsafe import Markup

from playground.problems import Problem
from playground.ui.classroom import links
from playground.ui.framework.page import Page
from playground.ui.framework.scene import Name, Scene
from playground.ui.framework.tab import Tab
from playground.ui.host.lan import lan_urls
from playground.ui.host.settings import is_loopback
from playground.ui.host.store import OWN_NAME
from playground.ui.tabs import TABS

_SCANNABLE = 1200
"""Characters. A QR code can hold more, but not so that a phone reads it off a wall."""


class _Shared(Scene):
    tab: Name
    scene: dict[str, Any]
    address: Name


def make(page: Page, nothing: Scene, value: Any) -> Scene:
    shared = _Shared.checked(value)
    tab = _tab(shared.tab)
    scene = tab.scene.checked(shared.scene)
    public = {name: _without_stored_items(value, scene, name) for name, value in vars(scene).items()}
    private = {name: value for name, value in public.items() if value != getattr(scene, name)}
    travelling = scene.edited(private) if private else scene

    address, notes = shared.address, ["private"] if private else []
    notes += filter(None, [tab.link_note(travelling)])
    with suppress(ValueError):
        if is_loopback((parts := urlsplit(address)).hostname or ""):
            reachable = lan_urls(page.library.host.settings, parts.port or 80)
            address, notes = (reachable[0], notes) if reachable else (address, [*notes, "local"])
    link = f"{address}#{links.encode(shared.tab, travelling.model_dump())}"
    code = ""
    if len(link) <= _SCANNABLE:
        code = segno.make_qr(link, error="l").svg_inline(omitsize=True, light="#fff")
    page.render(
        "link", "share.link", link=link, code=Markup(code), notes=notes if code else [*notes, "no_code"]
    )
    return nothing


def restore(page: Page, nothing: Scene, fragment: Any) -> Scene:
    """Open all of a link that this server can, and say what it could not."""
    linked = links.decode(str(fragment))
    kind = _tab(linked.tab).scene
    fields = kind.acceptable(linked.fields)
    scene = kind.checked(fields)
    offered = ["", *page.library.host.models(trusted=page.library.trusted)]
    models = {
        name: value for name, value in vars(scene).items() if "model" in name and isinstance(value, str)
    }
    lacking = {name: value for name, value in models.items() if value not in offered}
    if lacking:
        scene = scene.edited(dict.fromkeys(lacking, ""))
        name = ", ".join(dict.fromkeys(lacking.values()))
        page.problem(Problem("link_lacks_model", f"this host lacks {name}", name=name))
    if not linked.whole or len(fields) < len(linked.fields):
        page.problem(Problem("link_damaged", "the link is damaged"))
    page.open(linked.tab, {name: getattr(scene, name) for name in fields})
    return nothing


def _tab(name: str) -> Tab[Any]:
    for tab in TABS:
        if tab.name == name:
            return tab
    raise Problem("link_unreadable", f"there is no tab {name!r}")


def _without_stored_items(value: object, scene: Scene, name: str) -> object:
    if isinstance(value, tuple | list):
        return type(value)(item for item in value if not _is_stored_item(item))
    return type(scene).model_fields[name].get_default() if _is_stored_item(value) else value


def _is_stored_item(value: object) -> bool:
    return isinstance(value, str) and OWN_NAME.fullmatch(value) is not None


PANEL = Tab(
    name="share", scene=Scene, draw=lambda page, scene: None, actions={"make": make, "restore": restore}
)
