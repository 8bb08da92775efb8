"""The middle and right of the Generate tab: what comes next, by token or by character."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import islice

from playground import work
from playground.generation import Run
from playground.lookahead import NextCharacters, leads
from playground.tokens.labels import Span, label_text, plain
from playground.ui import charts
from playground.ui.charts import Action, Table
from playground.ui.page import Page
from playground.ui.tabs.generate.scene import GenerateScene
from playground.ui.widgets.bars import Bar, bar_chart
from playground.ui.widgets.distribution import Candidate, Drawing, describe_tokens
from playground.ui.words import percent, precise

_RUNNERS_UP = 4
Lead = list[tuple[str, float]]
"""The likeliest characters that a fragment leads to."""


def draw_prediction(page: Page, scene: GenerateScene, run: Run) -> None:
    t, sampler = page.t, scene.sampler
    d = run.distribution(sampler)
    known: Mapping[int, Lead] = _leads_of(page, run)
    plainly = describe_tokens(t, run.prompt.vocabulary, run.logits, run.pending)

    def describe(token_id: int) -> Candidate:
        candidate = replace(plainly(token_id), action=Action("choose", token_id))
        if not (lead := known.get(token_id)):
            return candidate
        listed = ", ".join(f"{plain(label_text(character))} {percent(p)}" for character, p in lead)
        return replace(
            candidate,
            label=(*candidate.label, Span("mark", "→"), *label_text(lead[0][0])),
            suffix=f"{lead[0][1]:.0%}" if 0.01 <= lead[0][1] < 0.995 else percent(lead[0][1]),
            details=(*candidate.details, (t("chart.leads_to"), listed)),
        )

    drawing = Drawing(t, page.look, d, sampler, describe)
    if scene.view == "token":
        page.chart("next", drawing.bars(scene.bars, landing=int(d.landing(run.random_number))))
    page.html("ruler", drawing.ruler(run.random_number))
    page.render("side", "generate.side", d=d, sampler=sampler, tighter=drawing.tighter())
    page.chart("cumulative", drawing.cumulative(170), later=True)
    page.facts(
        top_token=plain(plainly(int(d.order[0])).label),
        top_probability=percent(d.ranked[0]),
        vocabulary=f"{d.possible:,}",
        entropy=f"{d.entropy_bits:.2f}",
        top_k_size=f"{d.top_k_size:,}",
        top_k_mass=percent(d.mass(d.top_k_size)),
        nucleus_size=f"{d.nucleus_size:,}",
        final_size=f"{d.final_size:,}",
    )


def find_leads(page: Page, scene: GenerateScene, run: Run) -> bool:
    """Run the model ahead of the fragments on show. Returns whether any label is new."""
    known, d = _leads_of(page, run), run.distribution(scene.sampler)
    unseen = [
        token_id for token_id in d.order[: min(scene.bars, d.possible)].tolist() if token_id not in known
    ]
    found = leads(run.predictor, run.ids, run.pending, unseen)
    known.update(
        {token_id: list(islice(lead.probs.items(), _RUNNERS_UP)) for token_id, lead in found.items()}
    )
    return bool(found)


def draw_characters(page: Page, scene: GenerateScene, run: Run) -> None:
    t, palette = page.t, page.look.palette
    with work.urgency(work.Urgency.BULK):
        found: NextCharacters = page.remember(
            ("characters", run.predictor.identity, run.ids), run.next_characters, lambda f: 400 * len(f.probs)
        )
    rows, cells = [], []
    for character, p in islice(found.probs.items(), scene.bars):
        label, path = label_text(character), found.paths[character]
        cells.append([plain(label), precise(p), " ".join(map(str, path))])
        hover = charts.escape(
            t("characters.hover", character=cells[-1][0], probability=cells[-1][1], ids=cells[-1][2])
        )
        rows.append(
            Bar(charts.rich(label, page.look), p, palette.accent, hover, action=Action("choose", list(path)))
        )
    rest = list(found.probs.values())[scene.bars :]
    for text, p, colour in (
        (t("characters.others", n=len(rest)), sum(rest), palette.neither),
        (t("characters.end"), found.end, palette.neither),
        (t("characters.invalid"), found.invalid, palette.warning),
        (t("characters.unexplored"), found.unexplored, palette.soft),
    ):
        cells.append([text, precise(p), ""])
        rows.append(Bar(charts.small(text, page.look), p, colour, charts.escape(f"{text}: {precise(p)}")))
    table = Table(
        [t("characters.character"), t("chart.own"), t("characters.path")], cells, [row.action for row in rows]
    )
    page.chart("next", bar_chart(page.look, rows, table))
    if found.probs:
        page.facts(top_character=cells[0][0], top_character_probability=percent(rows[0].probability))


def _leads_of(page: Page, run: Run) -> dict[int, Lead]:
    return page.remember(("leads", run.predictor.identity, run.ids), dict, lambda _: 8192 + 8 * len(run.ids))
