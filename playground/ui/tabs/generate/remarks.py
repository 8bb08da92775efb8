"""The counts and remarks under the strip."""

from markupsafe import escape

from playground.generation.run import Run
from playground.resources import catalogue
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.page import Page
from playground.ui.widgets.remarks import prompt_remarks


@part
def draw_remarks(canvas: Canvas, run: Run, title: str, about: str) -> None:
    t, prompt = canvas.t, run.prompt
    data = prompt.text.encode() + prompt.vocabulary.join(run.chosen, at_start=not prompt.ids)
    characters = len(data.decode(errors="ignore"))
    counts = [
        t("count.characters", n=characters),
        t("count.bytes", n=len(data)),
        t("count.tokens", n=len(run.ids)),
    ]
    generated = t("generate.generated", n=len(run.chosen)) if run.chosen else ""

    remarks = []
    if run.ended:
        remarks.append(t("generate.ended"))
    if run.predictor.window and (outside := len(run.outside)):
        window = t("count.tokens", n=run.predictor.window)
        remarks.append(t("generate.outside", window=window, n=outside))
    if code := run.predictor.remark(run.context):
        # It comes and goes from step to step, and a line of its own would move the buttons.
        remarks[-1:] = [t.sentences([*remarks[-1:], t(f"remark.{code}")])]
    remarks += prompt_remarks(t, run)
    canvas.render("remarks", "generate.remarks", remarks=remarks, about=about)
    canvas.html("counts", escape(" · ".join(counts) + generated))
    canvas.flags(generated=bool(run.chosen), ended=run.ended)
    canvas.facts(
        model=title,
        characters=f"{characters:,}",
        bytes=f"{len(data):,}",
        tokens=f"{len(run.ids):,}",
        ids=" ".join(map(str, run.ids[:12])) + " …" * (len(run.ids) > 12),
    )


def about_model(page: Page, name: str) -> str:
    """One quiet line: why this model, and whether it suits Japanese."""
    t, host, lines = page.t, page.library.host, []
    if name == host.default_model and not host.settings.models:
        titles: dict[str, list[str]] = {}
        for other, problem in host.passed_over.items():
            why = f"why.{getattr(problem, 'code', '')}"
            titles.setdefault(why if why in t.texts else "why.other", []).append(page.library.title(other))
        reasons = [t(why, names=t("picker.and").join(names)) for why, names in titles.items()]
        lines.append(
            t(
                "generate.instead" if reasons else "generate.default",
                name=page.library.title(name),
                reasons=t("generate.and").join(reasons),
            )
        )
    if (entry := catalogue.MODELS.get(name)) and "ja" not in entry.languages:
        lines.append(t("generate.little_japanese"))
    return t.sentences(lines)
