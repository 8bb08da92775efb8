"""`token-playground tokenize`: the tokens of a text, or the ids of each line of a stream."""

import argparse
import sys
from collections.abc import Iterable, Iterator, Sequence

from playground.analysis.comparison import in_batches
from playground.cli import terminal
from playground.cli.wording import t
from playground.problems import Problem, check_text
from playground.resources.documents.reading import Document
from playground.resources.documents.records import DOCUMENT_MB, is_too_long, lines_of, too_long
from playground.resources.files import TextStream
from playground.tokens.display.labels import hexadecimal
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Tokens
from playground.ui.widgets.export import token_columns


def main(arguments: Sequence[str]) -> None:
    given = _parser().parse_args(arguments)
    stream = TextStream(sys.stdin.buffer, t("shell.standard_input"), given.encoding)
    if given.text is not None:
        check_text(given.text)
    pieces = stream if given.text in (None, "-") else [given.text]
    tokenizers = terminal.load_tokenizers(given.tokenizer)
    if given.lines:
        with terminal.progress_bar(None, given.progress) as bar:
            for batch in in_batches(_lines(pieces)):
                _print_ids(batch, tokenizers, as_json=given.json)
                bar.update(stream.bytes_read - bar.n)
        return
    text = _whole(pieces)
    results = [(tokenizer.name, tokenizer.tokenize(text)) for tokenizer in tokenizers]
    if given.json:
        terminal.print_json({"tokenizers": [_as_json(*result) for result in results]})
        return
    for place, result in enumerate(results):
        if place:
            print()
        _print_tokens(*result)


def _parser() -> argparse.ArgumentParser:
    parser = terminal.Parser("tokenize")
    parser.add_argument("text", nargs="?", metavar="TEXT", help=t("help.text"))
    parser.add_argument("--lines", action="store_true", help=t("help.lines"))
    return parser


def _whole(pieces: Iterable[str]) -> str:
    text = ""
    for piece in pieces:
        text += piece
        if is_too_long(text):
            message = f"the text is larger than {DOCUMENT_MB} MB"
            raise Problem("input_too_large", message, limit=DOCUMENT_MB)
    return text


def _as_json(name: str, tokens: Tokens) -> dict[str, object]:
    return {
        "name": name,
        "characters": len(tokens.text),
        "tokens": len(tokens),
        "lossless": tokens.lossless,
        "split_characters": tokens.split_characters,
        "unknowns": tokens.unknowns,
        "ids": tokens.ids,
        "pieces": [tokens.vocabulary.pieces[token_id] for token_id in tokens.ids],
        "bytes": token_columns(tokens, len(tokens), hexadecimal)["bytes"],
        "offsets": tokens.offsets.tolist(),
    }


def _print_tokens(name: str, tokens: Tokens) -> None:
    key = "tokenize.lossless" if tokens.lossless else "tokenize.lossy"
    print(terminal.printable(t(key, name=name, tokens=len(tokens), characters=len(tokens.text))))
    header = [t(f"report.column.{column}") for column in ("id", "token", "characters", "bytes")]
    ids, labels, data, starts, ends = token_columns(tokens, len(tokens), hexadecimal).values()
    rows = zip(map(str, ids), labels, map("{}-{}".format, starts, ends), data, strict=True)
    terminal.print_table([header, *rows], "><><")


def _lines(pieces: Iterable[str]) -> Iterator[Document]:
    """Blank ones too, so that each line of the output answers the same line of the input."""
    name = t("shell.standard_input")
    for number, line in enumerate(lines_of(pieces, name), 1):
        if is_too_long(line):
            raise too_long(name, number)
        yield Document(line, line=number)


def _print_ids(batch: list[Document], tokenizers: list[Tokenizer], *, as_json: bool) -> None:
    texts = [document.text for document in batch]
    by_tokenizer = [tokenizer.encode_batch(texts) for tokenizer in tokenizers]
    for document, *by_line in zip(batch, *by_tokenizer, strict=True):
        if as_json:
            named = [{"name": each.name, "ids": ids} for each, ids in zip(tokenizers, by_line, strict=True)]
            terminal.print_json({"line": document.line, "tokenizers": named})
        else:
            print("\t".join(" ".join(map(str, ids)) for ids in by_line))
