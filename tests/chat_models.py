"""The tiny model with a chat template. The templates are our own, each with one habit of a real model's."""

import json

from tokenizers import AddedToken

from tests.standins import save_tiny_llama, unigram_tokenizer

TURNS = (
    "{{ bos_token }}{% for m in messages %}<turn>{{ m.role }}\n{{ BODY }}<end>\n{% endfor %}"
    "{% if add_generation_prompt %}<turn>assistant\n{% endif %}"
)
REASONING = (
    TURNS.replace("BODY", "m.content.split('</think>')[-1]")
    + "{% if add_generation_prompt and enable_thinking is false %}<think></think>{% endif %}"
)
"""As Qwen3: it drops earlier thinking, and thinks unless it is told not to."""
PREAMBLE = TURNS.replace(
    "BODY",
    "m.content if m.role != 'system' else "
    "'以下は、タスクを説明する指示です。要求を適切に満たす応答を書きなさい。'",
)
"""As llm-jp-3: it writes a fixed text in place of a system message, and only if there is one."""


def save_chat_model(parent, template, *, special_tags=False):
    """`special_tags` makes `<think>` and `</think>` special tokens, and not only added ones."""
    folder, tokenizer = save_tiny_llama(parent / "tiny-chat"), unigram_tokenizer()
    tokenizer.add_special_tokens(["<turn>", "<end>"])
    add = tokenizer.add_special_tokens if special_tags else tokenizer.add_tokens
    add([AddedToken(tag, normalized=False) for tag in ("<think>", "</think>")])
    tokenizer.save(str(folder / "tokenizer.json"))
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "bos_token": "<s>", "add_bos_token": True}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    if template:
        (folder / "chat_template.jinja").write_text(template, "utf-8")
    return folder
