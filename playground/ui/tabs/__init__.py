"""One package a tab."""

from typing import Any

from playground.ui.tab import Tab
from playground.ui.tabs import generate, perplexity, tokenizers

TABS: list[Tab[Any]] = [
    generate.TAB,
    tokenizers.TAB,
    perplexity.TAB,
]
PANELS = {panel.name: panel for panel in TABS}
"""All that the browser can send requests to."""
