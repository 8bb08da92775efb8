"""The probability and rank of any word at this point of the run."""

import math
from itertools import pairwise
from typing import Any

from playground.generation import Run, read_ahead
from playground.tokens.labels import label_text
from playground.tokens.words import forms, spell
from playground.ui.page import Page
from playground.ui.widgets.strip import label_html
from playground.ui.words import probability_of_bits


def draw_lookup(page: Page, run: Run, word: str) -> None:
    is_word_start = not run.text or run.text[-1].isspace()
    typed = forms(word)[-1:] if is_word_start else forms(word)
    page.render("lookup", "generate.lookup", words=[_weigh(run, form) for form in typed])


def _weigh(run: Run, word: str) -> dict[str, Any]:
    tokenizer = run.predictor.tokenizer
    ids = spell(tokenizer, word) if run.prompt.ids or run.chosen else tokenizer.tokenize(word).ids
    runs = [run.choose(*ids[:length]) for length in range(len(ids) + 1)]
    read_ahead(runs[:-1])
    tokens, bits = [], 0.0 if ids else math.inf
    for before, after in pairwise(runs):
        d, token_id = before.distribution(), after.chosen[-1]
        label, p = (
            label_html(tokenizer.vocabulary.label(token_id, after=before.pending)),
            float(d.probs[token_id]),
        )
        tokens.append({"label": label, "probability": p, "rank": d.rank(token_id)})
        bits += -math.log2(p) if p else math.inf
    return {
        "label": label_html(label_text(word)),
        "ids": ids,
        "tokens": tokens,
        "probability": probability_of_bits(bits),
    }
