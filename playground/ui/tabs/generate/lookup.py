"""The probability and rank of any word at this point of the run."""

import math
from typing import Any

from playground.generation.run import Run
from playground.tokens.display.labels import label_text
from playground.tokens.words import forms, spell
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.formats import probability_of_bits
from playground.ui.tabs.generate.scene import choices
from playground.ui.widgets.choices import choosing, context_name
from playground.ui.widgets.strip import label_html


@part
def render_lookup(canvas: Canvas, run: Run, word: str) -> None:
    is_word_start = not run.text or run.text[-1].isspace()
    typed = forms(word)[-1:] if is_word_start else forms(word)
    words = [_weigh(run, form) for form in typed]
    canvas.render("lookup", "details.lookup", words=words)
    if words:
        canvas.facts(word_probability=min(words, key=lambda word: word["bits"])["probability"])


def _weigh(run: Run, word: str) -> dict[str, Any]:
    tokenizer = run.predictor.tokenizer
    ids = spell(tokenizer, word) if run.prompt.ids or run.chosen else tokenizer.tokenize(word).ids
    tokens, bits = [], 0.0 if ids else math.inf
    for before, token_id in choices(run.choose(*ids), len(run.chosen)):
        d = before.distribution()
        label = label_html(tokenizer.vocabulary.label(token_id, after=before.pending))
        p = float(d.probs[token_id])
        tokens.append({"label": label, "probability": p, "rank": d.rank(token_id)})
        bits += -math.log2(p) if p else math.inf
    return {
        "label": label_html(label_text(word)),
        "choice": choosing(context_name(run), ids),
        "tokens": tokens,
        "bits": bits,
        "probability": probability_of_bits(bits),
    }
