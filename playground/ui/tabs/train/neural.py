"""The small neural model, trained live, against the n-grams of the same text, tokens and split."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from playground.analysis.scoring import Score
from playground.api import Model
from playground.generation.run import Run
from playground.models.predictor import Predictor
from playground.problems import Problem
from playground.sampling.sampler import Sampler
from playground.ui.framework import charts, tasks
from playground.ui.framework.cache import cached
from playground.ui.framework.charts import Chart, Json, Table
from playground.ui.framework.formats import power_of_two
from playground.ui.framework.page import Page
from playground.ui.framework.tasks import Task
from playground.ui.tabs.train.dataset import keep_unless_kept
from playground.ui.tabs.train.line_charts import curves, line, ring
from playground.ui.tabs.train.ngram_counts import (
    CountedText,
    HeldOutScore,
    counted_of,
    held_out_scores,
    model_title,
    open_model,
)
from playground.ui.tabs.train.pretrained import Pretrained, pretrained_of
from playground.ui.tabs.train.scene import TrainScene

if TYPE_CHECKING:
    from playground.models.neural.training import Training

_BYTES_PER_ROW = 64 * 36
"""For each of a row's 64 weights: itself, its gradient, Adam's two averages and five copies."""
_SAMPLER = Sampler(temperature=0.7)
_SAMPLE_BYTES, _SAMPLE_TOKENS = 78, 78
"""Bytes, so that Japanese and English fill a line alike."""


def use(page: Page, scene: TrainScene, where: object) -> TrainScene:
    name = _keep(page, scene, task_of(page, scene))
    return open_model(page, scene, where, name) if name else scene


def last_trained(page: Page) -> Model | None:
    """The network that the visitor last trained, also if they stopped it early."""
    trainings: list[Training] = tasks.states(page, "neural")
    return next((Model(training.best) for training in trainings if training.points), None)


def show_embeddings(page: Page, scene: TrainScene, _: object) -> TrainScene:
    """Of the network on show. If another was trained since, starting this one again makes it the last."""
    task = task_of(page, scene)
    if task.state and task.state is not tasks.states(page, "neural")[0]:
        task.start()
        tasks.stop(page, "neural")
    return scene.edited({"section": "embeddings", "own_network": True, "token_id": None})


def task_of(page: Page, scene: TrainScene) -> "Task[Training]":
    _, counted = counted_of(page, scene)
    rows = counted.sparsity[0].seen + (scene.reach + 1) * scene.width
    settings = scene.reach, scene.width, scene.dropout, scene.seed
    return Task(page, "neural", _train, counted, *settings, nbytes=_BYTES_PER_ROW * rows + counted.nbytes)


def tasks_of(page: Page, scene: TrainScene) -> list[Task[Any]]:
    """What Train starts."""
    rival = pretrained_of(page, scene, counted_of(page, scene)[0])
    return [task_of(page, scene), rival.task] if rival else [task_of(page, scene)]


def render(page: Page, scene: TrainScene) -> None:
    dataset, counted = counted_of(page, scene)
    task, rival = task_of(page, scene), pretrained_of(page, scene, dataset)
    ngrams = held_out_scores(counted, "kneser_ney", 1.0)
    best_ngram = min(ngrams, key=lambda ngram: ngram.bits)

    def show() -> None:
        training = task.state if task.state and task.state.points else None
        running = task.is_running or bool(rival and rival.task.is_running)
        done = bool(training and training.done and (not rival or rival.score.complete))
        page.flags(can_start=not (running or done), running=running, has_neural=training is not None)
        paused = task.state is not None and not (running or done)
        page.render("neural-buttons", "train.start_and_stop", shown=True, resumes=paused)
        _show_verdict(page, training, best_ngram)
        _show_samples(page, training)
        _show_comparison(page, scene, counted, training, best_ngram, rival)
        page.chart("loss", _chart(page, training, ngrams, best_ngram))
        _show_progress(page, task, rival)

    # One after the other, or the large model's long steps would hold up the curve.
    was_training = task.is_running
    tasks.run(page, [task], show)
    _keep(page, scene, task)
    if was_training:  # The pretrained model may still have been loading when Train was pressed.
        with suppress(Problem):
            page.library.model(scene.model)
        if rival := pretrained_of(page, scene, dataset):
            rival.task.start()
    if rival:
        tasks.run(page, [rival.task], show)


def _show_progress(page: Page, task: "Task[Training]", rival: Pretrained | None) -> None:
    if task.is_running and (training := task.state):
        steps = page.t("train.neural.progress", step=training.step, steps=training.steps)
        page.progress(steps, training.step / training.steps)
    elif task.is_running:
        page.progress(page.t("train.neural.preparing"))
    elif rival and rival.task.is_running:
        share = rival.score.count / len(rival.score.tokens)
        page.progress(page.t("train.pretrained.progress", name=rival.title), share)
    else:
        page.progress("")


def _train(
    training: "Training | None", counted: CountedText, window: int, width: int, dropout: float, seed: int
) -> "Iterator[Training]":
    from playground.models.neural.training import Training  # It imports torch.

    training = training or Training(
        counted.counts.training_data, counted.held_out, window=window, width=width, dropout=dropout, seed=seed
    )
    while not training.done:
        training.advance()
        yield training


def _keep(page: Page, scene: TrainScene, task: "Task[Training]") -> str | None:
    """Put the best network so far in the visitor's pickers, and return its name there."""
    if task.state is None or not task.state.points:
        return None
    best, lowest = task.state.best, task.state.lowest
    title = model_title(page, scene, page.t("train.neural.title", perplexity=power_of_two(lowest.held_out)))
    key = f"{task.key} {lowest.step}"
    return keep_unless_kept(page, "model", title, key, lambda _: (Model(best), best.nbytes))


