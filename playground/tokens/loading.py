"""From a name to a tokenizer."""

import os

from playground.resources import hub
from playground.resources.files import read_bytes
from playground.tokens.built_in import BUILDERS
from playground.tokens.tokenizer import FileTokenizer, Tokenizer


def load_tokenizer(name: str | os.PathLike[str]) -> Tokenizer:
    """Load by hub name, folder, the path of a `tokenizer.json`, or a name such as "built-in/bytes".

    The file is run as it stands: transformers' AutoTokenizer may rebuild it and so change the ids.
    """
    name = os.fspath(name)
    if name in BUILDERS:
        return BUILDERS[name](name)
    return FileTokenizer(name, read_bytes(hub.fetch_tokenizer(name)))
