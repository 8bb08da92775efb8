"""The Sampling tab: what temperature, top-k and top-p do, by experiment."""

from playground.ui.framework import tasks
from playground.ui.framework.tab import Tab
from playground.ui.tabs.sampling import examples, writing
from playground.ui.tabs.sampling.facts import FACTS
from playground.ui.tabs.sampling.scene import SamplingScene
from playground.ui.tabs.sampling.view import again, preview, render

TAB = Tab(
    name="sampling",
    scene=SamplingScene,
    opening=examples.opening,
    preview=preview,
    render=render,
    facts=FACTS,
    text_field="a_text",
    actions={
        "again": again,
        "write": writing.write,
        "stop": tasks.stop_action(writing.TASK),
        "open": writing.open_in_generate,
    },
)
