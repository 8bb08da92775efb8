"""From a name to a tokenizer."""

import os
from pathlib import Path

from playground import hub
from playground.tokens.tokenizer import FileTokenizer, Tokenizer


def load_tokenizer(name: str | os.PathLike[str]) -> Tokenizer:
    """Load by hub name, folder, or the path of a `tokenizer.json`.

    The file is run as it stands: transformers' AutoTokenizer may rebuild it and so change the ids.
    """
    name = os.fspath(name)
    file = os.path.expanduser(name)  # noqa: PTH111 - unlike Path's, these two never raise on an odd name
    path = Path(file) if os.path.isfile(file) else hub.fetch(name, "tokenizer.json")  # noqa: PTH113
    return FileTokenizer(name, path.read_bytes())
