"""Why a model may not be reading a text as it was typed."""

import regex

from playground.generation.run import Run
from playground.resources import catalogue
from playground.tokens.tokens import Tokens
from playground.ui.framework.texts import Texts

_JAPANESE = regex.compile(r"[\p{Hiragana}\p{Katakana}\p{Han}]")


def prompt_remarks(t: Texts, run: Run) -> list[str]:
    prompt, remarks = run.prompt, []
    if prompt.text.endswith(" ") and not run.chosen:
        remarks.append(t("generate.trailing_space"))
    if prompt.dropped:
        remarks.append(t("generate.dropped", n=prompt.dropped))
    elif prompt.unknowns:
        remarks.append(t("generate.unknown", n=prompt.unknowns))
    elif not prompt.lossless:
        remarks.append(t("generate.changed"))
    return remarks


def lacks_language(model: str, text: str) -> bool:
    """Whether the text has Japanese in it, and the catalogue says that the model writes none."""
    entry = catalogue.MODELS.get(model)
    return entry is not None and "ja" not in entry.languages and bool(_JAPANESE.search(text))


def has_added_space(tokens: Tokens) -> bool:
    """Whether the first token is only the space that SentencePiece puts before a text."""
    starts_with_space = len(tokens) > 0 and tokens.vocabulary.data[tokens.ids[0]] == b" "
    return starts_with_space and tokens.vocabulary.adds_space and not tokens.text[:1].isspace()
