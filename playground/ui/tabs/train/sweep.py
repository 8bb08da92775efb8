"""Train one kind of tokenizer at several sizes, and chart how long the held-out text comes out."""

from collections.abc import Iterator
from typing import NamedTuple

from playground.tokens.display.groups import Group
from playground.tokens.display.labels import Label
from playground.tokens.tokenizer import FileTokenizer
from playground.tokens.training import Algorithm, train_tokenizer
from playground.ui.framework import charts, tasks
from playground.ui.framework.cache import cached
from playground.ui.framework.charts import Action, Chart, Table
from playground.ui.framework.page import Page
from playground.ui.framework.tasks import Task
from playground.ui.tabs.train.dataset import (
    Dataset,
    dataset_of,
    dataset_title,
    hand_over_tokenizer,
    sample_groups,
    trained,
)
from playground.ui.tabs.train.line_charts import curves, ring
from playground.ui.tabs.train.scene import TrainScene
from playground.ui.widgets import strip

_BEYOND_THE_ALPHABET = (200, 500, 1000, 2000, 5000, 10_000, 20_000)
_PIECES_SHOWN = 16
_SIZES, _BYTES_PER_TRIAL = len(_BEYOND_THE_ALPHABET) + 2, 65_536


class Trial(NamedTuple):
    """What is shown of a tokenizer, which is far smaller than the tokenizer itself."""

    vocab_size: int
    training: float
    held_out: float
    """Both in tokens per character."""
    unknowns: int
    sample: list[Group]
    longest: list[Label]


Trials = dict[int, Trial]
"""By the size that was asked for."""


def use(page: Page, scene: TrainScene, where: object) -> TrainScene:
    inputs = dataset_of(page, scene), scene.algorithm, scene.vocab_size
    size = trained(page, _trial, *inputs).vocab_size
    title = f"{page.t(f'algorithm.{scene.algorithm}')} {size:,} · {dataset_title(page, scene)}"
    hand_over_tokenizer(page, where, title, _train, *inputs)
    return scene


def task_of(page: Page, scene: TrainScene) -> Task[Trials]:
    dataset = dataset_of(page, scene)
    inputs = dataset, scene.algorithm, scene.vocab_size
    return Task(page, "tokenizer", _train_all, *inputs, nbytes=_SIZES * _BYTES_PER_TRIAL, cost=dataset.cost)


def render(page: Page, scene: TrainScene) -> None:
    dataset, task = dataset_of(page, scene), task_of(page, scene)

    def known() -> tuple[Trials, list[int]]:
        return _known(task.state or {}, dataset, scene.algorithm, scene.vocab_size)

    def show() -> None:
        (trials, missing), running = known(), task.is_running
        page.flags(can_start=bool(missing) and not running, running=running and dataset.heavy)
        _show(page, dataset, scene, trials, waiting=not running)
        page.progress(page.t("train.tokenizer.progress") if running else "", len(trials) / _SIZES)

    if known()[1] and not dataset.heavy:
        task.start(automatic=True)
    page.render("sweep-buttons", "train.start_and_stop", shown=dataset.heavy, resumes=False)
    tasks.run(page, [task], show)


def _train_all(
    so_far: Trials | None, dataset: Dataset, algorithm: Algorithm, chosen: int
) -> Iterator[Trials]:
    trials, missing = _known(so_far or {}, dataset, algorithm, chosen)
    while missing:
        trials = trials | {missing[0]: _trial(dataset, algorithm, missing[0])}
        trials, missing = _known(trials, dataset, algorithm, chosen)
        yield trials


def _known(so_far: Trials, dataset: Dataset, algorithm: Algorithm, chosen: int) -> tuple[Trials, list[int]]:
    """The trials that are done or cached, and the sizes that are left.

    The sizes are the chosen one, the alphabet alone, and then more until the text has no more pieces to give.
    """

    def trial_at(size: int) -> Trial | None:
        return so_far.get(size) or _trial.known(dataset, algorithm, size)

    found = {size: trial_at(size) for size in (chosen, 1)}
    if smallest := found[1]:
        for size in (smallest.vocab_size + more for more in _BEYOND_THE_ALPHABET):
            found[size] = trial = trial_at(size)
            if trial and trial.vocab_size < size:
                break
    missing = [size for size, trial in found.items() if trial is None]
    return {size: trial for size, trial in found.items() if trial}, missing


def _train(dataset: Dataset, algorithm: Algorithm, size: int) -> FileTokenizer:
    return train_tokenizer(dataset.training, algorithm, size)


@cached(lambda trial: _BYTES_PER_TRIAL)
def _trial(dataset: Dataset, algorithm: Algorithm, size: int) -> Trial:
    tokenizer = _train(dataset, algorithm, size)
    vocabulary, held_out = tokenizer.vocabulary, tokenizer.tokenize(dataset.held_out)
    by_length = sorted(range(len(vocabulary)), key=lambda i: -len(vocabulary.data[i].strip()))
    return Trial(
        tokenizer.vocab_size,
        len(tokenizer.encode(dataset.training)[0]) / len(dataset.training),
        len(held_out) / len(dataset.held_out),
        held_out.unknowns,
        sample_groups(tokenizer, dataset),
        [vocabulary.label(token_id) for token_id in by_length[:_PIECES_SHOWN]],
    )


def _show(page: Page, dataset: Dataset, scene: TrainScene, trials: Trials, *, waiting: bool) -> None:
    chosen = trials.get(scene.vocab_size)
    curve = sorted({trial.vocab_size: trial for trial in (*trials.values(), chosen) if trial}.values())
    page.flags(has_tokenizer=chosen is not None)
    page.chart("sweep", _chart(page, curve, chosen) if curve else None)
    if chosen:
        page.render(
            "trial", "train_tokenizers.trial", trial=chosen, smallest=trials.get(1), asked=scene.vocab_size
        )
        page.render("longest", "train_tokenizers.chips", labels=list(map(strip.label_html, chosen.longest)))
        page.html("trial-sample", strip.cards(page.t, chosen.sample))
        page.facts(trained_vocabulary=f"{chosen.vocab_size:,}", tokens_per_character=f"{chosen.held_out:.3f}")
    elif dataset.heavy:  # On a short text the last result stays for the moment that the next one takes.
        text = page.t("train.press_start" if waiting else "train.working")
        page.render("trial", "train_tokenizers.no_trial", text=text)
        page.clear("longest", "trial-sample")


def _chart(page: Page, curve: list[Trial], chosen: Trial | None) -> Chart:
    t, display = page.t, page.display
    sizes = [trial.vocab_size for trial in curve]
    actions = [Action("size", size) for size in sizes]
    lines = curves(page, sizes, [trial.held_out for trial in curve], [trial.training for trial in curve])
    data = [line | {"customdata": actions, "mode": "lines+markers", "marker": {"size": 7}} for line in lines]
    if chosen:
        data.append(ring(display, chosen.vocab_size, chosen.held_out))
    layout = charts.layout(
        display,
        260 if display.narrow else 380,
        margin=(28, 16, 40, 52),
        showlegend=True,
        xaxis=charts.axis(display, t("field.vocab_size"), tickformat=",d"),
        yaxis=charts.axis(display, t("train.tokenizer.per_character"), rangemode="tozero", showgrid=True),
    )
    head = [t("field.vocab_size"), t("train.held_out"), t("train.training"), t("train.tokenizer.unknowns")]
    rows = [[f"{x.vocab_size:,}", f"{x.held_out:.3f}", f"{x.training:.3f}", f"{x.unknowns:,}"] for x in curve]
    return Chart(data, layout, Table(head, rows, actions))
