"""The sampler's settings in words, and as calls to other libraries."""

from playground.sampling.calls import calls
from playground.sampling.sampler import Sampler
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.scene import RARER_STAGES
from playground.ui.framework.texts import Texts


def stage_name(t: Texts, name: str) -> str:
    """As it reads inside a sentence."""
    return t(f"field.{name}").lower()


def rarer_in_force(t: Texts, sampler: Sampler) -> str:
    """The settings that apply though their controls may be out of sight: "Min-p 0.25"."""
    words = [
        f"{t(f'field.{stage.name}')} {value:g}" for stage, value in sampler.in_force(RARER_STAGES).items()
    ]
    if sampler.order != Sampler.order:
        words.append(t("sampler.order_of", library=sampler.order))
    if sampler.final_temperature is not None:
        words.append(f"{t('field.final_temperature')} {sampler.final_temperature:g}")
    return t("picker.and").join(words)


@part
def render_calls(canvas: Canvas, sampler: Sampler) -> None:
    t, rows = canvas.t, []
    for call in calls(sampler):
        names = [t.texts.get(f"calls.lacking.{name}") or stage_name(t, name) for name in call.lacks]
        lacks = t("calls.lacks", library=call.library, names=t("picker.and").join(names)) if names else ""
        rows.append({"library": call.library, "code": call.code, "lacks": lacks})
    canvas.render("calls", "controls.calls", rows=rows)
