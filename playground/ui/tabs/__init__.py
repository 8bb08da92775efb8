"""One package a tab."""

from typing import Any

from playground.ui.framework.tab import Tab
from playground.ui.tabs import generate, perplexity, sampling, tokenizers, train

TABS: list[Tab[Any]] = [
    generate.TAB,
    tokenizers.TAB,
    sampling.TAB,
    perplexity.TAB,
    train.TAB,
]
