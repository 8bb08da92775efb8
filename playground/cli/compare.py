"""`token-playground compare`: which tokenizer suits a corpus."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import asdict
from itertools import combinations
from typing import get_args

from playground.analysis.comparison import CONTEXT_LIMIT, Comparing, Comparison
from playground.analysis.usage import Usage
from playground.cli import terminal
from playground.cli.wording import t, texts, worded
from playground.problems import check_whole
from playground.resources.documents.reading import Documents, Format, Source, Unit, read_documents
from playground.resources.files import known_as
from playground.tokens.display.labels import label_text, plain
from playground.ui.widgets.cheapest import verdict

_CHARACTERS_SHOWN = 5
_DIFFERENCES_SHOWN = 5
_EXCERPT_SHOWN = 24
_FIRST_DOCUMENT_SHOWN = 60
_FIELDS_SHOWN = 200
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
        *((t("shell.standard_input"), sys.stdin.buffer) if file == "-" else file for file in given.files),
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
            print(terminal.printable(t("report.file.skipped_row", problem=worded(problem))), file=sys.stderr)
    if given.json:
        terminal.print_json(_as_json(comparison, documents, given.context_limit))
        return
    for source in documents.sources:
        print(terminal.printable(_described(source, given.unit)))
        rows = [["", f"{each.line}:", _excerpt(each.text, _FIRST_DOCUMENT_SHOWN)] for each in source.first]
        terminal.print_table(rows, "<><")
    if any(source.is_aozora for source in documents.sources):
        print(t("report.file.without_markup" if given.strip_aozora else "report.file.with_markup"))
    _print_figures(comparison, given.context_limit)
    _print_characters(comparison)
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
    kind = t(f"report.file.{unit}") if source.format == "text" else source.format.upper()
    parts = [kind, known_as(source.encoding)]
    if source.field:
        others = _excerpt(t("shell.comma").join(source.fields[1:]), _FIELDS_SHOWN)
        key = "field" if not source.guessed else "guessed_field" if others else "only_field"
        parts.append(t(f"report.file.{key}", field=source.field, others=others))
    parts.append(t("corpus.documents", n=source.documents))
    if source.skipped:
        parts.append(t("corpus.skipped", n=source.skipped))
    if source.is_aozora:
        parts.append(t("report.file.aozora"))
    return f"{source.name}: {t('shell.comma').join(parts)}"


def _print_figures(comparison: Comparison, context_limit: int) -> None:
    sizes = t("corpus.documents", n=comparison.documents), t("count.characters", n=comparison.characters)
    print(f"\n{t('shell.comma').join(sizes)}")
    header = [t(f"report.column.{key}", limit=context_limit) for key in _COLUMNS]
    rows = [[format(row[key], _COLUMNS[key]) for key in _COLUMNS] for row in comparison.rows(context_limit)]
    terminal.print_table([header, *rows], "<>>>>>>>>")
    print(t("report.legend", limit=context_limit))
    if len(comparison.usages) > 1:
        names = [usage.name for usage in comparison.usages]
        print("", *map(terminal.printable, verdict(texts(), comparison, names)), sep="\n")


def _print_characters(comparison: Comparison) -> None:
    if usages := [usage for usage in comparison.usages if usage.costly or usage.lost]:
        print(f"\n{t('corpus.characters')}")
    for usage in usages:
        print(terminal.printable(usage.name))
        rows = [["", cause, t("shell.comma").join(each)] for cause, each in _by_cause(usage).items()]
        terminal.print_table(rows, "<<<")


def _by_cause(usage: Usage) -> dict[str, list[str]]:
    costly = [f"{_shown(each.character)} +{each.extra_tokens:,}" for each in usage.costly[:_CHARACTERS_SHOWN]]
    by_cause = {t("corpus.costly"): costly} if costly else {}
    for lost in usage.lost[:_CHARACTERS_SHOWN]:
        key = "report.rewritten" if lost.becomes else "report.loss"
        loss = t(key, character=_shown(lost.character), becomes=_shown(lost.becomes), times=lost.times)
        by_cause.setdefault(t(f"corpus.cause.{lost.cause}"), []).append(loss)
    return by_cause


def _print_differences(comparison: Comparison) -> None:
    """For the first two tokenizers. The JSON has every pair."""
    if len(comparison.usages) < 2 or not (differences := comparison.differences(0, 1)):
        return
    rows = [
        [
            t("report.column.document"),
            *(usage.name for usage in comparison.usages[:2]),
            t("report.column.text"),
        ]
    ]
    for each in differences[:_DIFFERENCES_SHOWN]:
        text, file, line = each.document
        excerpt = _excerpt(text, _EXCERPT_SHOWN)
        rows.append([f"{file}:{line}", *(f"{tokens:,}" for tokens in each.tokens[:2]), excerpt])
    print(f"\n{t('report.differences')}")
    terminal.print_table(rows, "<>><")


def _excerpt(text: str, length: int) -> str:
    return text[:length] + ("..." if len(text) > length else "")


def _shown(text: str) -> str:
    return plain(label_text(text))
