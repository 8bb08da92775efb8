"""The small neural model, trained live, against the n-grams of the same text, tokens and split."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from playground.api import Model
from playground.ui.framework import charts, jobs
from playground.ui.framework.charts import Chart, Json, Table
from playground.ui.framework.formats import power_of_two
from playground.ui.framework.jobs import Job
from playground.ui.framework.page import Page
from playground.ui.tabs.train import turns
from playground.ui.tabs.train.counted import Counted, Result, counted_of, model_title, open_model, results
from playground.ui.tabs.train.curves import line, ring
from playground.ui.tabs.train.dataset import check_destination, keep_once
from playground.ui.tabs.train.scene import TrainScene

if TYPE_CHECKING:
    from playground.models.neural.training import Training

_BYTES_PER_PARAMETER = 20
"""A weight, its gradient, Adam's two averages and the best copy."""


def use(page: Page, scene: TrainScene, where: object) -> TrainScene:
    check_destination(where, "generate", "sampling", "perplexity", "embeddings")
    job = job_of(page, scene)
    if job.state is None or not job.state.points:
        return scene
    return open_model(page, scene, where, _keep(page, scene, job.key, job.state))


def job_of(page: Page, scene: TrainScene) -> "Job[Training]":
    _, counted = counted_of(page, scene)
    return Job(page, "neural", _train, counted, scene.reach, scene.width, scene.dropout, scene.seed)


def ask(page: Page, scene: TrainScene) -> None:
    from playground.models.neural.model import EMBEDDING_SIZE  # It imports torch.

    _, counted = counted_of(page, scene)
    parameters = EMBEDDING_SIZE * (counted.sparsity[0].seen + (scene.reach + 1) * scene.width)
    job_of(page, scene).ask(_BYTES_PER_PARAMETER * parameters + counted.nbytes)


def draw(page: Page, scene: TrainScene) -> None:
    job, levels = job_of(page, scene), results(counted_of(page, scene)[1], "kneser_ney")
    was_asked = job.is_asked

    def show() -> None:
        training = job.state
        _show(page, training, levels, running=job.is_asked)
        if job.is_asked and training:
            steps = page.t("train.neural.progress", step=training.step, steps=training.steps)
            page.progress(steps, training.step / training.steps)
        elif job.is_asked:
            page.progress(page.t("train.neural.preparing"))

    show()
    jobs.run(page, [job], show, turns.HEAVY)
    if was_asked and job.state:
        show()
        _keep(page, scene, job.key, job.state)


def _train(
    training: "Training | None", counted: Counted, window: int, width: int, dropout: float, seed: int
) -> "Iterator[Training]":
    from playground.models.neural.training import Training  # It imports torch.

    training = training or Training(
        counted.counts.training_data, counted.held_out, window=window, width=width, dropout=dropout, seed=seed
    )
    while not training.done:
        training.advance()
        yield training


def _keep(page: Page, scene: TrainScene, key: str, training: "Training") -> str:
    best, lowest = training.best, training.lowest
    title = model_title(page, scene, page.t("train.neural.title", perplexity=power_of_two(lowest.held_out)))
    return keep_once(page, "model", title, f"{key} {lowest.step}", lambda: (Model(best), best.nbytes))


def _show(page: Page, training: "Training | None", levels: list[Result], *, running: bool) -> None:
    done, paused = bool(training and training.done), bool(training and not training.done and not running)
    training = training if training and training.points else None
    page.flags(can_start=not (running or done), running=running, has_neural=training is not None)
    page.render("neural-buttons", "train.start_and_stop", shown=True, resumes=paused)
    rival = min(levels, key=lambda level: level.bits)
    page.render("race", "counting.race", training=training, levels=levels, rival=rival)
    page.chart("loss", _chart(page, training, levels, rival))
    page.facts(best_order=str(rival.order), ngram_perplexity=power_of_two(rival.bits))
    if training:
        winner = (
            page.t("train.neural.name") if training.lowest.held_out < rival.bits else f"{rival.order}-gram"
        )
        lowest = training.lowest
        page.facts(
            neural_perplexity=power_of_two(lowest.held_out), best_step=f"{lowest.step:,}", winner=winner
        )


def _chart(page: Page, training: "Training | None", levels: list[Result], rival: Result) -> Chart:
    t, display, palette = page.t, page.display, page.display.palette
    points, end = (list(training.points), training.steps) if training else ([], 1)
    steps = {"x": [point.step for point in points]}
    data = [
        *(_level(page, level, end, is_best=level is rival) for level in levels),
        line(t("train.held_out"), [point.held_out for point in points], palette.series[0]) | steps,
        line(t("train.training"), [point.training for point in points], palette.series[1], "dot") | steps,
    ]
    # Higher orders lie too close together to name each.
    named = {level.order: level for level in (*levels[:2], rival)}.values()
    notes = [
        _note(end, level.bits, f"{level.order}-gram", xanchor="left", yanchor="middle") for level in named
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
        display.px(360),
        margin=(28, 56, 40, 44),
        showlegend=True,
        annotations=notes,
        shapes=shapes,
        xaxis=charts.axis(display, t("train.neural.steps"), range=[0, end], showticklabels=bool(training)),
        yaxis=charts.axis(display, t("train.neural.loss")),
    )
    rows = [[f"{level.order}-gram", f"{level.bits:.3f}", ""] for level in levels]
    rows += [[f"{point.step:,}", f"{point.held_out:.3f}", f"{point.training:.3f}"] for point in points]
    return Chart(
        data, layout, Table([t("train.neural.steps"), t("train.held_out"), t("train.training")], rows)
    )


def _level(page: Page, level: Result, end: int, *, is_best: bool) -> Json:
    palette = page.display.palette
    style = {"color": palette.nucleus if is_best else palette.neither, "width": 2 if is_best else 1}
    flat = line(f"{level.order}-gram", [level.bits] * 2, "")
    return flat | {"x": [0, end], "line": style, "showlegend": False}


def _note(x: float, y: float, text: str, **more: str) -> Json:
    return {"x": x, "y": y, "text": charts.escape(text), "showarrow": False, **more}
