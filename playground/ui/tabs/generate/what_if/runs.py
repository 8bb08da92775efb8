"""The run that writes, and beside it the run as it would have been without the change."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from playground.analysis.change import same_tokens
from playground.generation.run import Run
from playground.models.predictor import Context, Predictor
from playground.models.taught import Taught, is_learned
from playground.tokens.vocabulary import Vocabulary
from playground.tokens.words import spell
from playground.ui.framework.cache import cached
from playground.ui.framework.page import Page
from playground.ui.framework.tasks import compute
from playground.ui.tabs.generate.scene import GenerateScene, run_of
from playground.ui.tabs.generate.what_if.scene import format_of

_SPACE_MAY_FOLLOW = re.compile(r"[^\s\u2e80-\u9fff\uff00-\uffef]")
"""Japanese and Chinese put no space between words."""
_LIGHT_DESCENT, _QUICK_DESCENT = 500_000, 3_000_000
"""Tokens times vocabulary. A light descent waits for no turn, since forty at once take little memory.
A step of a quick one takes milliseconds, so it does not queue behind heavy work."""


class Runs(NamedTuple):
    after: Run
    before: Run | None = None
    """None while nothing is changed."""
    added: range = range(0)
    """The tokens of the prompt that were read first."""
    is_paired: bool = True
    """An id means the same to both."""


def runs_of(page: Page, scene: GenerateScene) -> Runs:
    """A change whose box is empty changes nothing."""
    if scene.what_if == "model" and scene.other_model:
        return _with_another_model(page, scene)
    run = run_of(page.library, scene)
    if scene.what_if == "read" and scene.read_first:
        return _having_read(page, scene, run)
    if scene.what_if == "learn" and scene.learn_text:
        return Runs(replace(run, predictor=_taught(page, scene, run.predictor)), run)
    if scene.what_if == "format" and scene.format_text.strip():
        after_a_word = not run.chat and bool(_SPACE_MAY_FOLLOW.match(scene.prompt[-1:]))
        format = format_of(scene.format_kind, scene.format_text, after_a_word=after_a_word)
        return Runs(replace(run, format=format), run)
    return Runs(run)


def _having_read(page: Page, scene: GenerateScene, before: Run) -> Runs:
    field = "message" if before.chat else "prompt"
    first = scene.read_first if scene.read_first[-1].isspace() else scene.read_first + "\n"
    whole = first + getattr(scene, field)
    after = run_of(page.library, scene.model_copy(update={field: whole}))
    start = 0
    if after.chat:  # A template may have trimmed the message.
        start, first = after.prompt.text.rfind(whole.strip()), first.lstrip()
    first_token, stop = np.searchsorted(after.prompt.offsets[:, 0], [start, start + len(first)]).tolist()
    return Runs(after, before, range(first_token, stop))


def _taught(page: Page, scene: GenerateScene, base: Predictor) -> Taught:
    ids = page.library.start(scene.model, scene.learn_text, 0).ids
    size = len(ids) * base.tokenizer.vocab_size
    if size <= _LIGHT_DESCENT or is_learned(base, ids, scene.learn_steps):
        return Taught(base, ids, scene.learn_steps)
    if size <= _QUICK_DESCENT:
        return compute(page, _teach, base, ids, scene.learn_steps)
    return compute(page, _teach, base, ids, scene.learn_steps, cost="heavy", note=page.t("what_if.learning"))


def _teach(base: Predictor, ids: Context, steps: int) -> Taught:
    return Taught(base, ids, steps)


def _with_another_model(page: Page, scene: GenerateScene) -> Runs:
    library = page.library
    other, start = library.model(scene.other_model), run_of(library, scene.model_copy(update={"chosen": ()}))
    is_paired = _is_paired(start.prompt.vocabulary, other.tokenizer.vocabulary)
    if start.chat and is_paired and not other.can_chat:  # A base model reads its twin's wrapping.
        after = replace(start, predictor=other.predictor).choose(*scene.chosen)
    else:
        after = run_of(library, scene.model_copy(update={"model": scene.other_model}))
    if is_paired:
        return Runs(after, start.choose(*scene.chosen))
    if start.chat:
        return Runs(after, start.choose(*spell(start.predictor.tokenizer, after.reply)), is_paired=False)
    before = run_of(library, scene.model_copy(update={"prompt": after.text, "chosen": ()}))
    return Runs(after, before, is_paired=False)


@cached(lambda _: 0)
def _is_paired(one: Vocabulary, other: Vocabulary) -> bool:
    return same_tokens(one, other)
