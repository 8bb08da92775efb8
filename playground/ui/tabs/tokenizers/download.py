"""All of a text's tokens as a file."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from playground.runtime import work
from playground.tokens.display.labels import plain
from playground.tokens.tokens import Tokens
from playground.ui.framework.page import Page
from playground.ui.tabs.tokenizers.lineup import check_member
from playground.ui.tabs.tokenizers.scene import TokenizersScene
from playground.ui.tabs.tokenizers.tokenized import tokenized
from playground.ui.widgets.export import bytes_cell, check_rows, csv_bytes, json_bytes
from playground.ui.widgets.text_file import chosen_text

_COLUMNS = ("id", "token", "bytes", "start", "end", "text")
_ROWS_AT_A_TIME = 5_000


def as_csv(page: Page, scene: TokenizersScene, name: Any) -> TokenizersScene:
    head = [page.t(f"tokenizers.column.{column}") for column in _COLUMNS]
    data = csv_bytes(head, _rows(_tokens(page, scene, name)))
    page.download(_filename(page, name, "csv"), data)
    return scene


def as_json(page: Page, scene: TokenizersScene, name: Any) -> TokenizersScene:
    tokens = _tokens(page, scene, name)
    about = {"tokenizer": page.library.title(name), "text": tokens.text, "lossless": tokens.lossless}
    columns: dict[str, list[object]] = {key: [] for key in ("ids", "labels", "bytes", "starts", "ends")}
    for *cells, _ in _rows(tokens):
        for column, cell in zip(columns.values(), cells, strict=True):
            column.append(cell)
    columns["tokens"] = [tokens.vocabulary.pieces[token_id] for token_id in tokens.ids]
    page.download(_filename(page, name, "json"), json_bytes(about | columns))
    return scene


def _tokens(page: Page, scene: TokenizersScene, name: Any) -> Tokens:
    text = chosen_text(page, scene)
    tokens = tokenized(page, check_member(scene, name), text, as_library=scene.as_library).tokens
    check_rows(len(tokens))
    return tokens


def _rows(tokens: Tokens) -> Iterator[tuple[object, ...]]:
    vocabulary, text = tokens.vocabulary, tokens.text

    @cache
    def about(token_id: int, at_start: bool) -> tuple[int, str, str]:
        data = vocabulary.join([token_id], at_start=at_start)
        return token_id, plain(vocabulary.label(token_id)), bytes_cell(data)

    for first in range(0, len(tokens), _ROWS_AT_A_TIME):
        work.checkpoint()
        offsets = tokens.offsets[first : first + _ROWS_AT_A_TIME].tolist()
        for index, (start, end) in enumerate(offsets, first):
            yield *about(tokens.ids[index], index == 0), start, end, text[start:end]


def _filename(page: Page, name: str, suffix: str) -> str:
    stem = re.sub(r"\W+", "-", page.library.title(name)).strip("-")
    return f"tokens-{stem}.{suffix}"
