"""Which tokenizer suits a corpus, in words, for the page and the shell."""

from playground.analysis.comparison import Comparison
from playground.ui.framework.formats import percent
from playground.ui.framework.texts import Texts


def verdict(t: Texts, comparison: Comparison, titles: list[str]) -> list[str]:
    named = list(zip(titles, comparison.usages, strict=True))
    title, fewest = min(named, key=lambda each: each[1].tokens)
    lost = t("count.characters", n=fewest.lost_characters)
    if (cheapest := comparison.cheapest) is None:
        return [t("corpus.all_lose", name=title, lost=lost)]
    names = t("picker.and").join(title for title, usage in named if comparison.is_cheapest(usage))
    sentences = [t("corpus.cheapest", names=names, tokens=t("count.tokens", n=cheapest.tokens))]
    if fewest.tokens < cheapest.tokens:
        saving = percent(1 - fewest.tokens / cheapest.tokens)
        sentences.append(t("corpus.fewer", name=title, saving=saving, lost=lost))
    return sentences
