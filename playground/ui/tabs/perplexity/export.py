"""Scores as files: each scored token's figures and, in JSON, the totals too."""

import math
from collections.abc import Callable
from typing import Any

from playground.analysis.scoring import Score
from playground.problems import Problem, check_choice
from playground.tokens.display.labels import hexadecimal
from playground.ui.framework.page import Page
from playground.ui.tabs.perplexity.scene import PerplexityScene
from playground.ui.tabs.perplexity.sides import Side, scorable
from playground.ui.widgets.export import bytes_cell, check_rows, csv_bytes, json_bytes, token_columns


def export(page: Page, scene: PerplexityScene, kind: object) -> PerplexityScene:
    check_choice("format", kind, ("csv", "json"))
    every = scorable(page, scene)
    sides = [side for side in every if side.score.count]
    if not sides:
        raise Problem("nothing_scored", "nothing has been scored yet")
    check_rows(sum(side.score.count for side in sides))
    name = "score" if all(side.score.complete for side in every) else "score-partial"
    page.download(f"{name}.{kind}", _csv(sides) if kind == "csv" else json_bytes([*map(_record, sides)]))
    return scene


def _columns(score: Score, write_bytes: Callable[[bytes], str]) -> dict[str, list[Any]]:
    return {
        "index": list(range(score.count)),
        **token_columns(score.tokens, score.count, write_bytes),
        "probability": [float(f"{p:.6g}") for p in score.probs.tolist()],
        "surprisal_bits": score.surprisal.round(6).tolist(),
        "entropy_bits": score.entropy.round(6).tolist(),
        "spelling_bits": score.spelling.tolist(),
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
