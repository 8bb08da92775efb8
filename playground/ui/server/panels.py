"""What the browser sends requests to: the tabs, a class's game, and the panels that reach across them."""

from typing import Any

from playground.ui.classroom import game, share
from playground.ui.framework.tab import Tab
from playground.ui.lessons import builder, panel
from playground.ui.tabs import TABS

_ALL: list[Tab[Any]] = [*TABS, panel.PANEL, builder.PANEL, share.PANEL, game.PANEL]
PANELS = {panel.name: panel for panel in _ALL}
