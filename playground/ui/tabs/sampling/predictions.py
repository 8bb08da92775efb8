"""Where a side's logits come from: a model after a text, or numbers that the visitor typed."""

from dataclasses import dataclass, field

from playground.generation.run import Run
from playground.problems import Problem
from playground.runtime.cache import lazy
from playground.sampling.sampler import Sampler
from playground.sampling.typed import Typed, read_distribution
from playground.tokens.display.labels import Label, label_text
from playground.ui.framework.cache import cached
from playground.ui.framework.charts import Display
from playground.ui.framework.page import Page
from playground.ui.framework.texts import Texts
from playground.ui.tabs.sampling.scene import Entry
from playground.ui.widgets.candidates import Completions, describe_in_words
from playground.ui.widgets.distribution import Candidate, Describe, DistributionView
from playground.ui.widgets.fragments import with_suffix
from playground.ui.widgets.remarks import prompt_remarks


@dataclass(frozen=True)
class Prediction:
    t: Texts
    origin: Run | Typed
    completions: Completions = field(default_factory=dict)

    @lazy
    def describe(self) -> Describe:
        if isinstance(origin := self.origin, Run):
            return describe_in_words(self.t, origin, self.completions)
        return lambda index: Candidate(
            label_text(origin.labels[index]), ((self.t("chart.logit"), f"{origin.logits[index]:.3f}"),)
        )

    def label(self, token_id: int) -> Label:
        """For tables and sentences. A fragment reads as part of the character that it leads to."""
        candidate = self.describe(token_id)
        return with_suffix(self.t, candidate.label, candidate.suffix)

    def view(self, sampler: Sampler, display: Display) -> DistributionView:
        return DistributionView(self.t, display, self.origin.distribution(sampler), self.describe)


def remark_on(page: Page, slot: str, run: Run) -> None:
    """Say in `slot` why the model may not be reading the text as it was meant."""
    t, notes = page.t, []
    if run.predictor.window and (outside := len(run.outside)):
        notes.append(t("sampling.outside", n=outside, window=t("count.tokens", n=run.predictor.window)))
    notes += prompt_remarks(t, run)
    page.render(slot, "sampling.notes", notes=notes, wrong=False)


def read_typed(page: Page, slot: str, entry: Entry) -> Prediction | None:
    """Says in `slot` what was assumed or, if there is no distribution, what is wrong."""
    t, kind = page.t, entry.kind
    assert kind != "text"
    try:
        found = _read(entry.text, kind)
    except Problem as problem:
        page.render(slot, "sampling.notes", notes=[t.problem(problem)], wrong=True)
        return None
    notes = [t(f"typed.{note.code}", value=note.value) for note in found.notes]
    page.render(slot, "sampling.notes", notes=notes, wrong=False)
    return Prediction(t, found)


_read = cached(lambda found: 100 * len(found.labels))(read_distribution)
