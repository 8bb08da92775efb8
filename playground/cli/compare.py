"""`token-playground compare`: which tokenizer suits a corpus."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import asdict
from itertools import combinations
from typing import get_args

from playground.analysis.comparison import CONTEXT_LIMIT, Comparing, Comparison
from playground.analysis.usage import CostlyCharacter, LostCharacter
from playground.cli import terminal
from playground.cli.wording import t, worded
from playground.problems import check_whole
from playground.resources.documents.reading import Documents, Format, Source, Unit, read_documents
from playground.resources.files import known_as
from playground.tokens.display.labels import label_text, plain

_CHARACTERS_SHOWN = 5
_DIFFERENCES_SHOWN = 5
_EXCERPT_SHOWN = 24
_FIRST_DOCUMENT_SHOWN = 60
_FIELDS_SHOWN = 20
_CHARACTERS_IN_JSON = 100
_EXCERPT_IN_JSON = 200
_COLUMNS = {
    "name": "",
    "tokens": ",",
    "characters_per_token": ".2f",
    "median": ",.1f",
    "percentile_95": ",.1f",
    "share_over_limit": ".2%",
    "split_characters": ",",
    "unknowns": ",",
    "lost_characters": ",",
}
"""Each with its format."""


def main(arguments: Sequence[str]) -> None:
    given = _parser().parse_intermixed_args(arguments)
    check_whole("--context-limit", given.context_limit, 1)
    documents = read_documents(
        *((t("standard_input"), sys.stdin.buffer) if file == "-" else file for file in given.files),
        field=given.field,
        format=given.format,
        encoding=given.encoding,
        unit=given.unit,
        header=not given.no_header,
        skip_bad_rows=given.skip_bad_rows,
        strip_aozora=given.strip_aozora,
    )
    comparing = Comparing(terminal.load_tokenizers(given.tokenizer), documents)
    with terminal.progress_bar(documents.size, given.progress) as bar:
        for comparison in comparing:  # noqa: B007 (the last one is the result)
            bar.update(documents.bytes_read - bar.n)
    for source in documents.sources:
        for problem in source.bad_rows:
            print(terminal.printable(t("file.skipped_row", problem=worded(problem))), file=sys.stderr)
    if given.json:
        terminal.print_json(_as_json(comparison, documents, given.context_limit))
        return
    for source in documents.sources:
        print(terminal.printable(_described(source, given.unit)))
        rows = [["", f"{each.line}:", _excerpt(each.text, _FIRST_DOCUMENT_SHOWN)] for each in source.first]
        terminal.print_table(rows, "<><")
    if any(source.is_aozora for source in documents.sources):
        print(t("file.without_markup" if given.strip_aozora else "file.with_markup"))
    _print_figures(comparison, given.context_limit)
    _print_costly(comparison)
    _print_lost(comparison)
    _print_differences(comparison)


def _parser() -> argparse.ArgumentParser:
    parser = terminal.Parser("compare")
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help=t("help.files"))
    add("--field", metavar="NAME", help=t("help.field"))
    add("--format", choices=get_args(Format), help=t("help.format"))
    add("--unit", choices=get_args(Unit), default="line", help=t("help.unit"))
    add("--no-header", action="store_true", help=t("help.no_header"))
    add("--skip-bad-rows", action="store_true", help=t("help.skip_bad_rows"))
    add("--strip-aozora", action="store_true", help=t("help.strip_aozora"))
    about_limit = t("help.context_limit", limit=CONTEXT_LIMIT)
    add("--context-limit", type=int, default=CONTEXT_LIMIT, metavar="TOKENS", help=about_limit)
    return parser


def _as_json(comparison: Comparison, documents: Documents, context_limit: int) -> dict[str, object]:
    usages, cheapest = comparison.usages, comparison.cheapest
    about = ("name", "format", "encoding", "field", "guessed", "fields", "documents", "skipped", "is_aozora")
    return {
        "tokenizers": [
            {
                **row,
                "loses_nothing": usage.loses_nothing,
                "costly": [asdict(each) for each in usage.costly[:_CHARACTERS_IN_JSON]],
                "lost": [asdict(each) for each in usage.lost[:_CHARACTERS_IN_JSON]],
            }
            for usage, row in zip(usages, comparison.rows(context_limit), strict=True)
        ],
        "cheapest": cheapest.name if cheapest else None,
        "context_limit": context_limit,
        "files": [
            {key: getattr(source, key) for key in about}
            | {"first": [{"line": each.line, "excerpt": each.text} for each in source.first]}
            | {"bad_rows": [{"line": bad.values["line"], "message": str(bad)} for bad in source.bad_rows]}
            for source in documents.sources
        ],
        "differences": [
            {
                "tokenizers": [usages[n].name for n in pair],
                "documents": [
                    {
                        "file": each.document.file,
                        "line": each.document.line,
                        "tokens": [each.tokens[n] for n in pair],
                        "excerpt": each.document.text[:_EXCERPT_IN_JSON],
                    }
                    for each in comparison.differences(*pair)
                ],
            }
            for pair in combinations(range(len(usages)), 2)
        ],
    }


def _described(source: Source, unit: Unit) -> str:
    kind = t(f"file.{unit}") if source.format == "text" else source.format.upper()
    parts = [kind, known_as(source.encoding)]
    if source.field:
        others = t("comma").join(source.fields[1 : _FIELDS_SHOWN + 1]) + (
            "..." if source.fields[_FIELDS_SHOWN + 1 :] else ""
        )
        key = "field" if not source.guessed else "guessed_field" if others else "only_field"
        parts.append(t(f"file.{key}", field=source.field, others=others))
    parts.append(t("count.documents", n=source.documents))
    if source.skipped:
        parts.append(t("file.skipped", n=source.skipped))
    if source.is_aozora:
        parts.append(t("file.aozora"))
    return f"{source.name}: {t('comma').join(parts)}"


def _print_figures(comparison: Comparison, context_limit: int) -> None:
    sizes = t("count.documents", n=comparison.documents), t("count.characters", n=comparison.characters)
    print(f"\n{t('comma').join(sizes)}")
    header = [t(f"column.{key}", limit=context_limit) for key in _COLUMNS]
    rows = [[format(row[key], _COLUMNS[key]) for key in _COLUMNS] for row in comparison.rows(context_limit)]
    terminal.print_table([header, *rows], "<>>>>>>>>")
    print(t("compare.legend", limit=context_limit))
    if len(comparison.usages) > 1:
        print("", *map(terminal.printable, _verdict(comparison)), sep="\n")


def _verdict(comparison: Comparison) -> list[str]:
    cheapest, fewest = comparison.cheapest, min(comparison.usages, key=lambda usage: usage.tokens)
    if cheapest is None:
        return [t("compare.all_lose")]
    equals = [usage.name for usage in comparison.usages if comparison.is_cheapest(usage)]
    sentences = [t("compare.cheapest", names=t("comma").join(equals))]
    if fewest.tokens < cheapest.tokens:
        lost = t("count.characters", n=fewest.lost_characters)
        sentences.append(t("compare.fewer", name=fewest.name, characters=lost))
    return sentences


def _print_costly(comparison: Comparison) -> None:
    rows = [
        [usage.name, "  ".join(map(_cost, usage.costly[:_CHARACTERS_SHOWN]))]
        for usage in comparison.usages
        if usage.costly
    ]
    if rows:
        print(f"\n{t('compare.costly')}")
        terminal.print_table(rows, "<<")


def _cost(costly: CostlyCharacter) -> str:
    return f"{_shown(costly.character)} +{costly.extra_tokens:,}"


def _print_lost(comparison: Comparison) -> None:
    """Under each tokenizer, a line for each cause."""
    if losing := [usage for usage in comparison.usages if usage.lost]:
        print(f"\n{t('compare.lost')}")
    for usage in losing:
        by_cause: dict[str, list[str]] = {}
        for lost in usage.lost[:_CHARACTERS_SHOWN]:
            by_cause.setdefault(t(f"cause.{lost.cause}"), []).append(_loss(lost))
        print(terminal.printable(usage.name))
        terminal.print_table([["", cause, t("comma").join(each)] for cause, each in by_cause.items()], "<<<")


def _loss(lost: LostCharacter) -> str:
    key = "compare.rewritten" if lost.becomes else "compare.loss"
    return t(key, character=_shown(lost.character), becomes=_shown(lost.becomes), times=lost.times)


def _print_differences(comparison: Comparison) -> None:
    """For the first two tokenizers. The JSON has every pair."""
    if len(comparison.usages) < 2 or not (differences := comparison.differences(0, 1)):
        return
    rows = [[t("column.document"), *(usage.name for usage in comparison.usages[:2]), t("column.text")]]
    for each in differences[:_DIFFERENCES_SHOWN]:
        text, file, line = each.document
        excerpt = _excerpt(text, _EXCERPT_SHOWN)
        rows.append([f"{file}:{line}", *(f"{tokens:,}" for tokens in each.tokens[:2]), excerpt])
    print(f"\n{t('compare.differences')}")
    terminal.print_table(rows, "<>><")


def _excerpt(text: str, length: int) -> str:
    return text[:length] + ("..." if len(text) > length else "")


def _shown(text: str) -> str:
    return plain(label_text(text))
