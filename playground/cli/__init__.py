"""The command line: `compare`, `tokenize`, and with neither, serving the page."""

import sys

from playground.cli import compare, terminal, tokenize

_COMMANDS = {"compare": compare.main, "tokenize": tokenize.main}


def main() -> None:
    terminal.escape_unwritable()
    if command := _COMMANDS.get("".join(sys.argv[1:2])):
        sys.exit(terminal.run(command, sys.argv[2:]))

    from playground.cli import serve  # The other commands do without the page's libraries.

    serve.main()
