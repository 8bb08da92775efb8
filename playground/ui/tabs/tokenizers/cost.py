"""What a language costs: tokens relative to English, by language and tokenizer."""

from functools import partial

from playground.corpus import passages
from playground.tokens.costs import Cost, costs
from playground.tokens.tokenizer import Tokenizer
from playground.ui.framework.cache import cached
from playground.ui.framework.loading import as_loaded
from playground.ui.framework.page import Page
from playground.ui.tabs.tokenizers.cost_chart import Series, cost_chart
from playground.ui.tabs.tokenizers.lineup import facts_at
from playground.ui.tabs.tokenizers.scene import TokenizersScene

_OWN = ""
"""In place of a language code: the visitor's own text."""


def render(page: Page, scene: TokenizersScene) -> None:
    options = [(code, _language(page, code)) for code in _translations()]
    page.render("languages", "controls.options", options=options, chosen=scene.language)
    page.render(
        "passage", "costs.passage", passages={code: passages()[code] for code in ("en", scene.language)}
    )
    series: dict[int, Series] = {}
    missing: dict[int, tuple[str, str | None]] = {}
    _render_figures(page, scene, [], [])
    for place, outcome in as_loaded(page, scene.tokenizers, partial(_costs, page, scene)):
        name = scene.tokenizers[place]
        if isinstance(outcome, dict):
            series[place] = Series(place, page.library.title(name), outcome)
            missing.pop(place, None)
        else:
            missing[place] = page.library.title(name), page.t.problem(outcome) if outcome else None
        _render_figures(page, scene, [series[n] for n in sorted(series)], list(missing.values()))


def _costs(page: Page, scene: TokenizersScene, name: str) -> dict[str, Cost]:
    tokenizer = page.library.tokenizer(name)
    if scene.own_pair:
        return {_OWN: costs(tokenizer, scene.reference, scene.translation)[0]}
    return _passage_costs(tokenizer)


@cached(lambda found: 20_000 * len(found))
def _passage_costs(tokenizer: Tokenizer) -> dict[str, Cost]:
    texts = {code: passage.text for code, passage in passages().items()}
    return dict(zip(texts, costs(tokenizer, texts["en"], *texts.values()), strict=True))


def _render_figures(
    page: Page, scene: TokenizersScene, series: list[Series], missing: list[tuple[str, str | None]]
) -> None:
    code = _OWN if scene.own_pair else scene.language
    rows = [(one.title, one.costs[code]) for one in series]
    fair = sorted((row for row in rows if not row[1].flattered), key=lambda row: -row[1].ratio)
    languages = {each: _language(page, each) for each in ([_OWN] if scene.own_pair else _translations())}
    page.chart("costs", cost_chart(page, languages, code, series) if series else None)
    page.render(
        "cost",
        "costs.headline",
        fair=fair,
        has_rows=bool(rows),
        missing=missing,
        language=_language(page, code),
        reference=page.t("costs.first") if scene.own_pair else _language(page, "en"),
    )
    any_flattered = any(cost.flattered for one in series for cost in one.costs.values())
    page.text("cost-notes", page.t("costs.flattered") if any_flattered else "")
    for one in series:
        ratio = one.costs[code].ratio
        facts_at(page, one.place, name=one.title, ratio=f"{ratio:.2f}", window=f"{1 / ratio:.0%}")


def _translations() -> list[str]:
    return [code for code in passages() if code != "en"]


def _language(page: Page, code: str) -> str:
    return page.t(f"costs.language.{code}") if code else page.t("costs.second")
