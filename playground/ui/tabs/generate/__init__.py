"""The Generate tab: a prompt's tokens, what may come next, and one step at a time."""

from playground.ui.framework.tab import Tab
from playground.ui.tabs.generate import actions
from playground.ui.tabs.generate.scene import GenerateScene
from playground.ui.tabs.generate.view import draw, preview

TAB = Tab(
    name="generate",
    scene=GenerateScene,
    opening=lambda library: {"prompt": library.t("generate.opening")},
    preview=preview,
    draw=draw,
    text_field="prompt",
    actions={
        "step": actions.step,
        "step_character": actions.step_character,
        "back": actions.back,
        "again": actions.again,
        "reset": actions.reset,
        "choose": actions.choose,
        "rewind": actions.rewind,
        "branch": actions.branch,
    },
)
