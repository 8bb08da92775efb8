"""All that the browser can send requests to: the tabs, and the panels that reach across them."""

from typing import Any

from playground.ui.classroom import share
from playground.ui.framework.tab import Tab
from playground.ui.lessons import builder, panel
from playground.ui.tabs import TABS

_ALL: list[Tab[Any]] = [*TABS, panel.PANEL, builder.PANEL, share.PANEL]
PANELS = {panel.name: panel for panel in _ALL}
