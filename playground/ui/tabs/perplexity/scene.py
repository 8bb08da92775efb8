"""The Perplexity tab's scene."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field

from playground.ui import limits
from playground.ui.scene import Name, Text
from playground.ui.widgets.source import FileScene

Letter = Literal["a", "b"]
_SMALL_WINDOW = 4


class PerplexityScene(FileScene):
    """Side A is `text`, or the file, under `model`. Side B differs from it in what `compare` names."""

    compare: Literal["none", "texts", "models", "windows"] = "none"
    text: Text = ""
    text_b: Text = ""
    model: Name = ""
    model_b: Name = ""
    window: int = Field(0, ge=0, le=limits.SCORED_TOKENS)
    """0 is the model's own. When windows are compared, this is side B's."""
    side: Letter = "a"
    token: int = Field(-1, ge=-1, le=limits.SCORED_TOKENS)
    """The index, on that side, of the token being looked at. -1 is the most surprising one."""
    page: int = Field(1, ge=1, le=limits.TEXT_CHARACTERS)

    def edited(self, edits: Mapping[str, Any]) -> Self:
        changed = {name for name, value in edits.items() if value != getattr(self, name, None)}
        follows: dict[str, Any] = {}
        if changed & {"text", "text_b", "file", "strip_aozora", "model", "model_b", "compare"}:
            follows |= {"side": "a", "token": -1}  # An index means nothing among other tokens.
        if changed & {"file", "strip_aozora"}:
            follows["page"] = 1
        if "text" in changed:
            follows["file"] = ""
        if "compare" in changed and "windows" in (self.compare, edits["compare"]):
            follows["window"] = 0 if self.compare == "windows" else self.window or _SMALL_WINDOW
        return super().edited({**follows, **edits})
