"""Why that token: the words' influence, the logit lens, and attention. For the page and for notebooks."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from playground.analysis.influence import Influence, Word
from playground.generation.run import Run
from playground.models.predictor import Logits
from playground.sampling.sampler import softmax
from playground.tokens.display.groups import extents
from playground.tokens.display.labels import Label, label_bytes, label_text, plain
from playground.ui.framework.formats import percent
from playground.ui.framework.texts import Texts
from playground.ui.widgets.candidates import describe_in_words, find_completions_of, known_completions
from playground.ui.widgets.distribution import Candidate
from playground.ui.widgets.fragments import without_hex
from playground.ui.widgets.strip import label_html

_NOTICEABLE = 0.9
"""A word matters if the token keeps less than this share of its probability without it."""
_IN_THE_RUNNING = 1_000
"""The layers before a token stays among so many likeliest say little about it."""


class Shaded(NamedTuple):
    label: Markup
    heat: float
    """From 0 to 1."""
    figure: str
    after: str = ""
    """Punctuation."""


class Layer(NamedTuple):
    """What the logit lens shows after one layer."""

    favourite: int
    favourite_probability: float
    final_probability: float
    """Of the token that is the favourite after the last layer."""
    final_rank: int
    """From 1."""


def strongest(influence: Influence) -> Word | None:
    """The word that the token needs most.

    A word that ends the text counts only if no other matters: without it, the question is another one.
    """
    ends_text = influence and not influence[-1].after.strip(" ")
    for words in (influence[:-1] if ends_text else (), influence):
        word = min(words, key=lambda word: word.probability, default=None)
        if word and word.probability < _NOTICEABLE * influence.probability:
            return word
    return None


def finding(t: Texts, influence: Influence, token: str) -> str:
    if not influence:
        return t("why.no_words")
    if (word := strongest(influence)) is None:
        return t("why.no_single_word", token=token, probability=percent(influence.probability))
    figures = {"before": percent(influence.probability), "after": percent(word.probability)}
    sentences = [t("why.finding", word=_quotable(word.text), token=token, **figures)]
    if (last := influence[-1]).probability < word.probability:
        sentences.append(t("why.last_set_aside", word=_quotable(last.text)))
    return t.sentences(sentences)


def influence_html(t: Texts, influence: Influence, token: str, *, is_final: bool = True) -> Markup:
    """No finding is given before the last word, since the next one may overturn it."""
    words = [
        Shaded(
            label_html(label_text(word.text.strip())),
            max(0, 1 - word.probability / influence.probability) if influence.probability else 0,
            percent(word.probability),
            "".join(word.after.split()),
        )
        for word in influence
    ]
    found = finding(t, influence, token) if is_final else t("why.measuring")
    about = {"finding": found, "complete": influence.complete or not is_final}
    return t.render("explanations.influence", words=words, token=token, **about)


def spoken(t: Texts, candidate: Candidate) -> str:
    """A candidate's label as it is quoted in a sentence."""
    return candidate.name(t).strip("␣") or "␣"


def layers_of(logits: Logits) -> list[Layer]:
    final = int(logits[-1].argmax())
    rows = (softmax(row.astype(np.float64)) for row in logits)
    return [
        Layer(int(p.argmax()), float(p.max()), float(p[final]), int((p > p[final]).sum()) + 1) for p in rows
    ]


def layers_html(t: Texts, run: Run, layers: list[Layer]) -> Markup:
    """It runs the model ahead of any favourite that is a fragment, so that characters stay whole."""
    find_completions_of(run, (layer.favourite for layer in layers))
    describe = describe_in_words(t, run, known_completions(run))
    final = layers[-1].favourite
    settled = next(n for n in range(len(layers)) if all(layer.favourite == final for layer in layers[n:]))
    # The table opens on the last layer in which the token is still far down, and on its climb from there.
    start = max((n for n, layer in enumerate(layers) if layer.final_rank > _IN_THE_RUNNING), default=0)
    rows = [(n, spoken(t, describe(layer.favourite)), layer) for n, layer in enumerate(layers, 1)]
    about = {"token": spoken(t, describe(final)), "settled": settled + 1}
    return t.render("explanations.layers", early=rows[:start], late=rows[start:], **about)


def attention_html(
    t: Texts, run: Run, weights: NDArray[np.floating], head: tuple[int, int] | None = None
) -> Markup:
    """`weights` is by token of the run's context. The tokens that share a character are added up.

    `head` is a layer and a head to name, from 1.
    """
    by_position = np.insert(weights, run.outside.start, np.zeros(len(run.outside)))
    shares = [
        (label, float(by_position[first:stop].sum()))
        for label, first, stop in _groups(run)
        if first < stop and not (first in run.outside and stop - 1 in run.outside)
    ]
    # The first token often takes most of the weight, and would leave all the others blank.
    scale = max(share for _, share in shares[1:] or shares) or 1
    words = [Shaded(label_html(label), min(1, share / scale), percent(share)) for label, share in shares]
    label, most = max(shares[1:-1] or shares, key=lambda pair: pair[1])
    figures = {"token": plain(label).strip("␣") or "␣", "share": percent(most)}
    if head:
        finding, note = (
            t("attention.one_head", layer=head[0], head=head[1], **figures),
            t("attention.which_head"),
        )
    else:
        finding = t("attention.between" if shares[1:-1] else "attention.finding", **figures)
        is_sink = shares[1:] and shares[0][1] > scale
        note = t("attention.first", share=percent(shares[0][1])) if is_sink else ""
    return t.render("explanations.attention", words=words, finding=finding, note=note, is_whole=not head)


def sharpest_head_html(t: Texts, run: Run, weights: NDArray[np.floating]) -> Markup:
    """Of the later half of the layers, the head that gives most to one token between the first and the last.

    `weights` is (layers, heads, tokens). Their mean is nearly flat, and early heads mostly read neighbours.
    """
    half = len(weights) // 2
    if not (between := weights[half:, :, 1:-1]).size:
        return Markup()
    layer, head, _ = map(int, np.unravel_index(between.argmax(), between.shape))
    return attention_html(t, run, weights[half + layer, head], (half + layer + 1, head + 1))


def _groups(run: Run) -> Iterator[tuple[Label, int, int]]:
    """Each run of tokens that spells whole characters, with its positions in `run.ids`."""
    vocabulary, shift = run.prompt.vocabulary, len(run.prefix)
    for position, token_id in enumerate(run.prefix):
        yield vocabulary.label(token_id), position, position + 1
    for tokens in (run.prompt, run.continuation):
        for start, end, first, stop in extents(tokens):
            label = label_bytes(tokens.text[start:end].encode(errors="surrogateescape"))
            if not label and first < stop:
                label = vocabulary.label(tokens.ids[first])
            yield without_hex(label), shift + first, shift + stop
        shift += len(tokens)


def _quotable(word: str) -> str:
    return plain(label_text(word.strip()))
