"""The Perplexity tab's scene."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from playground.ui.framework.scene import ModelScene, Name, Text
from playground.ui.host import limits
from playground.ui.widgets.text_file import ReadingScene

Letter = Literal["a", "b"]
_SMALL_WINDOW = 4


class PerplexityScene(ReadingScene, ModelScene):
    """Side A is `text`, or the file, under `model`. Side B differs from it in what `compare` names."""

    compare: Literal["none", "texts", "models", "windows"] = "none"
    text_b: Text = ""
    model_b: Name = ""
    window: int = Field(0, ge=0, le=limits.SCORED_TOKENS)
    """0 is the model's own. When windows are compared, this is side B's."""
    side: Letter = "a"
    token: int = Field(-1, ge=-1, le=limits.SCORED_TOKENS)
    """The index, on that side, of the token being looked at. -1 is the most surprising one."""

    def follows(self, changed: Mapping[str, Any]) -> dict[str, Any]:
        follows = super().follows(changed)
        causes = {"text", "file", "encoding", "strip_aozora", "model", "compare"}
        if changed.keys() & (causes | {"text_b", "model_b"} if self.side == "b" else causes):
            follows |= {"side": "a", "token": -1}  # An index means nothing among other tokens.
        if "compare" in changed and "windows" in (self.compare, changed["compare"]):
            follows["window"] = 0 if self.compare == "windows" else self.window or _SMALL_WINDOW
        return follows
