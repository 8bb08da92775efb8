"""A run's next tokens as candidates, each byte fragment with the character that it leads to."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice

from playground.generation.lookahead import completions
from playground.generation.run import Run
from playground.sampling.distribution import Distribution
from playground.tokens.labels import label_text, plain
from playground.ui.framework.charts import Action
from playground.ui.framework.formats import percent
from playground.ui.framework.page import Page
from playground.ui.widgets.distribution import LEADS_TO, Candidate, Describe, describe_tokens

_RUNNERS_UP = 4
Completion = list[tuple[str, float]]
"""The likeliest characters that a fragment leads to."""


def describe_next(page: Page, run: Run, action: Callable[[int], Action | None] = lambda _: None) -> Describe:
    """With the leads that `find_completions` has found so far. `action` gets a token's id."""
    known = known_completions(page, run)
    plainly = describe_tokens(page.t, run.prompt.vocabulary, run.logits, run.pending)

    def describe(token_id: int) -> Candidate:
        candidate = replace(plainly(token_id), action=action(token_id))
        if not (lead := known.get(token_id)):
            return candidate
        listed = ", ".join(f"{plain(label_text(character))} {percent(p)}" for character, p in lead)
        return replace(
            candidate,
            label=(*candidate.label, LEADS_TO, *label_text(lead[0][0])),
            suffix=f"{lead[0][1]:.0%}" if 0.01 <= lead[0][1] < 0.995 else percent(lead[0][1]),
            details=(*candidate.details, (page.t("chart.leads_to"), listed)),
        )

    return describe


def find_completions(page: Page, run: Run, d: Distribution, count: int) -> bool:
    """Run the model ahead of the fragments among the top `count`. Returns whether any label is new."""
    known = known_completions(page, run)
    unseen = [token_id for token_id in d.order[: min(count, d.possible)].tolist() if token_id not in known]
    found = completions(run.predictor, run.ids, run.pending, unseen)
    known.update(
        {token_id: list(islice(lead.probs.items(), _RUNNERS_UP)) for token_id, lead in found.items()}
    )
    return bool(found)


def known_completions(page: Page, run: Run) -> dict[int, Completion]:
    end = run.ids[-run.predictor.window - 4 :]  # The window and a pending character, not a whole novel.
    key = "leads", run.predictor.identity, len(run.ids), end
    return page.remember(key, dict, lambda _: 8192 + 8 * len(end))
