"""One visitor's page, as a tab's code sees it while answering one request.

Drawing adds to a patch. `flush` sends the patch at once, so that what is quick need not wait
for what is slow; whatever is left goes when the tab's code returns.
"""

import base64
import hashlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from concurrent.futures import wait
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from markupsafe import Markup

from playground.api import Model
from playground.generation.run import Run
from playground.problems import Problem
from playground.resources import catalogue
from playground.runtime import work
from playground.runtime.cache import MB
from playground.runtime.loader import Loading
from playground.tokens.tokenizer import Tokenizer
from playground.ui.framework.charts import Chart, Display, Json
from playground.ui.framework.scene import Scene
from playground.ui.framework.texts import Texts
from playground.ui.host.host import Host
from playground.ui.host.store import OWN, Item, Kind

T = TypeVar("T")
_QUIET = 0.12
"""Seconds without a new request before spare work starts, so that it never competes with a drag."""


@dataclass
class Page:
    host: Host
    t: Texts
    visitor: str
    trusted: bool = False
    """The visitor is the host, at their own machine."""
    display: Display = field(default_factory=Display)
    shown: Mapping[str, str] = field(default_factory=dict)
    """For each part that the browser shows, a digest of what it was drawn from."""
    send: Callable[[Json], None] | None = None
    patch: Json = field(default_factory=dict)

    def html(self, slot: str, content: Markup | Sequence[Markup]) -> None:
        """Fill `[data-slot=slot]`. Of a list of single elements, only the changed end is replaced."""
        self._add("html", {slot: content})

    def render(self, slot: str, macro: str, /, **values: object) -> None:
        self.html(slot, self.t.render(macro, **values))

    def chart(self, slot: str, chart: Chart | None, *, later: bool = False) -> None:
        """Draw in `[data-chart=slot]`, or empty it. A `later` chart waits for the others to be painted."""
        self._add("charts", {slot: chart and chart.as_json() | {"later": later}})

    def facts(self, **facts: str) -> None:
        """Name live figures, for lessons to quote."""
        self._add("facts", facts)

    def flags(self, **flags: bool) -> None:
        """A control with `data-needs="x"` is disabled while the flag `x` is false."""
        self._add("flags", flags)

    def scene(self, scene: Scene) -> None:
        """Hand the browser the scene that it is to hold from now on."""
        self.patch["scene"] = vars(scene)

    def open(self, tab: str, fields: Mapping[str, Any]) -> None:
        """Go to `tab`, with its opening scene changed by `fields`."""
        self.patch["open"] = {"tab": tab, "fields": fields}

    def download(self, filename: str, data: bytes) -> None:
        self.patch["download"] = {"filename": filename, "base64": base64.b64encode(data).decode()}

    def problem(self, problem: Problem) -> None:
        """Say what is wrong, in the tab's place for that. Raising the problem does the same."""
        self.patch["problem"] = {"text": self.t.problem(problem), "field": str(problem.values.get("name"))}

    def flush(self) -> None:
        """Raises `Stopped` once the visitor has left or asked for something else."""
        work.checkpoint()
        if self.send and self.patch:
            patch, self.patch = self.patch, {}
            self.send(patch)

    def part(self, name: str, inputs: object, draw: Callable[[], object]) -> None:
        """Call `draw`, unless the browser already shows this part, finished, for the same `repr(inputs)`."""
        digest = hashlib.blake2b(
            repr((inputs, self.t.language, self.display)).encode(), digest_size=8
        ).hexdigest()
        if self.shown.get(name) != digest:
            self.forget(name)
            draw()
            self._note_shown({name: digest})

    def forget(self, *names: str) -> None:
        """These parts have been drawn over, so `part` must draw them afresh."""
        self._note_shown(dict.fromkeys(names, ""))

    def spare_time(self) -> AbstractContextManager[None]:
        """Wait for the visitor to pause. The work inside yields to all other work."""
        self.flush()
        work.checkpoint(_QUIET)
        return work.urgency(work.Urgency.SPARE)

    def ahead(self, action: str, draw: Callable[["Page"], object]) -> None:
        """Send what `action` would draw, so that the browser can show it with no round trip."""
        sketch = replace(self, send=None, patch={})
        draw(sketch)
        self.patch["ahead"] = {"action": action, "patch": sketch.patch}

    def model(self, name: str) -> Model:
        """Waits for it to load, showing the progress. An empty name is the host's default."""
        if name.startswith(OWN):
            model: Model = self.own(name, "model").value
            return model
        return self._wait(lambda: self.host.model(name, trusted=self.trusted))

    def has_model(self, name: str) -> bool:
        """Whether `model` would return at once. If it is not loaded, this starts loading it."""
        try:
            if name.startswith(OWN):
                return bool(self.own(name, "model"))
            return self.host.model(name, trusted=self.trusted).ready
        except Problem:
            return False

    def start(self, model: str, prompt: str, seed: int) -> Run:
        """The prompt's tokens alone are remembered: a run would keep its model loaded."""
        predictor = self.model(model).predictor
        tokens = self.remember(
            ("prompt", predictor.identity, prompt),
            lambda: predictor.tokenizer.tokenize(prompt).compact(),
            lambda tokens: tokens.nbytes,
        )
        return Run(predictor, tokens, seed)

    def tokenizer(self, name: str) -> Tokenizer:
        if name.startswith(OWN):
            tokenizer: Tokenizer = self.own(name, "tokenizer").value
            return tokenizer
        return self._wait(lambda: self.host.tokenizer(name, trusted=self.trusted))

    def title(self, name: str) -> str:
        """What to call a model, tokenizer or upload."""
        if name.startswith(OWN):
            return next((item.title for item in self.owned() if item.name == name), self.t("page.expired"))
        return self.t.texts.get(f"title.{name}") or catalogue.title(name)

    def keep(self, kind: Kind, title: str, value: object, nbytes: int) -> str:
        """Hold something for this visitor alone. Returns the name that a scene can refer to it by."""
        return self.host.store.keep(self.visitor, kind, title, value, nbytes).name

    def own(self, name: str, kind: Kind) -> Item:
        return self.host.store.get(self.visitor, name, kind)

    def owned(self, kind: Kind | None = None) -> list[Item]:
        return self.host.store.of(self.visitor, kind)

    def remember(self, key: Hashable, make: Callable[[], T], size: Callable[[T], int]) -> T:
        """`make()`, or what it gave for `key` before. All visitors share these, so the key must be whole."""

        def measured() -> tuple[T, int]:
            value = make()
            return value, size(value) + 1024

        value: T = self.host.remembered.get_or_make(key, measured)[0]
        return value

    def recall(self, key: Hashable) -> Any:
        """What `remember` holds for `key`, or None."""
        held = self.host.remembered.get(key)
        return held and held[0]

    def _wait(self, start: Callable[[], Loading[T]]) -> T:
        waited = False
        try:
            while True:
                loading = start()
                if wait([loading.result], timeout=0.25 if waited else 0.05).done:
                    if loading.ready or start() is loading:  # A default that failed gives way to the next.
                        return loading.result.result()
                else:
                    waited = True
                    sizes = {"done": loading.downloaded // MB, "total": loading.total // MB}
                    self.render("progress", "controls.loading", title=self.title(loading.name), **sizes)
                    self.flush()
        finally:
            if waited:
                self.html("progress", Markup())

    def _note_shown(self, digests: Mapping[str, str]) -> None:
        self.shown = {**self.shown, **digests}
        self._add("shown", digests)

    def _add(self, key: str, values: Mapping[str, object]) -> None:
        self.patch.setdefault(key, {}).update(values)
