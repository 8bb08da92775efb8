"""Write whole continuations when asked, and carry on after an unrelated click."""

import time
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup, escape

from playground.generation.decoding import BeamSearch, Sample, Strategy, decode
from playground.generation.run import Run
from playground.problems import Problem, check_whole
from playground.runtime import work
from playground.sampling.draw import seeds
from playground.sampling.sampler import Sampler
from playground.ui.framework.jobs import Job
from playground.ui.framework.page import Page
from playground.ui.host import limits
from playground.ui.tabs.sampling.continuations import draw_groups
from playground.ui.tabs.sampling.predictions import remark_on
from playground.ui.tabs.sampling.scene import SamplingScene
from playground.ui.widgets.pickers import pin_model

_FRAME = 0.12
"""Seconds between updates of the page."""
_BYTES_PER_TOKEN = 80


@dataclass
class Notebook:
    """What has been written after one prompt for one visitor. A scene holds only how to write it again."""

    written: dict[Strategy, Strategy] = field(default_factory=dict)
    """Each strategy as it began, and as it now stands."""

    def states(self, strategies: list[Strategy]) -> list[Strategy]:
        return [self.written.get(strategy, strategy) for strategy in strategies]


def plan(scene: SamplingScene) -> dict[str, list[Strategy]]:
    """The strategies of each group. A sample's seed does not depend on how many others there are."""
    penalty = scene.repetition_penalty
    groups: dict[str, list[Strategy]] = {
        "greedy": [Sample(Sampler(temperature=0, repetition_penalty=penalty), 0)],
        "beam": [BeamSearch(scene.beams, penalty)],
    }
    for index, sampler in enumerate(scene.settings):
        own = seeds(scene.seed + index * limits.SAMPLES, scene.samples)
        groups[f"setting_{index + 1}"] = [Sample(sampler, seed) for seed in own]
    return groups


def write(page: Page, scene: SamplingScene, _: Any = None) -> SamplingScene:
    _job(page, scene).ask()
    return scene


def stop(page: Page, scene: SamplingScene, _: Any) -> SamplingScene:
    _job(page, scene).drop()
    return scene


def draw(page: Page, scene: SamplingScene) -> None:
    notebook, strategies, job = _notebook(page, scene), _strategies(scene), _job(page, scene)
    is_text = scene.entry(scene.side).kind == "text"
    if is_text:
        scene = pin_model(page, scene)
    if not job.is_asked:  # Settings that are changed and changed back start nothing.
        job.drop()
    page.html("notes", Markup())
    start = _start(page, scene) if is_text and (job.is_asked or notebook.written) else None
    if start:
        remark_on(page, "notes", start)

    def show() -> None:
        states = {name: notebook.states(group) for name, group in plan(scene).items()}
        is_left = any(state.open for state in notebook.states(strategies))
        draw_groups(page, scene, start, states)
        status = "needs_text" if not is_text else "busy" if job.is_asked else "unwritten" * is_left
        page.html("written", escape(status and page.t(f"writing.{status}")))
        page.flags(writing=status == "busy", unwritten=status == "unwritten", has_text=is_text)
        page.flush()

    show()
    if start is None or not job.is_asked:
        return
    shown = time.monotonic()
    with work.urgency(work.Urgency.BULK):
        for states in decode(start, notebook.states(strategies), scene.length):
            notebook.written = dict(zip(strategies, states, strict=True))
            if time.monotonic() > shown + _FRAME:
                show()
                shown = time.monotonic()
    job.drop()
    show()


def open_in_generate(page: Page, scene: SamplingScene, place: Any) -> SamplingScene:
    """At the moment when a token was being chosen. The whole continuation goes along as a branch."""
    strategies, start = _strategies(scene), _start(page, scene)
    row, position = divmod(check_whole("position", place, 0), limits.CONTINUATION_TOKENS + 1)
    strategy = strategies[check_whole("position", row, 0, len(strategies) - 1)]
    (state,) = _notebook(page, scene).states([strategy])
    if not state.best.chosen:  # The page shows more than the server remembers, as after a restart.
        with work.urgency(work.Urgency.BULK):
            (state,) = deque(decode(start, [strategy], scene.length), maxlen=1)[0]

    chosen = state.best.chosen
    sampler = state.sampler if isinstance(state, Sample) else Sampler(temperature=0)
    fields = {
        name: getattr(scene, name) for name in ("repetition_penalty", "final_temperature", "cooling_steps")
    }
    fields |= {name: getattr(sampler, name) for name in ("temperature", "top_k", "top_p", "min_p")}
    fields |= {
        "cooling": sampler.final_temperature is not None,
        "seed": state.seed if isinstance(state, Sample) else scene.seed,
        "model": scene.model or start.predictor.name,
        "prompt": start.prompt.text,
        "chosen": chosen[:position],
        "branches": [chosen] * (position < len(chosen)),
    }
    page.open("generate", fields)
    return scene


def _strategies(scene: SamplingScene) -> list[Strategy]:
    return [strategy for group in plan(scene).values() for strategy in group]


def _start(page: Page, scene: SamplingScene) -> Run:
    kind, text = scene.entry(scene.side)
    if kind != "text":
        raise Problem("needs_text", "typed numbers have no continuation")
    return page.start(scene.model, text, scene.seed)


def _subject(page: Page, scene: SamplingScene) -> Hashable:
    entry = scene.entry(scene.side)
    return entry.kind == "text" and page.model(scene.model).predictor.identity, entry, scene.length


def _job(page: Page, scene: SamplingScene) -> Job:
    return Job(page.visitor, "sampling", "write", (_subject(page, scene), *_strategies(scene)))


def _notebook(page: Page, scene: SamplingScene) -> Notebook:
    entry, paths = scene.entry(scene.side), 3 * limits.SAMPLES + 2 * limits.BEAMS + 1
    return page.remember(
        ("notebook", page.visitor, _subject(page, scene)),
        Notebook,
        lambda _: paths * scene.length * _BYTES_PER_TOKEN + 4 * len(entry.text),
    )
