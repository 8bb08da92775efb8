"""Write whole continuations when asked, and carry on after an unrelated click."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from playground.generation.decoding import BeamSearch, Sample, Strategy, decode
from playground.generation.run import Run
from playground.problems import Problem, check_whole
from playground.runtime.fingerprint import fingerprint
from playground.sampling.draw import seeds
from playground.ui.framework import tasks
from playground.ui.framework.page import Page
from playground.ui.host import limits
from playground.ui.tabs.sampling.continuations import render_groups
from playground.ui.tabs.sampling.predictions import remark_on
from playground.ui.tabs.sampling.scene import SamplingScene

_BYTES_PER_TOKEN = 80
TASK = "continuations"
_TURN_SECONDS = 1
"""Between turns the paths' keys and values may leave the model's cache, so one token a turn would be slow."""


class Written(NamedTuple):
    """What has been written. A scene holds only how to write it again."""

    subject: str
    """The fingerprint of the model, the prompt and the length."""
    states: dict[Strategy, Strategy]
    """Each strategy as it began, and as it now stands."""


def plan(scene: SamplingScene) -> dict[str, list[Strategy]]:
    """The strategies of each group. A sample's seed does not depend on how many others there are."""
    penalties = scene.sampler.only_penalties()
    groups: dict[str, list[Strategy]] = {
        "greedy": [Sample(replace(penalties, temperature=0), 0)],
        "beam": [BeamSearch(scene.beams, penalties)],
    }
    for index, sampler in enumerate(scene.settings):
        own = seeds(scene.seed + index * limits.SAMPLES, scene.samples)
        groups[f"setting_{index + 1}"] = [Sample(sampler, seed) for seed in own]
    return groups


def write(page: Page, scene: SamplingScene, _: Any = None) -> SamplingScene:
    """What was written under the last settings, and is asked for again, is not written twice."""
    _task(page, scene).start(_last(page))
    return scene.but(written=True)


def render(page: Page, scene: SamplingScene) -> None:
    if not scene.uses_model:
        page.clear("notes")
        render_groups(page, scene, None, plan(scene))
        _render_status(page, "needs_text")
        return
    start, task = _start(page, scene), _task(page, scene)
    remark_on(page, "notes", start)

    def show() -> None:
        written = _written(task.state or _last(page), start, scene.length)
        states = {name: [written.get(one, one) for one in group] for name, group in plan(scene).items()}
        verdict = render_groups(page, scene, start, states)
        is_left = any(state.open for group in states.values() for state in group)
        _render_status(page, "busy" if task.is_running else "unwritten" if is_left else "", verdict)

    tasks.run(page, [task], show)


def _render_status(page: Page, status: str, verdict: str = "") -> None:
    page.text("written", page.t(f"writing.{status}") if status else verdict)
    page.flags(writing=status == "busy", unwritten=status == "unwritten", has_text=status != "needs_text")


def open_in_generate(page: Page, scene: SamplingScene, place: Any) -> SamplingScene:
    """At the moment when a token was being chosen. The whole continuation goes along as a branch."""
    strategies, start = _strategies(scene), _start(page, scene)
    row, position = divmod(check_whole("position", place, 0), limits.CONTINUATION_TOKENS + 1)
    strategy = strategies[check_whole("position", row, 0, len(strategies) - 1)]
    state = _written(_task(page, scene).state or _last(page), start, scene.length).get(strategy, strategy)
    if not state.best.chosen:  # The page shows more than the server remembers, as after a restart.
        state = tasks.compute(page, _write_one, start, strategy, scene.length)

    chosen = state.best.chosen
    sampler = state.sampler if isinstance(state, Sample) else replace(state.penalties, temperature=0)
    fields = asdict(sampler) | {
        "final_temperature": scene.final_temperature,
        "cooling_steps": scene.cooling_steps,
        "cooling": sampler.final_temperature is not None,
        "seed": state.seed if isinstance(state, Sample) else scene.seed,
        "model": scene.model or start.predictor.name,
        "prompt": start.prompt.text,
        "chosen": chosen[:position],
        "branches": [chosen] if position < len(chosen) else [],
    }
    page.open("generate", fields)
    return scene


def _strategies(scene: SamplingScene) -> list[Strategy]:
    return [strategy for group in plan(scene).values() for strategy in group]


def _start(page: Page, scene: SamplingScene) -> Run:
    kind, text = scene.entry(scene.side)
    if kind != "text":
        raise Problem("needs_text", "typed numbers have no continuation")
    return page.library.start(scene.model, text, seed=0)


def _task(page: Page, scene: SamplingScene) -> tasks.Task[Written]:
    start, strategies = _start(page, scene), _strategies(scene)
    nbytes = sum(2 * strategy.width for strategy in strategies) * scene.length * _BYTES_PER_TOKEN
    inputs = start, scene.length, strategies
    return tasks.Task(page, TASK, _write, *inputs, nbytes=nbytes, turn_seconds=_TURN_SECONDS)


def _last(page: Page) -> Written | None:
    """What the visitor last had written, under whatever settings."""
    return next(iter(tasks.states(page, TASK)), None)


def _write_one(start: Run, strategy: Strategy, length: int) -> Strategy:
    *_, (state,) = decode(start, [strategy], length)
    return state


def _write(so_far: Written | None, start: Run, length: int, strategies: list[Strategy]) -> Iterator[Written]:
    written, subject = _written(so_far, start, length), fingerprint(start, length)
    for states in decode(start, [written.get(one, one) for one in strategies], length):
        yield Written(subject, dict(zip(strategies, states, strict=True)))


def _written(written: Written | None, start: Run, length: int) -> dict[Strategy, Strategy]:
    return written.states if written and written.subject == fingerprint(start, length) else {}
