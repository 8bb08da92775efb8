"""What the browser asks, and the patches that answer it. `protocol.js` has the same shapes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NotRequired, TypedDict

from pydantic import BaseModel, Field

from playground.ui.framework.charts import Action, Display, Json
from playground.ui.host import limits

Section = Literal["html", "chunks", "charts", "facts", "flags"]


class Carried(BaseModel):
    """What the visitor last chose on another tab."""

    text: str | None = None
    model: str | None = None
    preferred: dict[str, bool] = {}
    """Switches that the browser remembers. Those that are on apply when a tab opens."""


class Asked(BaseModel):
    scene: dict[str, Any] | None = None
    """None opens the tab."""
    edits: dict[str, Any] = {}
    action: Action | None = None
    aside: bool = False
    """Only do the action, such as a download, beside whatever else the tab is doing."""
    repeating: bool = False
    """The action is being repeated, as by Play, so what is sent ahead is waited for."""
    carried: Carried = Carried()
    display: Display = Display()
    shown: dict[str, list[str]] = Field(default={}, max_length=limits.PARTS_SHOWN)
    """The parts that the browser shows, each with what it rendered."""


class Complaint(TypedDict):
    text: str
    field: NotRequired[str]


class Opening(TypedDict):
    tab: str
    fields: Mapping[str, Any]
    adds: NotRequired[bool]
    """The tab keeps its scene, and gets the fields as edits, the text as carried, and then the action."""
    action: NotRequired[Action | None]
    text: NotRequired[str | None]


class Download(TypedDict):
    filename: str
    base64: str


class Ahead(TypedDict):
    path: Sequence[Action]
    """The actions that lead from this answer's scene to the patch's."""
    renews: bool
    """Having shown it, the browser asks at once for more."""
    patch: "Patch"


class Patch(TypedDict, total=False):
    scene: Json
    """The scene that the browser is to hold from now on."""
    html: dict[str, str | Sequence[str]]
    chunks: dict[str, int]
    """How many chunks each long strip has. Chunk 3 of `prompt` is the slot `prompt/3`."""
    charts: dict[str, Json | None]
    facts: dict[str, str]
    flags: dict[str, bool]
    shown: dict[str, list[str] | None]
    """Parts that are now on show, and with None those that no longer are."""
    kept: list[str]
    """Parts that were right already. What a request neither renders nor keeps is dimmed as outdated."""
    problem: Complaint
    open: Opening
    download: Download
    ahead: Ahead


class Screen:
    """The parts that the browser shows, and the patch that will bring it up to date.

    A part stays on show until anything that it rendered is rendered over, by whatever code.
    """

    def __init__(self, shown: Mapping[str, Iterable[str]]) -> None:
        self.patch: Patch = {}
        self.shown = {part: frozenset(outputs) for part, outputs in shown.items()}
        self._rendering: list[set[str]] = []
        """The outputs so far of each part that is being rendered, the outermost first."""

    def put(self, section: Section, values: Mapping[str, Any]) -> None:
        self.patch.setdefault(section, {}).update(values)
        outputs = {f"{section}:{name}" for name in values}
        self._forget(part for part, rendered in self.shown.items() if not outputs.isdisjoint(rendered))
        self._record(outputs)

    def truncate(self, slot: str, count: int) -> None:
        """Give a long strip `count` chunks."""
        self.put("chunks", {slot: count})
        prefix = f"html:{slot}/"
        kept = {f"{prefix}{n}" for n in range(count)}
        for name in [name for name in self.patch.get("html", ()) if f"html:{name}".startswith(prefix)]:
            if f"html:{name}" not in kept:
                del self.patch["html"][name]
        self._forget(
            part
            for part, rendered in self.shown.items()
            if any(o.startswith(prefix) for o in rendered - kept)
        )

    def part(self, name: str, inputs: str, render: Callable[[], None]) -> None:
        """Call `render`, unless the part `name` is on show for the same fingerprint of its `inputs`."""
        part = f"{name}@{inputs}"
        if part in self.shown:
            self.patch.setdefault("kept", []).append(part)
            self._record(self.shown[part])
            return
        self._rendering.append(outputs := set[str]())
        try:
            render()
        finally:
            self._rendering.pop()
        self._forget(
            old for old, rendered in self.shown.items() if old.startswith(f"{name}@") and rendered == outputs
        )
        if outputs:
            self.shown[part] = frozenset(outputs)
            self.patch.setdefault("shown", {})[part] = sorted(outputs)

    def take(self) -> Patch:
        patch, self.patch = self.patch, {}
        return patch

    def _record(self, outputs: Iterable[str]) -> None:
        for rendering in self._rendering:
            rendering.update(outputs)

    def _forget(self, parts: Iterable[str]) -> None:
        for part in list(parts):
            del self.shown[part]
            self.patch.setdefault("shown", {})[part] = None
