"""The middle and right of the Generate tab: what comes next, by token or by character."""

from dataclasses import replace
from itertools import islice

from playground.generation.lookahead import NextCharacters
from playground.generation.run import Run
from playground.runtime import work
from playground.tokens.labels import label_text, plain
from playground.ui.framework import charts
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.charts import Action, Table
from playground.ui.framework.formats import percent, precise
from playground.ui.framework.memo import remembered
from playground.ui.framework.page import Page
from playground.ui.tabs.generate.scene import GenerateScene
from playground.ui.widgets.bars import Bar, bar_chart
from playground.ui.widgets.candidates import describe_next, known_completions
from playground.ui.widgets.distribution import Drawing, facts_of


def draw_prediction(page: Page, scene: GenerateScene, run: Run) -> None:
    t, sampler = page.t, scene.sampler
    d = run.distribution(sampler)
    describe = describe_next(t, run, known_completions(run), lambda token_id: Action("choose", token_id))
    drawing = Drawing(t, page.display, d, describe)
    if scene.view == "token":
        page.chart("next", drawing.bars(scene.bars, landing=int(d.landing(run.random_number))))
    page.html("ruler", drawing.ruler(run.random_number))
    page.render("side", "generate.side", d=d, sampler=sampler, tighter=drawing.tighter())
    page.chart("cumulative", drawing.cumulative(170), later=True)
    page.facts(
        top_token=plain(run.prompt.vocabulary.label(int(d.order[0]), after=run.pending)),
        vocabulary=f"{d.possible:,}",
        **facts_of(d),
    )


@remembered(lambda found: 400 * len(found.probs))
def _next_characters(run: Run) -> NextCharacters:
    return run.next_characters()


@part
def draw_characters(canvas: Canvas, run: Run, bars: int) -> None:
    t, palette = canvas.t, canvas.display.palette
    with work.urgency(work.Urgency.BULK):
        found = _next_characters(replace(run, seed=0))
    rows, cells = [], []
    for character, p in islice(found.probs.items(), canvas.display.rows(bars)):
        label, path = label_text(character), found.paths[character]
        cells.append([plain(label), precise(p), " ".join(map(str, path))])
        hover = charts.escape(
            t("characters.hover", character=cells[-1][0], probability=cells[-1][1], ids=cells[-1][2])
        )
        rows.append(
            Bar(
                charts.rich(label, canvas.display),
                p,
                palette.accent,
                hover,
                action=Action("choose", list(path)),
            )
        )
    rest = list(found.probs.values())[len(rows) :]
    for text, p, colour in (
        (t("characters.others", n=len(rest)), sum(rest), palette.neither),
        (t("characters.end"), found.end, palette.neither),
        (t("characters.invalid"), found.invalid, palette.warning),
        (t("characters.unexplored"), found.unexplored, palette.soft),
    ):
        cells.append([text, precise(p), ""])
        rows.append(
            Bar(charts.small(text, canvas.display), p, colour, charts.escape(f"{text}: {precise(p)}"))
        )
    table = Table(
        [t("characters.character"), t("chart.own"), t("characters.path")], cells, [row.action for row in rows]
    )
    canvas.chart("next", bar_chart(canvas.display, rows, table))
    if found.probs:
        canvas.facts(top_character=cells[0][0], top_character_probability=percent(rows[0].probability))
