"""What the commands share: common flags, errors on one line, tables, JSON and a progress bar."""

import argparse
import io
import json
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from tqdm import tqdm
from wcwidth import ljust, rjust, wcswidth

from playground.cli.wording import for_argparse, t, with_hint
from playground.problems import Problem
from playground.resources import catalogue
from playground.runtime.memory import exempt_from_collection
from playground.tokens.loading import load_tokenizer
from playground.tokens.tokenizer import Tokenizer


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str) -> None:
        vars(argparse)["_"] = for_argparse
        super().__init__(
            prog=f"token-playground {command}",
            usage=t(f"usage.{command}"),
            description=t(f"help.{command}"),
            epilog="\n  ".join([t("help.names"), *catalogue.LINEUP]),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        add = self.add_argument
        add("-t", "--tokenizer", action="append", required=True, metavar="NAME", help=t("help.tokenizer"))
        add("--json", action="store_true", help=t("help.json"))
        add("--encoding", metavar="NAME", help=t("help.encoding"))
        add("--progress", action=argparse.BooleanOptionalAction, help=t("help.progress"))

    def error(self, message: str) -> NoReturn:
        if "-t/--tokenizer" in message:  # The first mistake of every new user.
            message = t("shell.no_tokenizer")
        self.exit(2, f"{self.prog}: {t('shell.see_help', message=printable(message))}\n")


def run(command: Callable[[Sequence[str]], None], arguments: Sequence[str]) -> int:
    """The exit status."""
    try:
        command(arguments)
        sys.stdout.flush()
    except Problem as problem:
        print(f"token-playground: {printable(with_hint(problem))}", file=sys.stderr)
        if isinstance(readings := problem.values.get("readings"), dict):
            for encoding, line in readings.items():
                print(f"  --encoding {encoding:<12}  {printable(line)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # As after `| head`. Python would fail again as it flushes on leaving.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return 0


def load_tokenizers(names: Sequence[str]) -> list[Tokenizer]:
    with exempt_from_collection():  # Collecting would take a third of the time on a large vocabulary.
        tokenizers = [load_tokenizer(name) for name in dict.fromkeys(names)]
    for tokenizer in tokenizers:
        tokenizer.cache_words()
    return tokenizers


def progress_bar(total_bytes: int | None, shown: bool | None) -> Any:
    hidden = not (sys.stderr.isatty() if shown is None else shown)
    return tqdm(total=total_bytes, unit="B", unit_scale=True, leave=False, disable=hidden)


def escape_unwritable() -> None:
    """A character that the output's encoding lacks, as cp932 lacks emoji, is then written as an escape."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def printable(text: str) -> str:
    """On one line, with no control character that a terminal would obey."""
    return "".join(c if c.isprintable() or c in "\u3000\u200d" else ascii(c)[1:-1] for c in text)


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=not writes_unicode()))


def print_table(rows: Sequence[Sequence[str]], alignment: str) -> None:
    """`alignment` has `<` or `>` for each column."""
    columns = list(map(_aligned, zip(*rows, strict=True), alignment))
    print("\n".join("  ".join(row).rstrip(" ") for row in zip(*columns, strict=True)))


def _aligned(column: Sequence[str], alignment: str) -> list[str]:
    """A kanji is two columns wide. So are ① and the like where the encoding gives them two bytes."""
    encoding = sys.stdout.encoding or "utf-8"
    ambiguous = 2 if len("①".encode(encoding, "replace")) == 2 else 1
    written = {
        cell: printable(cell).encode(encoding, "backslashreplace").decode(encoding) for cell in set(column)
    }
    width = max(wcswidth(cell, ambiguous_width=ambiguous) for cell in written.values())
    pad = ljust if alignment == "<" else rjust
    padded = {cell: pad(text, width, ambiguous_width=ambiguous) for cell, text in written.items()}
    return [padded[cell] for cell in column]


def writes_unicode() -> bool:
    return (sys.stdout.encoding or "utf-8").lower().startswith("utf")
