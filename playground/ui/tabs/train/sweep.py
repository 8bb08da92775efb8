"""Train one kind of tokenizer at several sizes, and chart how long the held-out text comes out."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from playground.runtime import work
from playground.tokens.groups import Group
from playground.tokens.labels import Label
from playground.tokens.tokenizer import FileTokenizer
from playground.tokens.training import train_tokenizer
from playground.ui.framework import charts
from playground.ui.framework.charts import Action, Chart, Table
from playground.ui.framework.page import Page
from playground.ui.tabs.train import turns
from playground.ui.tabs.train.curves import line, ring
from playground.ui.tabs.train.dataset import Dataset, dataset_of, hand_over_tokenizer, sample_groups
from playground.ui.tabs.train.scene import TrainScene
from playground.ui.widgets import strip

_BEYOND_THE_ALPHABET = (200, 500, 1000, 2000, 5000, 10_000, 20_000)
_PIECES_SHOWN = 16


class Trial(NamedTuple):
    """What is shown of a tokenizer, which is far smaller than the tokenizer itself."""

    vocab_size: int
    training: float
    held_out: float
    """Tokens a character."""
    unknowns: int
    sample: list[Group]
    longest: list[Label]


def use(page: Page, scene: TrainScene, where: object) -> TrainScene:
    dataset = dataset_of(page, scene)

    def make() -> FileTokenizer:
        return train_tokenizer(dataset.training, scene.algorithm, scene.vocab_size)

    if trial := _known(page, dataset, scene, scene.vocab_size):
        title = f"{page.t(f'algorithm.{scene.algorithm}')} {trial.vocab_size:,} · {dataset.title}"
        hand_over_tokenizer(page, dataset, where, title, _key(dataset, scene, scene.vocab_size), make)
    return scene


def draw(page: Page, scene: TrainScene) -> None:
    dataset = dataset_of(page, scene)
    missing = next(_missing(page, dataset, scene), None) is not None
    running = missing and (not dataset.heavy or turns.job(page, scene).is_asked)
    page.flags(can_start=missing and not running, running=running and dataset.heavy)
    page.render("sweep-buttons", "train.start_and_stop", shown=dataset.heavy, resumes=False)
    _show(page, dataset, scene, waiting=not running)
    if running:
        page.flush()
        work.checkpoint(turns.QUIET)
        with turns.turn(page, heavy=dataset.heavy):
            for size, share in _missing(page, dataset, scene):
                turns.show_progress(page, page.t("train.tokenizer.progress"), share)
                _train(page, dataset, scene, size)
                _show(page, dataset, scene, waiting=False)
        page.flags(running=False)
    turns.stop(page, scene)


def _missing(page: Page, dataset: Dataset, scene: TrainScene) -> Iterator[tuple[int, float]]:
    """Each size still to be trained, and how far along that is."""
    for index, size in enumerate(_sizes(page, dataset, scene)):
        if not _known(page, dataset, scene, size):
            yield size, index / (len(_BEYOND_THE_ALPHABET) + 2)


def _sizes(page: Page, dataset: Dataset, scene: TrainScene) -> Iterator[int]:
    """The chosen size, the alphabet alone, and then more until the text has no more pieces to give."""
    yield from (scene.vocab_size, 1)
    smallest = _known(page, dataset, scene, 1)
    for size in [smallest.vocab_size + more for more in _BEYOND_THE_ALPHABET] if smallest else ():
        yield size
        if (trial := _known(page, dataset, scene, size)) and trial.vocab_size < size:
            return


def _key(dataset: Dataset, scene: TrainScene, size: int) -> Hashable:
    return "trained tokenizer", dataset.key, scene.algorithm, size


def _known(page: Page, dataset: Dataset, scene: TrainScene, size: int) -> Trial | None:
    trial: Trial | None = page.recall(_key(dataset, scene, size))
    return trial


def _train(page: Page, dataset: Dataset, scene: TrainScene, size: int) -> None:
    tokenizer = train_tokenizer(dataset.training, scene.algorithm, size)
    vocabulary, held_out = tokenizer.vocabulary, tokenizer.tokenize(dataset.held_out)
    by_length = sorted(range(len(vocabulary)), key=lambda i: -len(vocabulary.data[i].strip()))
    trial = Trial(
        tokenizer.vocab_size,
        len(tokenizer.encode(dataset.training)[0]) / len(dataset.training),
        len(held_out) / len(dataset.held_out),
        held_out.unknowns,
        sample_groups(tokenizer, dataset),
        [vocabulary.label(token_id) for token_id in by_length[:_PIECES_SHOWN]],
    )
    page.remember(_key(dataset, scene, size), lambda: trial, lambda _: 65_536)


def _show(page: Page, dataset: Dataset, scene: TrainScene, *, waiting: bool) -> None:
    chosen, *others = (_known(page, dataset, scene, size) for size in _sizes(page, dataset, scene))
    curve = sorted({trial.vocab_size: trial for trial in (*others, chosen) if trial}.values())
    page.flags(has_tokenizer=chosen is not None)
    page.chart("sweep", _chart(page, curve, chosen) if curve else None)
    if chosen:
        longest = list(map(strip.label_html, chosen.longest))
        page.render("trial", "building.trial", trial=chosen, asked=scene.vocab_size, longest=longest)
        page.html("trial-sample", strip.cards(page.t, chosen.sample))
        page.facts(trained_vocabulary=f"{chosen.vocab_size:,}", tokens_per_character=f"{chosen.held_out:.3f}")
    elif dataset.heavy:  # On a short text the last result stays for the moment that the next one takes.
        page.render("trial", "train.note", text=page.t("train.press_start" if waiting else "train.working"))
        page.html("trial-sample", [])


def _chart(page: Page, curve: list[Trial], chosen: Trial | None) -> Chart:
    t, display = page.t, page.display
    sizes = [trial.vocab_size for trial in curve]
    actions = [Action("size", size) for size in sizes]
    clickable = {"x": sizes, "customdata": actions, "mode": "lines+markers"}
    data = [
        line(t("train.held_out"), [trial.held_out for trial in curve], display.palette.series[0]) | clickable,
        line(t("train.training"), [trial.training for trial in curve], display.palette.series[1], "dot")
        | clickable,
    ]
    if chosen:
        data.append(ring(display, chosen.vocab_size, chosen.held_out))
    layout = charts.layout(
        display,
        display.px(280),
        margin=(28, 16, 40, 52),
        showlegend=True,
        xaxis=charts.axis(display, t("field.vocab_size"), tickformat=",d"),
        yaxis=charts.axis(display, t("train.tokenizer.per_character"), rangemode="tozero", showgrid=True),
    )
    head = [t("field.vocab_size"), t("train.held_out"), t("train.training"), t("train.tokenizer.unknowns")]
    rows = [[f"{x.vocab_size:,}", f"{x.held_out:.3f}", f"{x.training:.3f}", f"{x.unknowns:,}"] for x in curve]
    return Chart(data, layout, Table(head, rows, actions))
