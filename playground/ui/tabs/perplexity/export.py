"""Scores as files: each scored token's figures and, in JSON, the totals too."""

import math
from collections.abc import Callable
from typing import Any

from playground.analysis.scoring import Score
from playground.problems import Problem
from playground.runtime import work
from playground.tokens.display.labels import hexadecimal, plain
from playground.ui.framework.page import Page
from playground.ui.tabs.perplexity.scene import PerplexityScene
from playground.ui.tabs.perplexity.sides import Side, scorable
from playground.ui.widgets.export import bytes_cell, check_rows, csv_bytes, json_bytes


def export(page: Page, scene: PerplexityScene, kind: object) -> PerplexityScene:
    if kind not in ("csv", "json"):
        raise Problem("bad_value", "the format is csv or json", name="format", value=kind)
    every = scorable(page, scene)
    sides = [side for side in every if side.score.count]
    if not sides:
        raise Problem("nothing_scored", "nothing has been scored yet")
    check_rows(sum(side.score.count for side in sides))
    name = "score" if all(side.score.complete for side in every) else "score-partial"
    page.download(f"{name}.{kind}", _csv(sides) if kind == "csv" else json_bytes([*map(_record, sides)]))
    return scene


def _columns(score: Score, write_bytes: Callable[[bytes], str]) -> dict[str, list[Any]]:
    work.checkpoint()
    ids, vocabulary = score.tokens.ids[: score.count], score.tokens.vocabulary
    labels = {token_id: plain(vocabulary.label(token_id)) for token_id in set(ids)}
    data = {token_id: write_bytes(vocabulary.data[token_id]) for token_id in labels}
    starts, ends = score.tokens.offsets[: score.count].T.tolist()
    return {
        "index": list(range(score.count)),
        "id": ids,
        "token": [labels[token_id] for token_id in ids],
        "bytes": [data[token_id] for token_id in ids],
        "start": starts,
        "end": ends,
        "probability": [float(f"{p:.6g}") for p in score.probs.tolist()],
        "surprisal_bits": score.surprisal.round(6).tolist(),
        "entropy_bits": score.entropy.round(6).tolist(),
    }


def _csv(sides: list[Side]) -> bytes:
    tables = [(side, _columns(side.score, bytes_cell)) for side in sides]
    rows = (
        (side.letter.upper(), side.title, side.score.window, *row)
        for side, columns in tables
        for row in zip(*columns.values(), strict=True)
    )
    return csv_bytes(["side", "model", "window", *tables[0][1]], rows)


def _record(side: Side) -> dict[str, Any]:
    score, columns = side.score, _columns(side.score, hexadecimal)
    columns["surprisal_bits"] = [None if math.isinf(bits) else bits for bits in columns["surprisal_bits"]]
    return {
        "side": side.letter.upper(),
        "model": side.title,
        "window": score.window,
        "start_token": score.start_token,
        "text": score.text,
        "complete": score.complete,
        "lossless": score.tokens.lossless,
        **score.totals(),
        "impossible": score.impossible,
        "tokens": columns,
    }
