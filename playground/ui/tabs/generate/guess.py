"""Guess first: what the model gave the word that the visitor typed."""

import math
import sys
from dataclasses import replace

import numpy as np

from playground.generation.run import Run
from playground.generation.word_probability import ids_of, steps_of
from playground.sampling.sampler import Sampler
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.formats import percent
from playground.ui.tabs.generate.distributions import distribution_of
from playground.ui.tabs.generate.scene import GenerateScene
from playground.ui.widgets.guesses.weighing import weigh_as_read
from playground.ui.widgets.guesses.wording import tidy


def render_guess(canvas: Canvas, scene: GenerateScene, run: Run) -> None:
    if not (guess := tidy(scene.guess)):
        canvas.clear("guess")
        return
    own = replace(run, seed=0, format=None)
    charted, unchanged = distribution_of(run, scene.sampler), distribution_of(own, Sampler())
    _render_verdict(canvas, own, guess, np.allclose(charted.probs, unchanged.probs))


@part
def _render_verdict(canvas: Canvas, run: Run, guess: str, is_as_charted: bool) -> None:
    t, [weighed] = canvas.t, weigh_as_read(run, [guess])
    word = weighed.spelling.strip()
    # A long guess may be too unlikely for a float, and still possible.
    probability = percent(0 if math.isinf(weighed.bits) else max(weighed.probability, sys.float_info.min))
    sentences = [t("guess.gave", word=word, probability=probability)]
    if weighed.tokens > 1:
        sentences.append(t("guess.tokens", n=weighed.tokens))
    elif weighed.probability:
        [[step]] = steps_of(run, [ids_of(run, weighed.spelling)])
        sentences.append(t("guess.rank", n=step.rank))
    if not is_as_charted:
        sentences.append(t("guess.before_settings"))
    canvas.text("guess", t.sentences(sentences))
    canvas.facts(guess=word, guess_probability=probability)
