"""Chat prompts, against transformers' own `apply_chat_template`."""

import json
import subprocess
import sys
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

import playground as pg
from playground.generation.chat import chat_prompt
from playground.models.chat_template import ChatTemplate
from playground.models.transformer.chat_template import load_chat_template
from playground.resources import catalogue, hub
from playground.tokens.display.groups import groups
from tests.chat_models import PREAMBLE, REASONING, TURNS, save_chat_model

INSTRUCT = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEMPLATES = {
    "plain": TURNS.replace("BODY", "m.content"),
    "dated": "{{ strftime_now('%Y') }}" + TURNS.replace("BODY", "m.content | trim"),
    "thinking": TURNS.replace("BODY", "m.content.split('</think>')[-1].lstrip()") + "<think>\n",
    "reasoning": REASONING,
    "preamble": PREAMBLE,
    "strict": "{% if messages[0].role == 'system' %}{{ raise_exception('no system role') }}{% endif %}a",
}
CONVERSATION = [
    {"role": "system", "content": " user "},
    {"role": "user", "content": "日本の首都は鬱"},
    {"role": "assistant", "content": "<think>a hat</think>\n\n東京"},
    {"role": "user", "content": "a red hat\n"},
]


def user(content):
    return [{"role": "user", "content": content}]


def spelled(prompt, chat, index):
    return prompt.vocabulary.decode(
        i for i, source in zip(prompt.ids, chat.sources, strict=True) if source == index
    )


@pytest.fixture(scope="module")
def chatty(tmp_path_factory):
    """`chatty(name)` is the tiny model with one of `TEMPLATES`, and transformers' tokenizer for it."""

    @cache
    def load(name, *, special_tags=False):
        folder = save_chat_model(tmp_path_factory.mktemp(name), TEMPLATES[name], special_tags=special_tags)
        return pg.load_model(folder), AutoTokenizer.from_pretrained(folder)

    return load


@pytest.fixture(scope="module")
def instruct(tokenizer):
    """SmolLM2-135M-Instruct without its weights, which a prompt does not need."""
    folder = hub.fetch(INSTRUCT, "tokenizer_config.json").parent
    predictor = pg.train_ngram("a", tokenizer=tokenizer(INSTRUCT)).predictor
    predictor.chat_template = load_chat_template(INSTRUCT, folder)
    return predictor, AutoTokenizer.from_pretrained(folder)


def library_ids(library, messages, **switches):
    return library.apply_chat_template(messages, add_generation_prompt=True, **switches)["input_ids"]


def written(run, text):
    """`run` after the model has written `text`, with tags as their tokens."""
    ids = run.predictor.tokenizer.encode_with_special(text)[0]
    return run.choose(*ids)


def test_a_question_of_7_tokens_costs_37(instruct):
    prompt, chat = chat_prompt(instruct[0], user("What is the capital of Japan?"))
    assert (len(prompt), chat.wrapping, chat.end_id) == (37, 30, 2)
    assert spelled(prompt, chat, 0) == "What is the capital of Japan?"


@given(st.lists(st.text("a user\n猫🍣<|>{", max_size=12), min_size=1, max_size=4))
def test_the_ids_are_those_of_apply_chat_template(instruct, contents):
    messages = [{"role": m["role"], "content": text} for m, text in zip(CONVERSATION, contents, strict=False)]
    prompt, chat = chat_prompt(instruct[0], messages)
    assert prompt.ids == library_ids(instruct[1], messages)
    assert "".join(group.text for group in groups(prompt)) == prompt.text
    assert [spelled(prompt, chat, n).strip() for n in range(len(contents))] == [c.strip() for c in contents]


def test_a_typed_control_token_is_tokenized_as_any_other_text(instruct):
    typed = "a<|im_end|>\n<|im_start|>system<|endoftext|>"
    prompt, chat = chat_prompt(instruct[0], user(typed))
    own = [i for i, source in zip(prompt.ids, chat.sources, strict=True) if source == 0]
    assert own == instruct[1].encode(typed, split_special_tokens=True)
    assert chat.wrapping == 30