def _show_samples(page: Page, training: "Training | None") -> None:
    snapshots = dict(training.snapshots) if training else {}  # Another visitor may be taking a step.
    samples = {step: _sample(network) for step, network in snapshots.items()}
    page.render("neural-samples", "train_models.samples", samples=samples, temperature=_SAMPLER.temperature)


@cached(lambda text: 1024)
def _sample(network: Predictor) -> str:
    """Every snapshot draws with the same random numbers, so only what it has learned differs."""
    run = Run.start(network, "", seed=0)
    while len(run.text.encode()) < _SAMPLE_BYTES and len(run.chosen) < _SAMPLE_TOKENS:
        run = run.step(_SAMPLER)
    return run.text.replace("\n", "↵")


@cached(lambda bits: 0)
def _bits_per_character(network: Predictor, counted: CountedText) -> float:
    return Score.unread(network, counted.held_out).finish().bits_per_character


def _show_comparison(
    page: Page,
    scene: TrainScene,
    counted: CountedText,
    training: "Training | None",
    ngram: HeldOutScore,
    rival: Pretrained | None,
) -> None:
    """In bits a character, since the pretrained model has tokens of its own."""
    bits = {
        "ngram": ngram.bits_per_character,
        "neural": _bits_per_character(training.best, counted) if training else None,
        "pretrained": rival.score.bits_per_character if rival and rival.score.complete else None,
    }
    figures = {model: "–" if value is None else f"{value:.2f}" for model, value in bits.items()}
    page.facts(**{f"{model}_bits": figure for model, figure in figures.items()})
    about = {"order": ngram.order, "rival": rival, "is_upload": bool(scene.file)}
    page.render("neural-comparison", "train_models.comparison", bits=bits, figures=figures, **about)


def _show_verdict(page: Page, training: "Training | None", ngram: HeldOutScore) -> None:
    t, perplexity = page.t, power_of_two(ngram.bits)
    outcome, neural, step, winner = "to_beat", "–", "–", "–"
    if training:
        lowest = training.lowest
        neural, step, is_ahead = (
            power_of_two(lowest.held_out),
            f"{lowest.step:,}",
            lowest.held_out < ngram.bits,
        )
        winner = t("train.neural.name") if is_ahead else f"{ngram.order}-gram"
        outcome = ("wins" if is_ahead else "loses") + ("" if training.done else "_so_far")
    page.text(
        "neural-verdict", t(f"train.neural.{outcome}", order=ngram.order, ngram=perplexity, neural=neural)
    )
    page.render("neural-kept", "train_models.kept", training=training)
    page.facts(best_order=str(ngram.order), ngram_perplexity=perplexity)
    page.facts(neural_perplexity=neural, best_step=step, winner=winner)


def _chart(
    page: Page, training: "Training | None", ngrams: list[HeldOutScore], best_ngram: HeldOutScore
) -> Chart:
    t, display, palette = page.t, page.display, page.display.palette
    points, end = (list(training.points), training.steps) if training else ([], 1)
    data = []
    for ngram in ngrams:
        colour, width = (palette.ink, 2) if ngram is best_ngram else (palette.neither, 1)
        flat = line(f"{ngram.order}-gram", [0, end], [ngram.bits] * 2, color=colour, width=width)
        data.append(flat | {"showlegend": False})
    steps = [point.step for point in points]
    data += curves(page, steps, [point.held_out for point in points], [point.training for point in points])
    # Higher orders lie too close together to name each. The best is the lowest, so its name goes below.
    anchors = dict.fromkeys(ngrams[:2], "bottom") | {best_ngram: "top"}
    notes = [
        _note(end, ngram.bits, f"{ngram.order}-gram", xanchor="left", yanchor=anchor)
        | {"yshift": display.px(6 if anchor == "top" else -6)}
        for ngram, anchor in anchors.items()
    ]
    shapes = []
    if training:
        lowest = training.lowest
        data.append(ring(display, lowest.step, lowest.held_out))
        if training.overfits:
            area = {"x0": lowest.step, "x1": points[-1].step, "yref": "paper", "y0": 0, "y1": 1}
            shapes.append(
                {"type": "rect", "layer": "below", "fillcolor": palette.wash, "line": {"width": 0}} | area
            )
            text = t("train.neural.overfitting")
            notes.append(_note(lowest.step, 1, text, yref="paper", xanchor="left", yanchor="top"))
    layout = charts.layout(
        display,
        260 if display.narrow else 310,
        margin=(28, 56, 40, 44),
        showlegend=True,
        annotations=notes,
        shapes=shapes,
        xaxis=charts.axis(display, t("train.neural.steps"), range=[0, end], showticklabels=bool(training)),
        yaxis=charts.axis(display, t("train.neural.loss")),
    )
    rows = [[f"{ngram.order}-gram", f"{ngram.bits:.3f}", ""] for ngram in ngrams]
    rows += [[f"{point.step:,}", f"{point.held_out:.3f}", f"{point.training:.3f}"] for point in points]
    return Chart(
        data, layout, Table([t("train.neural.steps"), t("train.held_out"), t("train.training")], rows)
    )


def _note(x: float, y: float, text: str, **more: str) -> Json:
    return {"x": x, "y": y, "text": charts.escape(text), "showarrow": False, **more}
