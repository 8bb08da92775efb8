"""The command line: `compare`, `tokenize`, and with neither, serving the page."""

import os
import sys
from pathlib import Path

from huggingface_hub.constants import HF_ASSETS_CACHE

from playground.cli import compare, terminal, tokenize

_COMMANDS = {"compare": compare.main, "tokenize": tokenize.main}


def main() -> None:
    terminal.escape_unwritable()
    # tiktoken's own choice is a temporary folder, which a restart may empty between `--download` and a class.
    lasting = os.environ.get("DATA_GYM_CACHE_DIR") or str(Path(HF_ASSETS_CACHE, "tiktoken"))
    os.environ.setdefault("TIKTOKEN_CACHE_DIR", lasting)
    if len(sys.argv) > 1 and sys.argv[1] in _COMMANDS:
        sys.exit(terminal.run(_COMMANDS[sys.argv[1]], sys.argv[2:]))

    from playground.cli import serve  # The other commands do without the page's libraries.

    serve.main()
