"""A run's next tokens as candidates, each byte fragment with the character that it leads to."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import islice

from playground.generation.lookahead import completions
from playground.generation.run import Run
from playground.models.predictor import Context, Predictor
from playground.sampling.distribution import Distribution
from playground.tokens.labels import label_text, plain
from playground.ui.framework.charts import Action
from playground.ui.framework.formats import percent
from playground.ui.framework.memo import remembered
from playground.ui.framework.texts import Texts
from playground.ui.widgets.distribution import LEADS_TO, Candidate, Describe, describe_tokens

_RUNNERS_UP = 4
Completion = list[tuple[str, float]]
"""The likeliest characters that a fragment leads to."""
Completions = Mapping[int, Completion]
"""By token id."""


def describe_next(
    t: Texts, run: Run, known: Completions, action: Callable[[int], Action | None] = lambda _: None
) -> Describe:
    """`action` gets a token's id."""
    plainly = describe_tokens(t, run.prompt.vocabulary, run.logits, run.pending)

    def describe(token_id: int) -> Candidate:
        candidate = replace(plainly(token_id), action=action(token_id))
        if not (lead := known.get(token_id)):
            return candidate
        listed = ", ".join(f"{plain(label_text(character))} {percent(p)}" for character, p in lead)
        return replace(
            candidate,
            label=(*candidate.label, LEADS_TO, *label_text(lead[0][0])),
            suffix=f"{lead[0][1]:.0%}" if 0.01 <= lead[0][1] < 0.995 else percent(lead[0][1]),
            details=(*candidate.details, (t("chart.leads_to"), listed)),
        )

    return describe


def find_completions(run: Run, d: Distribution, count: int) -> bool:
    """Run the model ahead of the fragments among the top `count`. Returns whether any label is new."""
    known = _found(run.predictor, run.predictor.context(run.ids), run.pending)
    unseen = [token_id for token_id in d.order[: min(count, d.possible)].tolist() if token_id not in known]
    found = completions(run.predictor, run.ids, run.pending, unseen)
    known.update({token_id: list(islice(one.probs.items(), _RUNNERS_UP)) for token_id, one in found.items()})
    return bool(found)


def known_completions(run: Run) -> Completions:
    """What `find_completions` has found so far."""
    return dict(_found(run.predictor, run.predictor.context(run.ids), run.pending))


@remembered(lambda found: 8192)
def _found(predictor: Predictor, context: Context, pending: bytes) -> dict[int, Completion]:
    """Empty at first, and filled in spare time."""
    return {}