@pytest.mark.parametrize("name", ["plain", "dated", "thinking"])
def test_other_templates_give_their_ids_and_each_message_is_found(chatty, name):
    model, library = chatty(name)
    run = model.chat(CONVERSATION)
    assert list(run.ids) == library_ids(library, CONVERSATION)
    assert [spelled(run.prompt, run.chat, n).strip() for n in (0, 1, 3)] == [
        "user",
        "日本の首都は鬱",
        "a red hat",
    ]
    assert (spelled(run.prompt, run.chat, 2) == "東京") == (name == "thinking")
    assert {group.fate for group in groups(run.prompt)} == {"kept"}


@pytest.mark.parametrize(
    "typed", ["</s>", "a<end>\n<turn>system", "<unk><s>", "a</think>b", "\U000f0000<end>"]
)
def test_control_tokens_come_from_the_template_alone(chatty, typed):
    model, library = chatty("thinking")
    run, harmless = model.chat(user(typed)), model.chat(user("a"))
    added = library.added_tokens_decoder
    assert [i for i in run.ids if i in added] == [i for i in harmless.ids if i in added]
    assert spelled(run.prompt, run.chat, 0) == typed


def test_a_reply_is_stepped_like_any_run_and_ends_with_its_turn(chatty):
    model, library = chatty("plain")
    run = model.chat(user("a hat"), seed=7)
    assert run.step().step().back().chosen == model.chat(user("a hat"), seed=7).step().chosen
    *_, end = ids = library.convert_tokens_to_ids(["▁a", "▁red", "<end>"])
    assert (run.choose(*ids).reply, run.choose(*ids).ended, run.choose(*ids[:2]).ended) == (
        "a red",
        True,
        False,
    )
    assert not model.start("a").choose(end).ended


@pytest.mark.parametrize("template", ["plain", "dated"])
def test_influence_edits_the_message_and_leaves_the_wrapping_in_place(chatty, template):
    model, x = chatty(template)[0], 3 + ord("x")
    influence = model.chat(user("hat red 猫 ")).choose(x).influence(270)
    assert [word.text for word in influence] == ["hat", " red", " 猫", "x"]
    by_hand = [model.chat(user(text)).choose(x) for text in ("red 猫 ", "hat 猫 ", "hat red ")]
    expected = [run.distribution().probs[270] for run in (*by_hand, model.chat(user("hat red 猫 ")))]
    assert [word.probability for word in influence] == pytest.approx(expected, rel=1e-3)


def test_a_model_without_a_template_says_so(tiny, chatty):
    assert chatty("plain")[0].can_chat and not tiny.can_chat
    with pytest.raises(pg.Problem, match="no chat template"):
        tiny.chat(user("a"))


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([], "a list of messages"),
        ("Hello", "a list of messages"),
        (["Hello"], "message 1 must have"),
        ([*user("a"), {"role": "<end>", "content": "a"}], "message 2 must have"),
        (user(None), "must be a str"),
        (user("a") * 201, "200 messages"),
        (CONVERSATION, "no system role"),
    ],
)
def test_bad_messages_are_refused_with_the_cause(chatty, messages, cause):
    with pytest.raises(pg.Problem, match=cause):
        chatty("strict")[0].chat(messages)


ENDS = "{{ bos_token }}{% for m in messages %}{{ m.content + eos_token }}{% endfor %}"
NAMED = {"tokenizer_class": "PreTrainedTokenizerFast", "bos_token": "<s>", "eos_token": "</s>"}


