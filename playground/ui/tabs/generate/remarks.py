"""The sentence's generated part, and the counts and remarks under the strip."""

import json

import numpy as np

from playground.generation.run import Run
from playground.sampling.sampler import softmax
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.library import Library
from playground.ui.framework.texts import Texts
from playground.ui.tabs.generate.scene import GenerateScene, is_finished
from playground.ui.widgets.remarks import lacks_language, prompt_remarks
from playground.ui.widgets.sampler import rarer_in_force

_QUOTED = 60
"""Characters."""
_WANTS_TO_STOP = 0.1
"""The probability of ending at which an instruct model in Continue is explained."""


@part
def render_remarks(canvas: Canvas, run: Run, name: str, title: str) -> None:
    t, prompt = canvas.t, run.prompt
    data = prompt.text.encode() + prompt.vocabulary.join(run.chosen, at_start=not prompt.ids)
    characters = len(data.decode(errors="ignore"))
    counts = [
        t("count.characters", n=characters),
        t("count.bytes", n=len(data)),
        t("count.tokens", n=len(run.ids)),
    ]
    generated = t("generate.generated", n=len(run.chosen)) if run.chosen else ""
    # As JSON, since HTML would not keep a carriage return.
    canvas.text("written", json.dumps(run.reply, ensure_ascii=False))
    canvas.text("thinking", run.thinking)
    canvas.render("remarks", "generate.remarks", remarks=_remarks(t, run, name))
    canvas.text("counts", " · ".join(counts) + generated)
    canvas.flags(
        generated=bool(run.chosen),
        ended=run.ended,
        has_thought=bool(run.thinking),
        pending=bool(run.pending),
        can_step=not is_finished(run),
        lacks_start=not (run.chat or run.predictor.tokenizer.prefix_ids) and run.predictor.has_layers,
        has_layers=run.predictor.has_layers,
    )
    wrapping = run.chat.wrapping if run.chat else len(run.prefix)
    canvas.facts(
        model=title,
        characters=f"{characters:,}",
        bytes=f"{len(data):,}",
        tokens=f"{len(run.ids):,}",
        ids=" ".join(map(str, run.ids[:12])) + (" …" if len(run.ids) > 12 else ""),
        written=run.reply.strip()[:200] or "…",
        continued=_continued(run),
        own_tokens=f"{len(run.ids) - len(run.chosen) - wrapping:,}",
        wrapping_tokens=f"{wrapping:,}",
    )


def _continued(run: Run) -> str:
    """On one line, and short enough for a lesson's closing card."""
    if not run.reply.strip():
        return "…"
    start = "" if run.chat else run.text.removesuffix(run.reply)
    start = "…" + start[-_QUOTED:] if len(start) > _QUOTED else start
    return " ".join((start + run.reply[:_QUOTED]).split()) + ("…" if run.reply[_QUOTED:] else "")


def render_hints(canvas: Canvas, scene: GenerateScene, run: Run) -> None:
    """What needs the model's prediction, or the settings."""
    t, hints = canvas.t, []
    if not run.chat and run.predictor.chat_template:
        probs = softmax(run.logits.astype(np.float64))
        if run.ended or sum(probs[end] for end in run.end_ids if end < len(probs)) > _WANTS_TO_STOP:
            hints.append(t("generate.wants_to_stop"))
    if not scene.details and (rarer := rarer_in_force(t, scene.sampler)):
        hints.append(t("generate.also_on", names=rarer))
    canvas.render("hints", "generate.remarks", remarks=hints)


def why_this_model(library: Library, name: str) -> str:
    """Only the host can do anything about a download, so only the host is told."""
    t, host = library.t, library.host
    if not library.trusted or name != host.default_model or host.settings.models or not host.passed_over:
        return ""
    titles: dict[str, list[str]] = {}
    for other, problem in host.passed_over.items():
        key = f"passed_over.{getattr(problem, 'code', '')}"
        titles.setdefault(key if key in t.texts else "passed_over.other", []).append(library.title(other))
    reasons = [t(key, names=t("picker.and").join(names)) for key, names in titles.items()]
    return t("generate.instead", name=library.title(name), reasons=t("generate.and").join(reasons))


def _remarks(t: Texts, run: Run, name: str) -> list[str]:
    remarks = []
    if run.ended and not run.format:  # After a complete format no token can follow, and Predict says so.
        remarks.append(t("chat.ended" if run.chat else "generate.ended"))
    if run.chat:
        if any(run.chat.messages[index].role == "system" for index in run.chat.ignored):
            remarks.append(t("chat.ignores_system"))
        own = len(run.prompt) - run.chat.wrapping
        remarks.append(t("chat.wrapping", own=own, wrapping=run.chat.wrapping))
    elif not run.chosen:
        remarks += _added_tokens(t, run)
    if run.predictor.window and run.outside:
        window = t("count.tokens", n=run.predictor.window)
        remarks.append(t("generate.outside", window=window, n=len(run.outside)))
    if code := run.predictor.remark(run.context):
        remarks.append(t(f"remark.{code}"))
    remarks += prompt_remarks(t, run)
    if lacks_language(name, run.prompt.text):
        remarks.append(
            t("generate.japanese_in_bytes" if run.prompt.split_characters else "generate.little_japanese")
        )
    return remarks


def _added_tokens(t: Texts, run: Run) -> list[str]:
    """What the strip starts with, though nobody typed it."""
    prompt, vocabulary = run.prompt, run.prompt.vocabulary
    remarks = [t("generate.added_start", token=vocabulary.pieces[token_id]) for token_id in run.prefix]
    if vocabulary.adds_space and prompt.text[:1].strip():
        remarks.append(t("generate.added_space"))
    return remarks
