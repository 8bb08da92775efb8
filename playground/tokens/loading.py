"""From a name to a tokenizer."""

import os

from playground import hub
from playground.tokens.tokenizer import FileTokenizer, Tokenizer


def load_tokenizer(name: str | os.PathLike[str]) -> Tokenizer:
    """Load by hub name, folder, or the path of a `tokenizer.json`.

    The file is run as it stands: transformers' AutoTokenizer may rebuild it and so change the ids.
    """
    name = os.fspath(name)
    return FileTokenizer(name, hub.fetch_tokenizer(name).read_bytes())
