"""`token-playground compare`: which tokenizer suits a corpus."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import asdict
from itertools import combinations
from typing import get_args

from playground.analysis.comparison import CONTEXT_LIMIT, Comparing, Comparison
from playground.analysis.usage import LostCharacter, Usage
from playground.cli import terminal
from playground.problems import check_whole
from playground.resources.documents.reading import Documents, Format, Source, Unit, read_documents
from playground.resources.files import ENCODINGS
from playground.tokens.labels import label_text, plain

_CHARACTERS_SHOWN = 5
_DIFFERENCES_SHOWN = 5
_EXCERPT_SHOWN = 24
_CHARACTERS_IN_JSON = 100
_EXCERPT_IN_JSON = 200


def main(arguments: Sequence[str]) -> None:
    given = _parser().parse_intermixed_args(arguments)
    check_whole("--context-limit", given.context_limit, 1)
    documents = read_documents(
        *((terminal.STANDARD_INPUT, sys.stdin.buffer) if file == "-" else file for file in given.files),
        field=given.field,
        format=given.format,
        encoding=given.encoding,
        unit=given.unit,
        header=not given.no_header,
        skip_bad_rows=given.skip_bad_rows,
    )
    comparing = Comparing(terminal.load_tokenizers(given.tokenizer), documents)
    with terminal.progress_bar(documents.size, given.progress) as bar:
        for comparison in comparing:  # noqa: B007 (the last one is the result)
            bar.update(documents.bytes_read - bar.n)
    for source in documents.sources:
        for problem in source.bad_rows:
            print(f"Skipped {terminal.printable(str(problem))}", file=sys.stderr)
    if given.json:
        terminal.print_json(_as_json(comparison, documents, given.context_limit))
        return
    for source in documents.sources:
        print(terminal.printable(_described(source, given.unit)))
    _print_figures(comparison, given.context_limit)
    _print_characters(comparison)
    _print_differences(comparison)


def _parser() -> argparse.ArgumentParser:
    parser = terminal.Parser("compare", "Compare tokenizers on a corpus.")
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="text, JSONL, JSON, CSV or TSV; - is standard input")
    add("--field", metavar="NAME", help="the field or column that has the text (guessed)")
    add("--format", choices=get_args(Format), help="of every file (by its name and content)")
    add("--unit", choices=get_args(Unit), default="line", help="what a document of plain text is (line)")
    add("--no-header", action="store_true", help="tables have no header, and their fields are 1, 2, ...")
    add("--skip-bad-rows", action="store_true", help="name bad rows and go on without them")
    add(
        "--context-limit",
        type=int,
        default=CONTEXT_LIMIT,
        metavar="TOKENS",
        help=f"give the share of documents that are longer than this ({CONTEXT_LIMIT})",
    )
    return parser


def _as_json(comparison: Comparison, documents: Documents, context_limit: int) -> dict[str, object]:
    usages, cheapest = comparison.usages, comparison.cheapest
    about = ("name", "format", "encoding", "field", "guessed", "fields", "documents", "skipped")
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
    parts = [source.format.upper(), ENCODINGS.get(source.encoding, source.encoding)]
    if source.format == "text":
        parts[0] = f"text, one document a {unit}"
    if source.field:
        parts.append(f'field "{source.field}"')
    if source.guessed:
        others = ", ".join(source.fields[1:])
        parts[-1] += f" (a guess; --field picks another of: {others})" if others else " (the only one)"
    parts.append(_count(source.documents, "document"))
    if source.skipped:
        parts.append(f"{_count(source.skipped, 'bad row')} skipped")
    return f"{source.name}: {', '.join(parts)}"


def _print_figures(comparison: Comparison, context_limit: int) -> None:
    columns = {
        "Tokenizer": "{name}",
        "Tokens": "{tokens:,}",
        "Chars/token": "{characters_per_token:.2f}",
        "Median": "{median:,.1f}",
        "95th": "{percentile_95:,.1f}",
        f"Over {context_limit:,}": "{share_over_limit:.2%}",
        "Split": "{split_characters:,}",
        "Unknown": "{unknowns:,}",
        "Lost": "{lost_characters:,}",
    }
    rows = [[cell.format_map(row) for cell in columns.values()] for row in comparison.rows(context_limit)]
    print(f"\n{_count(comparison.documents, 'document')}, {_count(comparison.characters, 'character')}")
    terminal.print_table([list(columns), *rows], "<>>>>>>>>")
    print(f"\n{terminal.printable(_verdict(comparison))}")


def _verdict(comparison: Comparison) -> str:
    cheapest, fewest = comparison.cheapest, min(comparison.usages, key=lambda usage: usage.tokens)
    if cheapest is None:
        return "No tokenizer here gives all of the text back."
    equals = [u.name for u in comparison.usages if u.tokens == cheapest.tokens and u.loses_nothing]
    verdict = f"Cheapest that loses nothing: {', '.join(equals)}."
    if fewest.tokens < cheapest.tokens:
        lost = _count(fewest.lost_characters, "character")
        verdict += f" {fewest.name} takes fewer tokens, but does not give {lost} back."
    return verdict


def _print_characters(comparison: Comparison) -> None:
    def costly(usage: Usage) -> list[str]:
        return [f"{_shown(e.character)} +{e.extra_tokens:,}" for e in usage.costly[:_CHARACTERS_SHOWN]]

    def lost(usage: Usage) -> list[str]:
        return [_loss(each) for each in usage.lost[:_CHARACTERS_SHOWN]]

    for title, listed in (("Split characters that add the most tokens", costly), ("Lost characters", lost)):
        if rows := [[usage.name, ", ".join(listed(usage))] for usage in comparison.usages if listed(usage)]:
            print(f"\n{title}")
            terminal.print_table(rows, "<<")


def _loss(lost: LostCharacter) -> str:
    causes = {
        "rewritten": f"becomes {_shown(lost.becomes)}",
        "white_space": "white space",
        "neighbours": "with its neighbours",
    }
    return f"{_shown(lost.character)} x{lost.times:,} ({causes.get(lost.cause, lost.cause)})"


def _print_differences(comparison: Comparison) -> None:
    """For the first two tokenizers. The JSON has every pair."""
    if len(comparison.usages) < 2 or not (differences := comparison.differences(0, 1)):
        return
    rows = [["Document", *(usage.name for usage in comparison.usages[:2]), "Text"]]
    for each in differences[:_DIFFERENCES_SHOWN]:
        text, file, line = each.document
        excerpt = " ".join(text[:_EXCERPT_SHOWN].split()) + ("..." if len(text) > _EXCERPT_SHOWN else "")
        rows.append([f"{file}:{line}", *(f"{tokens:,}" for tokens in each.tokens[:2]), excerpt])
    print("\nWhere the first two differ most, in tokens")
    terminal.print_table(rows, "<>><")


def _shown(text: str) -> str:
    return plain(label_text(text))


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
