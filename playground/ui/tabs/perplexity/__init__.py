"""The Perplexity tab: how surprised a model is by a text, token by token and in all."""

from functools import partial

from playground.ui.framework import tasks
from playground.ui.framework.tab import Tab
from playground.ui.tabs.perplexity import actions, export
from playground.ui.tabs.perplexity.scene import PerplexityScene
from playground.ui.tabs.perplexity.sides import fact_name
from playground.ui.tabs.perplexity.view import render, render_pickers

_SIDE_FACTS = {
    "model": "the model's name",
    "window": "the window, in tokens",
    "tokens": "the number of tokens, the start token aside",
    "characters": "the number of characters",
    "bytes": "the number of UTF-8 bytes",
    "probability": "the probability of the whole text",
    "total_bits": "the sum of the surprisals, and 8 bits a byte of unknown or dropped text",
    "cross_entropy": "the mean surprisal",
    "perplexity": "2 to the power of the cross-entropy",
    "bits_per_character": "total bits ÷ characters",
    "bits_per_byte": "total bits ÷ bytes",
    "model_bytes": "the size that the model could compress the text to",
    "gzip_bytes": "the size that gzip compresses it to",
}
_FACTS = {
    **{fact_name("a", name): f"Side A: {meaning}" for name, meaning in _SIDE_FACTS.items()},
    **{fact_name("b", name): f"As `{name}`, for side B" for name in _SIDE_FACTS},
    "verdict": "The conclusion of a comparison, as a sentence",
    "token": "The token being explained",
    "token_probability": "Its probability",
    "token_bits": "Its surprisal",
    "token_rank": "Its rank among the model's candidates",
    "token_entropy": "The entropy of those candidates, in bits",
    "expected_token": "The likeliest token in its place",
}

TAB = Tab(
    name="perplexity",
    scene=PerplexityScene,
    opening=lambda library: {
        "text": library.t("perplexity.opening"),
        "text_b": library.t("perplexity.opening_b"),
    },
    preview=render_pickers,
    settle=lambda page, scene: actions.turn(page, scene, 0) if scene.page > 1 else scene,
    render=render,
    facts=_FACTS,
    text_field="text",
    actions={
        "score": actions.score,
        "stop": tasks.stop_action("score a", "score b"),
        "turn": actions.turn,
        "inspect_a": partial(actions.inspect, "a"),
        "inspect_b": partial(actions.inspect, "b"),
        "export": export.export,
    },
)