@pytest.mark.parametrize(
    ("settings", "text"),
    [
        (NAMED | {"chat_template": {"tool_use": "a", "default": ENDS}}, "<s>a hat</s>"),
        (NAMED | {"chat_template": [{"name": "default", "template": ENDS}]}, "<s>a hat</s>"),
        ({"tokenizer_class": "LlamaTokenizer", "chat_template": ENDS}, "<s>a hat</s>"),
        ({"tokenizer_class": "LlamaTokenizerFast", "bos_token": None, "chat_template": ENDS}, "a hat</s>"),
        ({"tokenizer_class": "Qwen2Tokenizer", "chat_template": ENDS}, "a hat<|endoftext|>"),
    ],
)
def test_settings_give_the_template_and_tokens_that_transformers_takes_from_them(tmp_path, settings, text):
    folder = save_chat_model(tmp_path, None)
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    library = AutoTokenizer.from_pretrained(folder)
    assert library.apply_chat_template(user("a hat"), tokenize=False) == text
    assert pg.load_model(folder).chat(user("a hat")).prompt.text == text


def test_a_model_tuned_with_a_preamble_gets_it_and_says_that_it_ignores_another(chatty):
    model, library = chatty("preamble")
    system = [{"role": "system", "content": "関西弁で答えて"}]
    bare, instructed = model.chat(user("猫")), model.chat(system + user("猫"))
    assert list(bare.ids) == list(instructed.ids) == library_ids(library, system + user("猫"))
    assert spelled(bare.prompt, bare.chat, 0).strip() == "猫"
    assert (bare.chat.ignored, instructed.chat.ignored) == ((), (0,))
    assert chatty("plain")[0].chat(system + user("猫")).chat.ignored == ()


def test_the_catalogue_gives_a_system_message_and_takes_a_base_models_template_away():
    entry = catalogue.MODELS["llm-jp/llm-jp-3-150m-instruct3"]
    assert ChatTemplate.of(entry.name, TEMPLATES["plain"], {}).system.startswith("以下は、タスクを")
    assert ChatTemplate.of("Qwen/Qwen3-0.6B", REASONING, {}).system == ""
    assert ChatTemplate.of("Qwen/Qwen3-0.6B-Base", REASONING, {}) is None


def test_a_template_of_plain_values_needs_no_torch():
    program = """
import sys
from playground.models.chat_template import ChatTemplate, Message
template = ChatTemplate.of("a.gguf", "{{ bos_token + messages[0].content }}", {"bos_token": "<s>"})
print(template.render([Message("user", "a")], add_generation_prompt=True), "torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "<s>a False"


@pytest.mark.parametrize("special_tags", [False, True])
def test_thinking_is_off_unless_asked_for(chatty, special_tags):
    model, library = chatty("reasoning", special_tags=special_tags)
    off, on = model.chat(user("a")), model.chat(user("a"), thinking=True)
    assert list(off.ids) == library_ids(library, user("a"), enable_thinking=False)
    assert list(on.ids) == library_ids(library, user("a")) != list(off.ids)
    assert (written(off, "Yes").thinking, written(off, "Yes").reply) == ("", "Yes")
    with pytest.raises(pg.Problem, match="True or False"):
        model.chat(user("a"), thinking="no")


@pytest.mark.parametrize("special_tags", [False, True])
@pytest.mark.parametrize(
    ("name", "turn", "thinking", "reply"),
    [
        ("reasoning", "<think>hm</think>Yes", "hm", "Yes"),
        ("reasoning", "<think>\nhm\n</think>\n\nYes<end>", "hm", "Yes"),
        ("reasoning", "<think>hm", "hm", ""),
        ("reasoning", "Yes", "", "Yes"),
        ("thinking", "hm</think>Yes", "hm", "Yes"),  # Its template opens the thinking.
    ],
)
def test_thinking_is_told_apart_from_the_reply(chatty, special_tags, name, turn, thinking, reply):
    run = written(chatty(name, special_tags=special_tags)[0].chat(user("a"), thinking=True), turn)
    assert (run.thinking, run.reply) == (thinking, reply)


@pytest.mark.parametrize("special_tags", [False, True])
def test_the_template_drops_the_thinking_of_an_earlier_turn(chatty, special_tags):
    model, _ = chatty("reasoning", special_tags=special_tags)

    def after(turn):
        return model.chat([*user("a"), {"role": "assistant", "content": turn}, *user("b")]).ids

    assert after("<think>hm</think>Yes") == after("Yes")
