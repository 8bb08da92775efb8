"""Train one kind of tokenizer at several sizes, and chart how long the held-out text comes out."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from playground.runtime import work
from playground.runtime.cache import Cache
from playground.tokens.display.groups import Group
from playground.tokens.display.labels import Label
from playground.tokens.tokenizer import FileTokenizer
from playground.tokens.training import Algorithm, train_tokenizer
from playground.ui.framework import charts, jobs
from playground.ui.framework.charts import Action, Chart, Table
from playground.ui.framework.jobs import Job
from playground.ui.framework.memo import remembered
from playground.ui.framework.page import Page
from playground.ui.host import limits
from playground.ui.tabs.train import turns
from playground.ui.tabs.train.dataset import (
    Dataset,
    dataset_of,
    dataset_title,
    hand_over_tokenizer,
    sample_groups,
)
from playground.ui.tabs.train.line_charts import chart_height, line, ring
from playground.ui.tabs.train.scene import TrainScene
from playground.ui.widgets import strip

_BEYOND_THE_ALPHABET = (200, 500, 1000, 2000, 5000, 10_000, 20_000)
_PIECES_SHOWN = 16
_IN_PROGRESS: Cache[str | None, work.Work] = Cache(limits.REQUESTS_IN_ALL)
"""By owner. The library cannot resume a size, so a click does not end that work. Stop and leaving do."""


class Trial(NamedTuple):
    """What is shown of a tokenizer, which is far smaller than the tokenizer itself."""

    vocab_size: int
    training: float
    held_out: float
    """Both in tokens per character."""
    unknowns: int
    sample: list[Group]
    longest: list[Label]


def use(page: Page, scene: TrainScene, where: object) -> TrainScene:
    dataset = dataset_of(page, scene)

    def make() -> FileTokenizer:
        return train_tokenizer(dataset.training, scene.algorithm, scene.vocab_size)

    inputs = dataset, scene.algorithm, scene.vocab_size
    size = turns.computed(page, dataset.line, _trial, *inputs).vocab_size
    title = f"{page.t(f'algorithm.{scene.algorithm}')} {size:,} · {dataset_title(page, scene)}"
    hand_over_tokenizer(page, dataset, where, title, _trial.key(*inputs), make)
    return scene


def job_of(page: Page, scene: TrainScene) -> Job[float]:
    return Job(
        page, "tokenizer sizes", _train_all, dataset_of(page, scene), scene.algorithm, scene.vocab_size
    )


def ask(page: Page, scene: TrainScene) -> None:
    job_of(page, scene).ask(nbytes=0)  # The trials themselves are remembered.


def stop(page: Page, scene: TrainScene) -> None:
    job_of(page, scene).drop()
    if in_progress := _IN_PROGRESS.pop(work.current().owner):
        in_progress.stop.set()


def render(page: Page, scene: TrainScene) -> None:
    dataset, job = dataset_of(page, scene), job_of(page, scene)

    def is_missing() -> bool:
        sizes = _sizes(dataset, scene.algorithm, scene.vocab_size)
        return any(not _trial.known(dataset, scene.algorithm, size) for size in sizes)

    def show() -> None:
        page.flags(can_start=is_missing() and not job.is_asked, running=job.is_asked and dataset.heavy)
        _show(page, dataset, scene, waiting=not job.is_asked)
        if job.is_asked:
            page.progress(page.t("train.tokenizer.progress"), job.state or 0)

    if is_missing() and not dataset.heavy:
        ask(page, scene)
    page.render("sweep-buttons", "train.start_and_stop", shown=dataset.heavy, resumes=False)
    show()
    if job.is_asked:
        work.checkpoint(turns.QUIET)
    jobs.run(page, [job], show, dataset.line)
    show()


def _train_all(_: float | None, dataset: Dataset, algorithm: Algorithm, chosen: int) -> Iterator[float]:
    """Yields how far along it is."""
    for done, size in enumerate(_sizes(dataset, algorithm, chosen), 1):
        request = work.current()
        training = _IN_PROGRESS.put(request.owner, replace(request, stop=request.abandoned))
        with work.doing(training):
            _trial(dataset, algorithm, size)
        if _IN_PROGRESS.get(request.owner) is training:
            _IN_PROGRESS.pop(request.owner)
        yield done / (len(_BEYOND_THE_ALPHABET) + 2)


def _sizes(dataset: Dataset, algorithm: Algorithm, chosen: int) -> Iterator[int]:
    """The chosen size, the alphabet alone, and then more until the text has no more pieces to give."""
    yield from (chosen, 1)
    smallest = _trial.known(dataset, algorithm, 1)
    for size in [smallest.vocab_size + more for more in _BEYOND_THE_ALPHABET] if smallest else ():
        yield size
        if (trial := _trial.known(dataset, algorithm, size)) and trial.vocab_size < size:
            return


@remembered(lambda trial: 65_536)
def _trial(dataset: Dataset, algorithm: Algorithm, size: int) -> Trial:
    tokenizer = train_tokenizer(dataset.training, algorithm, size)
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


def _show(page: Page, dataset: Dataset, scene: TrainScene, *, waiting: bool) -> None:
    sizes = _sizes(dataset, scene.algorithm, scene.vocab_size)
    chosen, *others = (_trial.known(dataset, scene.algorithm, size) for size in sizes)
    curve = sorted({trial.vocab_size: trial for trial in (*others, chosen) if trial}.values())
    page.flags(has_tokenizer=chosen is not None)
    page.chart("sweep", _chart(page, curve, chosen) if curve else None)
    if chosen:
        page.render(
            "trial", "train_tokenizers.trial", trial=chosen, smallest=others[0], asked=scene.vocab_size
        )
        page.render("longest", "train_tokenizers.chips", labels=list(map(strip.label_html, chosen.longest)))
        page.html("trial-sample", strip.cards(page.t, chosen.sample))
        page.facts(trained_vocabulary=f"{chosen.vocab_size:,}", tokens_per_character=f"{chosen.held_out:.3f}")
    elif dataset.heavy:  # On a short text the last result stays for the moment that the next one takes.
        text = page.t("train.press_start" if waiting else "train.working")
        page.render("trial", "train_tokenizers.no_trial", text=text)
        page.html("longest", [])
        page.html("trial-sample", [])


def _chart(page: Page, curve: list[Trial], chosen: Trial | None) -> Chart:
    t, display = page.t, page.display
    sizes = [trial.vocab_size for trial in curve]
    actions = [Action("size", size) for size in sizes]
    clickable = {"x": sizes, "customdata": actions, "mode": "lines+markers"}
    data = [
        line(t("train.held_out"), [trial.held_out for trial in curve], display.palette.accent) | clickable,
        line(t("train.training"), [trial.training for trial in curve], display.palette.soft, "dot")
        | clickable,
    ]
    if chosen:
        data.append(ring(display, chosen.vocab_size, chosen.held_out))
    layout = charts.layout(
        display,
        chart_height(display),
        margin=(28, 16, 40, 52),
        showlegend=True,
        xaxis=charts.axis(display, t("field.vocab_size"), tickformat=",d"),
        yaxis=charts.axis(display, t("train.tokenizer.per_character"), rangemode="tozero", showgrid=True),
    )
    head = [t("field.vocab_size"), t("train.held_out"), t("train.training"), t("train.tokenizer.unknowns")]
    rows = [[f"{x.vocab_size:,}", f"{x.held_out:.3f}", f"{x.training:.3f}", f"{x.unknowns:,}"] for x in curve]
    return Chart(data, layout, Table(head, rows, actions))
