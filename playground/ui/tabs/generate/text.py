"""The strip of the Generate tab, and the remarks under it."""

from markupsafe import Markup, escape

from playground import catalogue
from playground.generation import Run
from playground.tokens.groups import cuts, group_start, groups
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Tokens
from playground.ui.charts import Action
from playground.ui.page import Page
from playground.ui.tabs.generate.odds import odds
from playground.ui.widgets import strip
from playground.ui.widgets.strip import Extra
from playground.ui.words import percent, precise

_MOST_PROMPT_TOKENS = 1500
_OUTSIDE, _INSIDE = Extra(classes="outside"), Extra()


def draw_prompt(page: Page, tokenizer: Tokenizer, prompt: Tokens, window_start: int = 0) -> None:
    """Of a very long prompt only the end is drawn; the rest is far outside the window anyway."""
    t, prefix = page.t, tokenizer.prefix_ids
    hidden = max(0, min(len(prompt) - _MOST_PROMPT_TOKENS, window_start - len(prefix)))
    shown = list(cuts(prompt, group_start(prompt, int(prompt.offsets[hidden, 0])) if hidden else 0))
    if hidden:
        cards = [t.render("generate.earlier", n=shown[0].first + len(prefix))]
    else:
        added = Extra(note=t("strip.added"), classes="outside" * bool(window_start))
        cards = [strip.special_card(t, prompt.vocabulary, token_id, added) for token_id in prefix]
    first_inside = window_start - len(prefix)
    page.html(
        "prompt",
        cards
        + strip.clipped_cards(t, prompt, shown, lambda index: _OUTSIDE if index < first_inside else _INSIDE),
    )


def draw_generated(page: Page, run: Run) -> None:
    t, probabilities = page.t, odds(run)
    first_inside = run.predictor.window_start(len(run.ids)) - len(run.ids) + len(run.chosen)

    def extra(index: int) -> Extra:
        hint = t("strip.had", probability=precise(probabilities[index]))
        return Extra(
            percent(probabilities[index]), hint, Action("rewind", index), "outside" * (index < first_inside)
        )

    cards: list[Markup] = strip.cards(t, groups(run.continuation), extra, shift=len(run.prompt))
    if not run.ids:
        cards = [
            strip.special_card(t, run.prompt.vocabulary, run.predictor.empty_id, Extra(t("strip.start")))
        ]
    page.html("generated", cards)


def draw_remarks(page: Page, run: Run, name: str) -> None:
    t, prompt = page.t, run.prompt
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
    if run.predictor.window and (outside := run.predictor.window_start(len(run.ids))):
        window = t("count.tokens", n=run.predictor.window)
        remarks.append(t("generate.outside", window=window, n=outside))
    if code := run.predictor.remark(run.predictor.context(run.ids)):
        # It comes and goes from step to step, and a line of its own would move the buttons.
        remarks[-1:] = [t.sentences([*remarks[-1:], t(f"remark.{code}")])]
    if prompt.text.endswith(" ") and not run.chosen:
        remarks.append(t("generate.trailing_space"))
    if prompt.dropped:
        remarks.append(t("generate.dropped", n=prompt.dropped))
    elif prompt.unknowns:
        remarks.append(t("generate.unknown", n=prompt.unknowns))
    elif not prompt.lossless:
        remarks.append(t("generate.changed"))
    page.render("remarks", "generate.remarks", remarks=remarks, about=_about(page, name))
    page.html("counts", escape(" · ".join(counts) + generated))
    page.flags(generated=bool(run.chosen), ended=run.ended)
    page.facts(
        model=page.title(name),
        characters=f"{characters:,}",
        bytes=f"{len(data):,}",
        tokens=f"{len(run.ids):,}",
        ids=" ".join(map(str, run.ids[:12])) + " …" * (len(run.ids) > 12),
    )


def _about(page: Page, name: str) -> str:
    """One quiet line: why this model, and whether it suits Japanese."""
    t, host, lines = page.t, page.host, []
    if name == host.default_model and not host.settings.models:
        titles: dict[str, list[str]] = {}
        for other, problem in host.passed_over.items():
            why = f"why.{getattr(problem, 'code', '')}"
            titles.setdefault(why if why in t.texts else "why.other", []).append(page.title(other))
        reasons = [t(why, names=t("picker.and").join(names)) for why, names in titles.items()]
        lines.append(
            t(
                "generate.instead" if reasons else "generate.default",
                name=page.title(name),
                reasons=t("generate.and").join(reasons),
            )
        )
    if (entry := catalogue.MODELS.get(name)) and "ja" not in entry.languages:
        lines.append(t("generate.little_japanese"))
    return t.sentences(lines)
