"""One package a tab."""

from typing import Any

from playground.ui.tab import Tab
from playground.ui.tabs import generate, perplexity, tokenizers

TABS: list[Tab[Any]] = [
    generate.TAB,
    tokenizers.TAB,
    perplexity.TAB,
]
