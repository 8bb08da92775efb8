"""The probability and rank of any word, or special token, at this point of the run."""

from typing import Any

from playground.generation.run import Run
from playground.generation.word_probability import Ids, Step, bits_of, ids_of, steps_of
from playground.runtime import work
from playground.tokens.display.labels import label_text
from playground.tokens.words import forms
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.formats import probability_of_bits
from playground.ui.widgets.choices import choosing, context_name
from playground.ui.widgets.strip import label_html


@part
def render_lookup(canvas: Canvas, run: Run, word: str) -> None:
    spellings = _spellings(run, word)
    with work.urgency(work.Urgency.BULK):
        steps = steps_of(run, list(spellings.values()))
    words = [_entry(run, form, ids, own) for (form, ids), own in zip(spellings.items(), steps, strict=True)]
    canvas.render("lookup", "details.lookup", words=words)
    if words:
        canvas.facts(word_probability=probability_of_bits(min(map(bits_of, steps))))


def _spellings(run: Run, word: str) -> dict[str, Ids]:
    """In a prompt `<|endoftext|>` is ordinary text, but whoever looks it up means the token."""
    vocabulary = run.prompt.vocabulary
    special = {vocabulary.pieces[token_id]: token_id for token_id in vocabulary.special}
    if (name := word.strip()) and name in special:
        return {name: (special[name],)}
    is_word_start = not run.text or run.text[-1].isspace()
    return {form: ids_of(run, form) for form in (forms(word)[-1:] if is_word_start else forms(word))}


def _entry(run: Run, form: str, ids: Ids, steps: list[Step]) -> dict[str, Any]:
    vocabulary = run.prompt.vocabulary
    labels = [vocabulary.label(ids[n], after=run.choose(*ids[:n]).pending) for n in range(len(ids))]
    return {
        "label": label_html(label_text(form)),
        "choice": choosing(context_name(run), ids),
        "tokens": [
            {"label": label_html(label), **step._asdict()} for label, step in zip(labels, steps, strict=True)
        ],
        "probability": probability_of_bits(bits_of(steps)),
    }
