"""The Generate tab: a prompt's tokens, what may come next, and one step at a time."""

from playground.ui.tab import Tab
from playground.ui.tabs.generate import moves
from playground.ui.tabs.generate.scene import GenerateScene
from playground.ui.tabs.generate.view import draw

TAB = Tab(
    name="generate",
    scene=GenerateScene,
    opening=lambda page: {"prompt": page.t("generate.opening")},
    draw=draw,
    actions={
        "step": moves.step,
        "step_character": moves.step_character,
        "back": moves.back,
        "again": moves.again,
        "reset": moves.reset,
        "choose": moves.choose,
        "rewind": moves.rewind,
        "branch": moves.branch,
    },
)
