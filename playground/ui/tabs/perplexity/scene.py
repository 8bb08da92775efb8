"""The Perplexity tab's scene."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from playground.ui.framework.scene import ModelScene, Name, Text, Work
from playground.ui.host import limits
from playground.ui.widgets.text_file import ReadingScene

Letter = Literal["a", "b"]
LIVE_TOKENS = 512
"""Up to so many tokens are scored as they are typed. More wait for the button."""
_SMALL_WINDOW = 2
"""Small enough to hide much of a Japanese sentence that is only six or seven tokens."""


class PerplexityScene(ReadingScene, ModelScene):
    """Side A is `text`, or the file, under `model`. Side B differs from it in what `compare` names."""

    compare: Literal["none", "texts", "models", "windows"] = "none"
    """What side B differs in. With `none` there is only side A."""
    text_b: Text = ""
    """Side B's text, when texts are compared."""
    model_b: Name = ""
    """Side B's model, when models are compared. Empty is the built-in n-gram that knows more of the text."""
    window: int = Field(0, ge=0, le=limits.SCORED_TOKENS)
    """In tokens, the start token aside. 0 is the model's own. When windows are compared, it is side B's."""
    side: Letter = "a"
    """The side of the token being explained."""
    token: int = Field(-1, ge=-1, le=limits.SCORED_TOKENS)
    """The index of the token being explained. -1 is the most surprising one after the text's beginning."""
    show_expected: bool = False
    """What the model expected at that token. Left out, it is open if `side` or `token` is set."""
    show_along: bool = False
    """The chart of surprisal and entropy along the text."""
    show_working: bool = False
    """The chain rule, worked out."""
    show_size: bool = False
    """The size that the model could compress the text to."""
    show_window: bool = False
    """The window picker, which comparing windows always shows. Left out, it is open if `window` is set."""
    scored: Annotated[bool, Work.SCORE] = Field(False, exclude=True)
    """Score has been pressed for these texts, models and windows."""

    folds: ClassVar = {"show_expected": {"side", "token"}, "show_window": {"window"}}

    @classmethod
    def is_set(cls, name: str, fields: Mapping[str, Any]) -> bool:
        is_compared = name == "window" and fields.get("compare") == "windows"
        return super().is_set(name, fields) and not is_compared

    def shown_fields(self) -> set[str]:
        shown = super().shown_fields() | self.reading_fields | {"compare", "window", "side", "token"}
        shown |= {"show_expected", "show_along", "show_working", "show_size", "show_window"}
        return shown | {"texts": {"text_b"}, "models": {"model_b"}}.get(self.compare, set())

    @property
    def has_long_text(self) -> bool:
        """It may need the button. A text has hardly more tokens than bytes, so this needs no model."""
        texts = [self.text, self.text_b] if self.compare == "texts" else [self.text]
        return any(len(text.encode()) >= LIVE_TOKENS for text in texts)

    @property
    def has_run(self) -> bool:
        """A model from another tab would end a long score, or could make A and B the same."""
        return self.compare == "models" or bool(self.file) or self.has_long_text

    def follows(self, changed: Mapping[str, Any]) -> dict[str, Any]:
        follows = super().follows(changed)
        causes = {"text", "file", "encoding", "strip_aozora", "model", "compare"}
        if changed.keys() & (causes | {"text_b", "model_b"} if self.side == "b" else causes):
            follows |= {"side": "a", "token": -1}  # An index means nothing among other tokens.
        inputs = causes | {"text_b", "model_b", "window"}
        if changed.keys() & (inputs - {"compare"} if self.compare == "none" else inputs):
            follows["scored"] = False
        if "compare" in changed and "windows" in (self.compare, changed["compare"]):
            follows["window"] = 0 if self.compare == "windows" else self.window or _SMALL_WINDOW
        return follows
