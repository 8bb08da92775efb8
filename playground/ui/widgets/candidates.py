"""A run's next tokens as candidates, each byte fragment with the character that it leads to."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache
from itertools import islice

from playground.generation.lookahead import completions
from playground.generation.run import Run
from playground.models.predictor import Context, Predictor
from playground.runtime import work
from playground.runtime.tasks import once
from playground.sampling.distribution import Distribution
from playground.tokens.display.labels import Label, Span, label_text, plain, split_pending
from playground.ui.framework.cache import cached
from playground.ui.framework.charts import Action
from playground.ui.framework.formats import percent
from playground.ui.framework.texts import Texts
from playground.ui.widgets.distribution import Candidate, Describe, describe_tokens

_RUNNERS_UP = 4
Completion = list[tuple[str, float]]
"""The likeliest characters that a fragment leads to."""
Completions = Mapping[int, Completion]
"""By token id."""


def describe_next(
    t: Texts, run: Run, known: Completions, action: Callable[[int], Action | None] = lambda _: None
) -> Describe:
    """With bytes in hex: `E4 BA → 京 99%`. `action` gets a token's id."""
    plainly = describe_tokens(t, run.prompt.vocabulary, run.logits, run.pending)

    def describe(token_id: int) -> Candidate:
        candidate = replace(plainly(token_id), action=action(token_id))
        if not (completion := known.get(token_id)):
            return candidate
        character, p = completion[0]
        listed = ", ".join(f"{plain(label_text(other))} {percent(q)}" for other, q in completion)
        return replace(
            candidate,
            label=(*candidate.label, Span("mark", "→"), *label_text(character)),
            suffix=f"{p:.0%}" if 0.01 <= p < 0.995 else percent(p),
            details=(*candidate.details, (t("chart.leads_to"), listed)),
        )

    return describe


def describe_in_words(
    t: Texts, run: Run, known: Completions, action: Callable[[int], Action | None] = lambda _: None
) -> Describe:
    """With no hex: a fragment reads as part of its character, or as "西 etc." if none has half of it."""

    @cache  # The chart, the ruler and the captions ask about the same tokens.
    def describe(token_id: int) -> Candidate:
        label, suffix = _in_words(t, run, token_id, known.get(token_id))
        return Candidate(label, ((t("chart.id"), str(token_id)),), suffix, action(token_id))

    return describe


def _in_words(t: Texts, run: Run, token_id: int, completion: Completion | None) -> tuple[Label, str]:
    vocabulary = run.prompt.vocabulary
    if token_id == _usual_end(run):
        return (), t("fragment.end_of_turn" if run.chat else "fragment.end_of_text")
    label = vocabulary.label(token_id, after=run.pending)
    if any(span.kind == "invalid" for span in label):
        return (), t("fragment.broken")
    if not any(span.kind == "bytes" for span in label):
        return label, ""
    whole, unfinished = split_pending(run.pending + vocabulary.data[token_id])
    text = whole.decode()
    if not unfinished:
        return label_text(text), t("fragment.rest")
    if not completion:
        return label_text(text), t("fragment.and_unknown" if text else "fragment.unknown")
    character, p = completion[0]
    return label_text(text + character), t("fragment.part" if p >= 0.5 else "fragment.or_other")


def _usual_end(run: Run) -> int | None:
    """Any other end token goes by its own name, so that no two read alike."""
    if run.chat and run.chat.end_id is not None:
        return run.chat.end_id
    return min(run.end_ids, default=None)


def find_completions(run: Run, d: Distribution, count: int) -> bool:
    """Run the model ahead of the fragments among the top `count`. Returns whether any label is new."""
    return find_completions_of(run, d.order[: min(count, d.possible)].tolist())


def find_completions_of(run: Run, token_ids: Iterable[int]) -> bool:
    """Spare work that a busy server drops is done as bulk work instead, so the labels always come."""
    known = _found(run.predictor, run.context, run.pending)
    unseen = [token_id for token_id in dict.fromkeys(token_ids) if token_id not in known]

    def look_ahead() -> dict[int, Completion]:
        try:
            found = completions(run.predictor, run.ids, run.pending, unseen)
        except work.Stopped:
            work.checkpoint()
            with work.doing(replace(work.current(), urgency=work.Urgency.BULK)):
                found = completions(run.predictor, run.ids, run.pending, unseen)
        return {token_id: list(islice(one.probs.items(), _RUNNERS_UP)) for token_id, one in found.items()}

    # A class that has one prompt looks ahead once.
    new = once(("completions", run.predictor.identity, run.ids, run.pending, tuple(unseen)), look_ahead)
    known.update(new)
    return bool(new)


def known_completions(run: Run) -> Completions:
    """What `find_completions` has found so far. Under a format, the model's own way on may be forbidden."""
    return {} if run.format else dict(_found(run.predictor, run.context, run.pending))


@cached(lambda found: 8192)
def _found(predictor: Predictor, context: Context, pending: bytes) -> dict[int, Completion]:
    """Empty at first, and filled in spare time."""
    return {}
