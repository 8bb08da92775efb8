"""Why a model may not be reading a prompt as it was meant."""

from playground.generation.run import Run
from playground.ui.framework.texts import Texts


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
