"""All of a text's tokens as a file."""

import re
from typing import Any

from playground.problems import check_choice
from playground.tokens.tokens import Tokens
from playground.ui.framework.page import Page
from playground.ui.tabs.tokenizers.scene import TokenizersScene
from playground.ui.tabs.tokenizers.tokenized import tokenized
from playground.ui.widgets.export import bytes_cell, check_rows, csv_bytes, json_bytes, token_columns
from playground.ui.widgets.text_file import chosen_text


def as_csv(page: Page, scene: TokenizersScene, name: Any) -> TokenizersScene:
    tokens, columns = _table(page, scene, name)
    columns["text"] = [tokens.text[start:end] for start, end in tokens.offsets.tolist()]
    head = [page.t(f"tokenizers.column.{column}") for column in columns]
    page.download(_filename(page, name, "csv"), csv_bytes(head, zip(*columns.values(), strict=True)))
    return scene


def as_json(page: Page, scene: TokenizersScene, name: Any) -> TokenizersScene:
    tokens, columns = _table(page, scene, name)
    about = {"tokenizer": page.library.title(name), "text": tokens.text, "lossless": tokens.lossless}
    lists = dict(zip(("ids", "labels", "bytes", "starts", "ends"), columns.values(), strict=True))
    lists["tokens"] = [tokens.vocabulary.pieces[token_id] for token_id in tokens.ids]
    page.download(_filename(page, name, "json"), json_bytes(about | lists))
    return scene


def _table(page: Page, scene: TokenizersScene, name: Any) -> tuple[Tokens, dict[str, list[Any]]]:
    name = check_choice("tokenizers", name, scene.tokenizers)
    tokens = tokenized(page, name, chosen_text(page, scene), as_library=scene.as_library).tokens
    check_rows(len(tokens))
    return tokens, token_columns(tokens, len(tokens), bytes_cell)


def _filename(page: Page, name: str, suffix: str) -> str:
    stem = re.sub(r"\W+", "-", page.library.title(name)).strip("-")
    return f"tokens-{stem}.{suffix}"
