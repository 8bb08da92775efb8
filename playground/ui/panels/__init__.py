"""All that the browser can send requests to: the tabs, and the two panels that reach across them."""

from typing import Any

from playground.ui.panels import lesson, share
from playground.ui.tab import Tab
from playground.ui.tabs import TABS

_ALL: list[Tab[Any]] = [*TABS, lesson.PANEL, share.PANEL]
PANELS = {panel.name: panel for panel in _ALL}
