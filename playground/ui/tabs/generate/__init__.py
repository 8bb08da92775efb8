"""The Generate tab: the loop from a sentence through Read, Predict and Draw, one step at a time."""

from playground.ui.framework.tab import Tab
from playground.ui.tabs.generate import actions, chat
from playground.ui.tabs.generate.scene import GenerateScene
from playground.ui.tabs.generate.view import preview, render, settle
from playground.ui.tabs.generate.what_if import examples
from playground.ui.tabs.generate.what_if.view import FACTS

_FACTS = {
    "model": "The model's name.",
    **dict.fromkeys(("characters", "bytes", "tokens"), "The length of all that the model reads."),
    "ids": "The first twelve ids.",
    "written": "The generated text.",
    "continued": "The prompt's end and the generated text's start, on one line.",
    **dict.fromkeys(("guess", "guess_probability"), "The last typed guess, and the model's probability."),
    "own_tokens": "How many tokens spell what the visitor typed.",
    "wrapping_tokens": "How many the chat template, or the tokenizer, adds.",
    "vocabulary": "How many tokens get a probability.",
    **dict.fromkeys(("top_token", "top_probability"), "The likeliest next token, after temperature."),
    "entropy": "In bits.",
    **dict.fromkeys(("top_k_size", "top_k_mass"), "Top-k alone: its tokens, and their probability."),
    "nucleus_size": "Top-p alone.",
    "final_size": "How many tokens can be drawn.",
    "word_probability": "With `word`: the model's own probability that it comes next, as best spelled.",
    **dict.fromkeys(("top_character", "top_character_probability"), 'With `view = "character"`.'),
    **dict.fromkeys(("why_token", "why_probability"), "With `why_open`: the token that is explained."),
    **dict.fromkeys(("why_word", "why_without"), "The word that it needs most, and its probability without."),
    "why_finding": "All of that in a sentence.",
}

TAB = Tab(
    name="generate",
    scene=GenerateScene,
    opening=lambda library: {"prompt": library.t("generate.opening"), "message": library.t("chat.opening")},
    preview=preview,
    settle=settle,
    render=render,
    facts=_FACTS | FACTS,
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
        "send": chat.send,
        "return_to": chat.return_to,
        "what_if": examples.open_change,
        "ask_base": chat.ask_base,
    },
)
