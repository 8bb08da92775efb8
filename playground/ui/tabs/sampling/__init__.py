"""The Sampling tab: what temperature, top-k and top-p do, by experiment."""

from playground.ui.framework.tab import Tab
from playground.ui.tabs.sampling import examples, writing
from playground.ui.tabs.sampling.scene import SamplingScene
from playground.ui.tabs.sampling.view import again, draw

TAB = Tab(
    name="sampling",
    scene=SamplingScene,
    opening=examples.opening,
    draw=draw,
    link_note=lambda scene: "press_write" * (scene.section == "continuations"),
    actions={"again": again, "write": writing.write, "stop": writing.stop, "open": writing.open_in_generate},
)
