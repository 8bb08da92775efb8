"""The repository's own files, as tests read them."""

import re
import string
from pathlib import Path

ROOT = Path(__file__).parents[1]


def blocks(path, language):
    return re.findall(rf"^```{language}\n(.*?)^```", path.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def placeholders(text):
    return {name for _, name, _, _ in string.Formatter().parse(text) if name}
