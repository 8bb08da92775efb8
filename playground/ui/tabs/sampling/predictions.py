"""Where a side's logits come from: a model after a text, or numbers that the visitor typed."""

from dataclasses import dataclass

from playground.generation.run import Run
from playground.models.predictor import Logits
from playground.problems import Problem
from playground.sampling.sampler import Sampler
from playground.sampling.typed import read_distribution
from playground.tokens.labels import Label, Span, label_text
from playground.ui.framework.charts import Display
from playground.ui.framework.page import Page
from playground.ui.tabs.sampling.scene import Entry
from playground.ui.widgets.candidates import describe_next
from playground.ui.widgets.distribution import Candidate, Describe, Drawing
from playground.ui.widgets.remarks import prompt_remarks


@dataclass(frozen=True)
class Prediction:
    page: Page
    key: object
    """Equal for equal logits."""
    logits: Logits
    describe: Describe
    run: Run | None = None

    def label(self, token_id: int) -> Label:
        """With the small print of its bar: a fragment only may lead to the character shown."""
        candidate = self.describe(token_id)
        return (
            (*candidate.label, Span("mark", f"({candidate.suffix})")) if candidate.suffix else candidate.label
        )

    def drawing(self, sampler: Sampler, display: Display | None = None) -> Drawing:
        d = self.run.distribution(sampler) if self.run else sampler.apply(self.logits)
        return Drawing(self.page.t, display or self.page.display, d, self.describe)


def predicted(page: Page, run: Run) -> Prediction:
    return Prediction(page, (run.predictor.identity, run.ids), run.logits, describe_next(page, run), run)


def remark_on(page: Page, slot: str, run: Run) -> None:
    """Say in `slot` why the model may not be reading the text as it was meant."""
    t, notes = page.t, []
    if run.predictor.window and (outside := len(run.outside)):
        notes.append(t("sampling.outside", n=outside, window=t("count.tokens", n=run.predictor.window)))
    notes += prompt_remarks(t, run)
    page.render(slot, "sampling.notes", notes=notes, wrong=False)


def typed(page: Page, slot: str, entry: Entry) -> Prediction | None:
    """Says in `slot` what was assumed or, if there is no distribution, what is wrong."""
    t, kind = page.t, entry.kind
    assert kind != "text"
    try:
        found = page.remember(
            ("typed", entry),
            lambda: read_distribution(entry.text, kind),
            lambda found: 100 * len(found.labels) + 8 * len(entry.text),
        )
    except Problem as problem:
        page.render(slot, "sampling.notes", notes=[t.problem(problem)], wrong=True)
        return None
    notes = [t(f"typed.{note.code}", value=note.value) for note in found.notes]
    page.render(slot, "sampling.notes", notes=notes, wrong=False)

    def describe(index: int) -> Candidate:
        details = ((t("chart.logit"), f"{found.logits[index]:.3f}"),)
        return Candidate(label_text(found.labels[index]), details)

    return Prediction(page, entry, found.logits, describe)
