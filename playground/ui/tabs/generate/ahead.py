"""What is done before anyone clicks: the fragments' labels, and the page after the next steps or a bar.

The draws are known from the seed, and a pass of eight contexts costs little more than a pass of one.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from playground.generation.run import Run, prefetch_logits
from playground.problems import Problem
from playground.runtime import work
from playground.ui.framework.charts import Action
from playground.ui.framework.page import Page
from playground.ui.tabs.generate import actions
from playground.ui.tabs.generate.distributions import distribution_of
from playground.ui.tabs.generate.prediction import bar_count, render_prediction
from playground.ui.tabs.generate.scene import GenerateScene, is_finished, last_predicting
from playground.ui.tabs.generate.what_if.runs import Runs, runs_of
from playground.ui.widgets.candidates import Completions, find_completions_of, known_completions
from playground.ui.widgets.choices import choosing, context_name

Render = Callable[..., object]
"""Of a page and a `scene`."""
_STEPS, _BARS = 12, 8
_IN_HAND = 3
"""The steps that a browser still holds when it asks for more."""


def work_ahead(page: Page, scene: GenerateScene, runs: Runs, labels: Completions, render: Render) -> None:
    """Play's steps are waited for. All else is spare work, and most of it only for a visitor who is alone."""
    is_alone, is_playing = page.is_alone, page.asked.repeating and scene.is_quick
    count = 1
    if is_playing or (is_alone and scene.is_quick):
        count = _IN_HAND if page.asked.edits and not is_playing else _STEPS  # Another edit is likely.
    with_labels = is_alone or not is_playing
    page.before_long_work()
    unreported = replace(work.current(), report=None)  # The browser has moved on from this answer's scene.
    with work.doing(unreported) if is_playing else page.spare_time(eager=is_alone):
        if with_labels:
            render_labels(page, scene, runs, labels)
        with suppress(Problem):  # Such as a format's dead end. It is the click's to show.
            _send_steps(page, scene, render, count, with_labels=with_labels)
    if is_alone and not is_playing and not is_finished(runs.after):
        with page.spare_time(eager=True), suppress(Problem):
            _send_bars(page, scene, render, runs.after)


def _send_steps(page: Page, scene: GenerateScene, render: Render, count: int, *, with_labels: bool) -> None:
    for taken in range(1, count + 1):
        before, scene = scene, actions.step(page, scene)
        if scene is before:
            return
        run = last_predicting(runs_of(page, scene).after)
        prefetch_logits([run])  # A busy server gives up here, having rendered nothing.
        path, renews = [Action("step")] * taken, taken == max(1, count - _IN_HAND)
        send = partial(page.ahead, path, scene, partial(render, scene=scene), renews=renews)
        labels = known_completions(run)
        send()
        if with_labels and _find_labels(page, scene, run) != labels:
            send()


def _send_bars(page: Page, scene: GenerateScene, render: Render, run: Run) -> None:
    bars = _bars(page, scene, run)[:_BARS]
    prefetch_logits([run.choose(bar) for bar in bars])
    for bar in bars:
        click = choosing(context_name(run), [bar])
        after = actions.choose(page, scene, click.value)
        page.ahead([click], after, partial(render, scene=after), renews=True)


def render_labels(page: Page, scene: GenerateScene, runs: Runs, shown: Completions) -> Completions:
    """Render the bars again if more is known than `shown`, whichever view or visitor has found it."""
    if (known := _find_labels(page, scene, runs.after)) != shown:
        render_prediction(page, scene, runs)
        page.flush()
    return known


def _find_labels(page: Page, scene: GenerateScene, run: Run) -> Completions:
    """For the fragments on the chart, and the one that will be drawn."""
    if run.format:
        return {}
    run = last_predicting(run)
    drawn = distribution_of(run, scene.sampler).draw(run.random_number)
    find_completions_of(run, [*_bars(page, scene, run), drawn])
    return known_completions(run)


def _bars(page: Page, scene: GenerateScene, run: Run) -> list[int]:
    """The ids that have a bar of their own."""
    d = distribution_of(run, scene.sampler)
    ids: list[int] = d.order[: min(bar_count(scene, page.display), d.possible)].tolist()
    return ids
